"""Whose each calibration in use is. Every request and every frame asks here, so all mean the same face."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING
from weakref import WeakSet

from emc_gaze.calibration.clicks import Clicks
from emc_gaze.calibration.profiles.cameras import camera_difference
from emc_gaze.calibration.profiles.one_face import sample_keys, signature_of
from emc_gaze.calibration.profiles.people import Person, Room
from emc_gaze.calibration.profiles.profile import Profile
from emc_gaze.calibration.profiles.standing import Standing
from emc_gaze.errors import CalibrationError, ErrorCode
from emc_gaze.faces.face import Face
from emc_gaze.faces.likeness import SAME_FACE
from emc_gaze.settings import Settings

if TYPE_CHECKING:
    from emc_gaze.calibration.routines.job import Job

MAX_ABSENT = 4  # Each is megabytes on a latched topic, and one more chance for a stranger to match.


@dataclass(eq=False, kw_only=True)
class Calibration:
    """A profile in use, with all that must go when it goes. Its samples never change."""

    profile: Profile
    person: Person
    name: str = ""  # empty until it is saved
    clicks: Clicks | None = None
    borrowed: bool = False  # whether a face that does not match has added to the clicks
    last_job: "Job | None" = None  # what a redo starts from
    camera_problem: str = ""  # why it does not suit the camera that last saw its owner

    def forget_clicks(self) -> None:
        if self.clicks is not None:
            self.profile, self.clicks, self.borrowed = self.clicks.explicit, None, False


class Owners:
    """A face has at most one calibration. It is compared with those in use alone, never with a saved profile."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.room = Room()
        self.calibrations: list[Calibration] = []  # oldest first
        self._subjects: WeakSet[Person] = WeakSet()  # of the drafts that are open
        self._unsettled = False

    def change(self, settings: Settings) -> None:
        self.settings = settings
        self._settle()

    def see(self, faces: Sequence[Face]) -> None:
        """Note one frame's faces, largest first. Call it for frames with no face too."""
        if self.room.see(faces, eager=self._unsettled):
            self._settle()

    def age(self, step_s: float) -> None:
        """Let time pass, and forget the calibrations of those who have been away for too long."""
        for person in {*self._subjects, *self._people}:
            if self.room.visit_of(person) is None:
                person.away_s += step_s
        self.drop(lambda calibration: self.has_left(calibration.person))

    def has_left(self, person: Person) -> bool:
        return not person.stays and person.away_s >= self.settings.forget_after_s

    def subject(self, face_id: int, *, keeps_to_id: bool = False) -> Person:
        """The person with this id, followed for as long as the caller holds on to them."""
        person = Person(face_id=face_id, keeps_to_id=keeps_to_id)
        self.follow(person)
        return person

    def follow(self, person: Person) -> None:
        self._subjects.add(person)
        self._settle()

    def give(
        self, profile: Profile, face_id: int | None = None, *, obey: bool = True, stays: bool = False
    ) -> Calibration:
        """Put a profile to use for `face_id`, or else for the face that matches it, now or when it comes.

        With `obey`, or where nothing can be checked, the largest face in view gets a profile that no face matches.
        """
        person = Person(face_id=face_id, calibrated_as=signature_of(profile.samples), stays=stays)
        if face_id is None and (visits := self.room.visits):
            best_id = max(visits, key=lambda each: person.likeness(visits[each].signature))
            if person.likeness(visits[best_id].signature) > SAME_FACE:
                person.face_id = best_id
            elif obey or person.calibrated_as is None:
                person.face_id = self.meant_id(None)
        return self._add(Calibration(profile=profile, person=person))

    def give_to(self, person: Person, profile: Profile) -> Calibration:
        """Put a profile to use for the person that it has just been taken from."""
        person.calibrated_as = signature_of(profile.samples)
        person.matches = None if person.calibrated_as is None else True
        if self.settings.single_user:  # The face that they were followed to may be another's.
            person.matches = person.seen_as = None
        return self._add(Calibration(profile=profile, person=person))

    def restore(self, calibrations: Sequence[Calibration]) -> None:
        self.calibrations = list(calibrations)
        self._settle()

    def drop(self, unwanted: Callable[[Calibration], bool]) -> list[Calibration]:
        dropped = [*filter(unwanted, self.calibrations)]
        self.calibrations = [each for each in self.calibrations if each not in dropped]
        return dropped

    def profile(self, face_id: int) -> Profile | None:
        """The one to apply to this face's gaze."""
        calibration = self.meant(face_id)
        return calibration.profile if calibration and not calibration.camera_problem else None

    def meant_id(self, face_id: int | None) -> int | None:
        """A request that names no face means the largest."""
        return next(iter(self.room.visits), None) if face_id is None else face_id

    def meant(self, face_id: int | None = None) -> Calibration | None:
        """That face's calibration. With nobody named and nobody in view, the only one there is."""
        if (face_id := self.meant_id(face_id)) is None:
            return self.calibrations[0] if len(self.calibrations) == 1 else None
        return next((each for each in reversed(self.calibrations) if each.person.face_id == face_id), None)

    def require(self, face_id: int | None, *, own: bool = False) -> Calibration:
        """As `meant`, or an error that says why there is none. `own` refuses one that was made of another face."""
        calibration = self.meant(face_id)
        if calibration is None or calibration.camera_problem or (own and calibration.person.matches is False):
            raise CalibrationError(ErrorCode.NO_PROFILE, self.standing(face_id)[1])
        return calibration

    def standing(self, face_id: int | None = None) -> tuple[Standing, str]:
        """How that face stands, and a sentence that says so."""
        calibration = self.meant(face_id)
        standing = self._standing(calibration, self.meant_id(face_id))
        return standing, (calibration and calibration.camera_problem) or standing.sentence

    @property
    def _people(self) -> list[Person]:
        return [calibration.person for calibration in self.calibrations]

    def _standing(self, calibration: Calibration | None, face_id: int | None) -> Standing:
        visit = None if face_id is None else self.room.visits.get(face_id)
        if calibration is not None:
            if calibration.camera_problem:
                return Standing.OTHER_CAMERA
            if calibration.person.matches is False:
                return Standing.MISMATCH
            if visit is None:
                return Standing.AWAY
            return Standing.MATCHES if calibration.person.matches else Standing.UNCHECKED
        if face_id is None:
            return Standing.SEVERAL if self.calibrations else Standing.NONE
        waiting = [person for person in self._people if self.room.visit_of(person) is None]
        if visit is None or not waiting:
            return Standing.NONE
        if not (visit.has_pixels and any(person.signatures for person in waiting)):
            return Standing.NO_CHECK
        return Standing.UNSURE if visit.signature is None else Standing.OTHER_FACE

    def _add(self, new: Calibration) -> Calibration:
        if self.room.visit_of(new.person):
            self.room.follow([new.person], any_lone_face=False)
        person, keys = new.person, sample_keys(new.profile.samples)
        for old in self.calibrations[:]:
            is_copy = keys == sample_keys(old.profile.samples)
            # A load for an id that has yet to come takes no copy from anyone else.
            is_spare = is_copy and self._is_here_or_open(person) and not self.room.visit_of(old.person)
            if is_spare or self._gives_way(old.person, person):
                self.calibrations.remove(old)
                same_person = is_copy or old.person.likeness(person.calibrated_as) > SAME_FACE
                person.stays |= old.person.stays and same_person
        self.calibrations.append(new)
        self._settle()
        return new

    def _is_here_or_open(self, person: Person) -> bool:
        return person.face_id is None or self.room.visit_of(person) is not None

    def _gives_way(self, old: Person, new: Person) -> bool:
        if old is new or (new.face_id is not None and old.face_id == new.face_id):
            return True
        if self.room.visit_of(old) or old.face_id in new.company:
            return False
        if self.settings.single_user or (old.face_id is None and new.face_id is None and not old.signatures):
            return True
        # A load for an absent id, or for a face that does not match, says nothing of the samples' own person.
        is_theirs = new.face_id is None or bool(new.matches)
        return is_theirs and old.likeness(new.calibrated_as) > SAME_FACE

    def _settle(self) -> None:
        people, any_lone_face = self._people, self.settings.single_user
        self.room.follow(people, any_lone_face=any_lone_face)
        for subject in [subject for subject in self._subjects if subject not in people]:
            self.room.follow([subject], any_lone_face=any_lone_face)
        followed = [*people, *self._subjects]
        self._unsettled = any(each.matches is False or not self.room.visit_of(each) for each in followed)
        absent = []
        for calibration in self.calibrations:
            if visit := self.room.visit_of(calibration.person):
                if calibration.borrowed and calibration.person.matches:
                    calibration.forget_clicks()
                face = visit.face
                calibration.camera_problem = camera_difference(calibration.profile, face.intrinsics, face.mounting)
            elif not calibration.person.stays:
                absent.append(calibration)
        for calibration in sorted(absent, key=lambda each: -each.person.away_s)[:-MAX_ABSENT]:
            self.calibrations.remove(calibration)
