"""The calibrations in use as plain samples: what outlives a calibration node, in another node or in a bag."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from emc_gaze.calibration.calibrator import Calibrator
from emc_gaze.calibration.profiles.one_face import signature_of
from emc_gaze.calibration.profiles.owners import Calibration
from emc_gaze.calibration.profiles.people import Person
from emc_gaze.calibration.profiles.profile import Profile, refit_profile, require_network
from emc_gaze.clock import MAX_GAP_S
from emc_gaze.faces.face import Face
from emc_gaze.geometry.screen import Screen
from emc_gaze.storage.samples import Sample


@dataclass(frozen=True, eq=False, kw_only=True)
class KeptProfile:
    serial: int  # stays the same for as long as the samples and the memory's source do
    name: str
    face_id: int | None
    stays: bool
    screen: Screen
    samples: tuple[Sample, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class Memory:
    source: str
    stamp_s: float  # of the latest frame
    faces: tuple[Face, ...]  # of that frame, without pixels: they tell a replay who had which id
    screen: Screen
    profiles: tuple[KeptProfile, ...]


class Memoriser:
    """Takes a calibrator's memory whenever it has changed. Clicks are no part of it."""

    def __init__(self, calibrator: Calibrator, source: str, serials: Iterator[int]) -> None:
        self._calibrator, self._source, self._next_serials = calibrator, source, serials
        self._serials: WeakKeyDictionary[Calibration, int] = WeakKeyDictionary()
        self._outline: object = None

    def changed(self, faces: Sequence[Face], stamp_s: float) -> Memory | None:
        calibrations, screen = self._calibrator.owners.calibrations, self._calibrator.screen
        profiles = [(self._serial(each), each.name, _whereabouts(each.person)) for each in calibrations]
        # The pose of a screen is no news, as TF may change it with every frame.
        outline = (screen.width_px, screen.height_px, screen.size_m, profiles)
        if outline == self._outline:
            return None
        self._outline = outline
        return Memory(
            source=self._source,
            stamp_s=stamp_s,
            faces=tuple(replace(face, eye_region=None) for face in faces),
            screen=screen,
            profiles=tuple(map(self._kept, calibrations)),
        )

    def _serial(self, calibration: Calibration) -> int:
        if calibration not in self._serials:
            self._serials[calibration] = next(self._next_serials)
        return self._serials[calibration]

    def _kept(self, calibration: Calibration) -> KeptProfile:
        return KeptProfile(
            serial=self._serial(calibration),
            name=calibration.name,
            face_id=calibration.person.face_id,
            stays=calibration.person.stays,
            screen=calibration.profile.screen,
            samples=calibration.profile.samples,
        )


def _whereabouts(person: Person) -> tuple[int, bool] | None:
    """An id is news only where likeness would not find the person again."""
    return None if person.matches or person.face_id is None else (person.face_id, person.away_s > MAX_GAP_S)


class Restorer:
    """Puts memories to use. A profile that an earlier memory brought is not fitted again, and keeps its clicks."""

    def __init__(self, calibrator: Calibrator) -> None:
        self._calibrator = calibrator
        self._origins: WeakKeyDictionary[Calibration, tuple[str, int]] = WeakKeyDictionary()

    def restore(self, memory: Memory, renew: Callable[[Sample], Sample] = lambda same: same) -> list[Profile]:
        """Returns the profiles that are new."""
        owners = self._calibrator.owners
        known = {self._origins.get(calibration): calibration for calibration in owners.calibrations}
        calibrations, fitted = [], []
        for kept in memory.profiles:
            if (calibration := known.get((memory.source, kept.serial))) is None:
                calibration = self._fitted(kept, renew)
                self._origins[calibration] = memory.source, kept.serial
                fitted.append(calibration.profile)
            if kept.face_id not in (None, calibration.person.face_id):
                calibration.person.face_id, calibration.person.matches = kept.face_id, None
            calibration.name = kept.name
            calibrations.append(calibration)
        owners.restore(calibrations)
        return fitted

    def _fitted(self, kept: KeptProfile, renew: Callable[[Sample], Sample]) -> Calibration:
        model, pixels = self._calibrator.model, self._calibrator.settings.keep_eye_pixels
        samples = [*map(renew, kept.samples)]
        if model.crop:  # Our own models can read any sample.
            require_network(model, samples)
        profile = refit_profile(model, kept.screen, samples, keep_eye_pixels=pixels)
        return Calibration(
            profile=profile, person=Person(calibrated_as=signature_of(profile.samples), stays=kept.stays)
        )
