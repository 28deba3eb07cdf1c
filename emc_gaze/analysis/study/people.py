"""Which face is the participant's, past bystanders and absences."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from emc_gaze.analysis.study.log import Dot
from emc_gaze.analysis.study.offset import Alignment, align
from emc_gaze.arrays import Array
from emc_gaze.calibration.profiles.people import Person, Room
from emc_gaze.faces.face import Face
from emc_gaze.faces.likeness import SAME_FACE, mean_signature
from emc_gaze.geometry.screen import Screen
from emc_gaze.tracked import Frame, Seen

_SIGNATURES = 12  # of each face id
_AS_GOOD = 0.8  # of the best score: someone else may watch the dots too


@dataclass(eq=False)
class Sighting:
    """What a first look through a recording saw of one person."""

    frames: set[int] = field(default_factory=set)
    size_px: float = 0.0  # summed over the frames
    signatures: list[Array] = field(default_factory=list)
    gazes: list[Array] = field(default_factory=list)  # the valid ones: time, origin, direction
    faces: list[tuple[float, Face]] = field(default_factory=list)  # with their times

    @property
    def signature(self) -> Array | None:
        return mean_signature(self.signatures)

    def add(self, frame: Frame, seen: Seen, *, keep_face: bool) -> None:
        face, gaze = seen.face, seen.raw
        self.frames.add(frame.number)
        self.size_px += face.eye_span_px
        if not gaze.valid:
            return
        self.gazes.append(np.array([frame.time_s, *gaze.origin, *gaze.direction]))
        if keep_face:
            self.faces.append((frame.time_s, face))
        wanted = len(self.signatures) < _SIGNATURES and not face.carried and face.is_comparable
        if wanted and face.signature is not None:
            self.signatures.append(face.signature)

    def likeness(self, other: "Sighting") -> float:
        """Faces that were in view together are two people's. Two that cannot be compared may be one's."""
        own, others = self.signature, other.signature
        if not self.frames.isdisjoint(other.frames):
            return -1.0
        return SAME_FACE if own is None or others is None else float(own @ others)

    def join(self, other: "Sighting") -> None:
        self.frames |= other.frames
        self.size_px += other.size_px
        self.signatures += other.signatures
        self.gazes += other.gazes
        self.faces = sorted(self.faces + other.faces, key=lambda pair: pair[0])

    def alignment(self, dots: Sequence[Dot], screen: Screen) -> Alignment:
        rows = np.reshape(self.gazes, (-1, 7))
        return align(dots, screen, rows[:, 0], rows[:, 1:4], rows[:, 4:])


def participant_among(by_id: Iterable[Sighting], dots: Sequence[Dot], screen: Screen) -> tuple[Sighting, Alignment]:
    """The person whose eyes follow the dots. Of several, or with no dots, the one who fills the picture most."""
    people: list[Sighting] = []
    for sighting in sorted(by_id, key=lambda each: -each.size_px):
        same = max(people, key=sighting.likeness, default=None)
        if same and sighting.likeness(same) >= SAME_FACE:
            same.join(sighting)
        else:
            people.append(sighting)
    aligned = [(person, person.alignment(dots, screen)) for person in people or [Sighting()]]
    followers = [pair for pair in aligned if pair[1].offset_s is not None]
    best = max((alignment.score for _, alignment in followers), default=0.0)
    return max(
        [pair for pair in followers if pair[1].score >= _AS_GOOD * best] or aligned, key=lambda pair: pair[0].size_px
    )


class Subject:
    """Picks the participant in each frame: the owner of the calibration, or without one the face like `signature`."""

    def __init__(self, signature: Array | None, *, is_calibrated: bool) -> None:
        self._is_calibrated = is_calibrated
        self._person = None if signature is None else Person(calibrated_as=signature, stays=True)
        self._room = Room()
        self._face_id: int | None = None

    def pick(self, frame: Frame) -> Seen | None:
        candidates = [each for each in frame.seen if each.gaze.calibrated]
        self._is_calibrated |= bool(candidates)  # A bag's own calibration comes partway through.
        if not self._is_calibrated:
            candidates = self._alike(frame)
        # A bag may hold two people's calibrations.
        picked = max(candidates, key=lambda each: each.gaze.face_id == self._face_id, default=None)
        self._face_id = picked.gaze.face_id if picked else self._face_id
        return picked

    def _alike(self, frame: Frame) -> list[Seen]:
        if (person := self._person) is None:
            return frame.seen[:1]
        if self._room.see([each.face for each in frame.seen], eager=self._room.visit_of(person) is None):
            self._room.follow([person], any_lone_face=False)
        return [each for each in frame.seen if each.face.face_id == person.face_id]
