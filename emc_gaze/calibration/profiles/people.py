"""Follows a person across face ids: out of view and back, and past company."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from emc_gaze.arrays import Array
from emc_gaze.faces.face import Face
from emc_gaze.faces.likeness import SAME_FACE, Appearance

_FIRST_FRAMES = 15  # in which every mesh of a new face is compared, so that its owner need not wait
_EAGER_PERIOD_FRAMES = 8
_SETTLED_PERIOD_FRAMES = 60
_REPLACED_FRAMES = 45  # A lost id can come back for this long at 30 frames a second.
_MAX_COMPANY = 32
_NEAR_MISS = 0.45


@dataclass(eq=False, kw_only=True)
class Person:
    """Someone who has a calibration, or is giving one."""

    face_id: int | None = None  # the one that they have, or had last
    calibrated_as: Array | None = None  # the signature of their calibration's samples
    seen_as: Array | None = None  # their signature when they were last in view
    matches: bool | None = None  # whether the face with that id is like the samples; None while that is unknown
    company: list[int] = field(default_factory=list)  # Ids that were in view with them, and so are other people's.
    away_s: float = 0.0
    stays: bool = False  # whether they are remembered however long they are away
    keeps_to_id: bool = False  # whether they are lost with their id

    @property
    def signatures(self) -> list[Array]:
        return [signature for signature in (self.calibrated_as, self.seen_as) if signature is not None]

    def likeness(self, signature: Array | None) -> float:
        products = [float(own @ signature) for own in self.signatures if signature is not None]
        # Their last look may tip a near miss, but no more: it would be a second chance for every stranger.
        return max(products) if products and products[0] > _NEAR_MISS else 0.0


@dataclass(eq=False)
class Visit:
    """One face id, for as long as it is in view without a break."""

    face: Face
    frames: int = 0
    appearance: Appearance = field(default_factory=Appearance)
    _compared_frame: int = 0

    def see(self, face: Face, period_frames: int) -> bool:
        """Whether this frame brings news: of the face's looks, or of the camera."""
        before, self.face, self.frames = self.face, face, self.frames + 1
        due = self.frames <= _FIRST_FRAMES or self.frames >= self._compared_frame + period_frames
        wanted = self.signature is None or (due and not face.carried and not face.blinking)
        if wanted and self.has_pixels and face.is_comparable and face.signature is not None:
            self.appearance.add(face.signature)
            self._compared_frame = self.frames
            return True
        return (face.intrinsics, face.mounting) != (before.intrinsics, before.mounting)

    @property
    def signature(self) -> Array | None:
        return self.appearance.signature

    @property
    def has_pixels(self) -> bool:
        return self.face.eye_region is not None


class Room:
    """The faces in view. It holds nothing of a face that has left."""

    def __init__(self) -> None:
        self.visits: dict[int, Visit] = {}  # by face id, largest face first

    def see(self, faces: Sequence[Face], *, eager: bool) -> bool:
        """Whether anything has changed that bears on who is who. A frame that is offered twice counts once.

        `eager` compares faces more often, for when someone's calibration is waiting.
        """
        period_frames = _EAGER_PERIOD_FRAMES if eager else _SETTLED_PERIOD_FRAMES
        before, self.visits = self.visits, {}
        changed = len(faces) != len(before)
        for face in faces:
            visit = self.visits[face.face_id] = before.get(face.face_id) or Visit(face)
            if visit.face is not face or not visit.frames:
                changed |= visit.see(face, period_frames) or visit.frames == 1
        return changed

    def visit_of(self, person: Person) -> Visit | None:
        return None if person.face_id is None else self.visits.get(person.face_id)

    def follow(self, people: Sequence[Person], *, any_lone_face: bool) -> None:
        """Find those of `people` who are back under a new id. No face goes to two of them."""
        absent = [person for person in people if not person.keeps_to_id and self.visit_of(person) is None]
        if absent and self.visits:
            free = self.visits.keys() - {person.face_id for person in people}
            # Of equal claims, the person who comes last in `people` wins.
            claims = [claim for person in absent for claim in self._claims(person, free, any_lone_face)]
            for _, person, face_id in sorted(claims, key=lambda claim: claim[0])[::-1]:
                if face_id in free and self.visit_of(person) is None:
                    free.remove(face_id)
                    person.face_id, person.matches = face_id, None
        for person in people:
            if visit := self.visit_of(person):
                self._note(person, visit)

    def is_replaced(self, person: Person) -> bool:
        """Whether they have gone, and a newcomer has had time to turn out to be them."""
        return self.visit_of(person) is None and any(
            visit.frames > _REPLACED_FRAMES and (visit.signature is not None or not visit.has_pixels)
            for face_id, visit in self.visits.items()
            if face_id not in person.company
        )

    def _claims(
        self, person: Person, face_ids: Iterable[int], any_lone_face: bool
    ) -> Iterable[tuple[float, Person, int]]:
        for face_id in face_ids:
            visit = self.visits[face_id]
            likeness = person.likeness(visit.signature)
            # A profile that cannot be checked has to trust its first face.
            on_trust = person.face_id is None and not (person.signatures and visit.has_pixels)
            if likeness > SAME_FACE and face_id not in person.company:
                yield likeness, person, face_id
            elif len(self.visits) == 1 and (any_lone_face or on_trust):
                yield 0.0, person, face_id

    def _note(self, person: Person, visit: Visit) -> None:
        person.away_s = 0.0
        if not person.matches and person.calibrated_as is not None and visit.signature is not None:
            person.matches = person.likeness(visit.signature) > SAME_FACE
        # A face that was only told to use a calibration must not come to stand for its owner.
        if person.matches or person.calibrated_as is None:
            person.seen_as = person.seen_as if visit.signature is None else visit.signature
            met = [other for other in self.visits if other != person.face_id and other not in person.company]
            person.company = (person.company + met)[-_MAX_COMPANY:]
