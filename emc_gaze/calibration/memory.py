"""The calibrations in use as plain samples: what outlives a calibration node, in another node or in a bag."""

import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from emc_gaze.calibration.calibrator import Calibrator
from emc_gaze.calibration.profile import Profile, refit_profile
from emc_gaze.faces.face import Face
from emc_gaze.geometry.screen import Screen
from emc_gaze.storage.samples import Sample

_MAX_ABSENT = 2  # a profile is megabytes, and an id that has left hardly ever returns


@dataclass(frozen=True, eq=False, kw_only=True)
class KeptProfile:
    serial: int  # stays the same for as long as the samples and the memory's source do
    name: str
    face_ids: tuple[int, ...]
    latest: bool
    screen: Screen
    samples: tuple[Sample, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class Memory:
    source: str
    stamp_s: float  # of the latest frame
    faces: tuple[Face, ...]  # of that frame, without pixels: they tell a replay who had which id
    screen: Screen
    follows: bool  # this and `pending` are those of `Bindings`
    pending: bool
    profiles: tuple[KeptProfile, ...]


class Memoriser:
    """Takes a calibrator's memory whenever it has changed. Clicks are no part of it."""

    def __init__(self, calibrator: Calibrator, source: str, serials: Iterator[int]) -> None:
        self._calibrator, self._source, self._serials = calibrator, source, serials
        self._kept: tuple[KeptProfile, ...] = ()
        self._outline: object = None

    def changed(self, faces: Sequence[Face], stamp_s: float) -> Memory | None:
        bindings, screen = self._calibrator.bindings, self._calibrator.screen
        owners = bindings.owners(max_absent=_MAX_ABSENT)
        self._kept = tuple(self._keep(profile, face_ids) for profile, face_ids in owners.items())
        # A lone user's new id is no news.
        profiles = {(kept.serial, kept.name, kept.latest, bindings.follows or kept.face_ids) for kept in self._kept}
        # Nor is the pose of a screen, which TF may change with every frame.
        outline = (screen.width_px, screen.height_px, screen.size_m, bindings.follows, bindings.pending, profiles)
        if outline == self._outline:
            return None
        self._outline = outline
        return Memory(
            source=self._source,
            stamp_s=stamp_s,
            faces=tuple(replace(face, eye_region=None) for face in faces),
            screen=screen,
            follows=bindings.follows,
            pending=bindings.pending,
            profiles=self._kept,
        )

    def _keep(self, profile: Profile, face_ids: list[int]) -> KeptProfile:
        known = (kept.serial for kept in self._kept if kept.samples is profile.samples)
        return KeptProfile(
            serial=next(itertools.chain(known, self._serials)),
            name=self._calibrator.names.get(profile, ""),
            face_ids=tuple(face_ids),
            latest=profile is self._calibrator.bindings.profile(),
            screen=profile.screen,
            samples=profile.samples,
        )


class Restorer:
    """Puts memories to use. A profile that an earlier memory brought is not fitted again, and keeps its clicks."""

    def __init__(self, calibrator: Calibrator) -> None:
        self._calibrator = calibrator
        self._samples: dict[tuple[str, int], tuple[Sample, ...]] = {}

    def restore(
        self, memory: Memory, own_ids: Mapping[int, int], renew: Callable[[Sample], Sample] = lambda same: same
    ) -> list[Profile]:
        """Returns the profiles that are new. An id that `own_ids` does not translate is taken as it is."""
        calibrator = self._calibrator
        in_use = {id(profile.samples): profile for profile in calibrator.bindings.owners()}
        profiles, fitted = {}, []
        for kept in memory.profiles:
            profile = in_use.get(id(self._samples.get((memory.source, kept.serial))))
            if profile is None:
                samples, pixels = [*map(renew, kept.samples)], calibrator.settings.keep_eye_pixels
                fitted.append(profile := refit_profile(calibrator.model, kept.screen, samples, keep_eye_pixels=pixels))
            profiles[kept] = profile
            calibrator.names[profile] = kept.name
        self._samples = {(memory.source, kept.serial): profile.samples for kept, profile in profiles.items()}
        calibrator.bindings.restore(
            {own_ids.get(face_id, face_id): profile for kept, profile in profiles.items() for face_id in kept.face_ids},
            next((profile for kept, profile in profiles.items() if kept.latest), None),
            follows=memory.follows,
            pending=memory.pending,
        )
        return fitted
