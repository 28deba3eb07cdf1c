"""Whether the face under an id is still the one that got it."""

from dataclasses import dataclass

from emc_gaze.arrays import Array
from emc_gaze.eyes.aperture import AJAR_RATIO, eye_aspect_ratio, has_narrowed
from emc_gaze.faces.face import Face
from emc_gaze.faces.likeness import Appearance

# Likenesses. From one moment to the next the light stays the same, so an id asks for more than a profile does.
_SAME_AS_BEFORE = 0.55
_SAME_WITH_FALLING_LIDS = 0.42
_SAME_IN_POOR_VIEW = 0.3
_LIKE_USUAL = 0.4
_MAX_UNUSUAL = 6  # glimpses in a row
_LONGEST_UNCHECKED_FRAMES = 24


@dataclass(frozen=True, eq=False)
class Glimpse:
    signature: Array
    clear: bool  # Shut eyes or a turned head make anyone look like someone else.
    eye_ratio: float

    @classmethod
    def of(cls, face: Face) -> "Glimpse | None":
        if face.signature is None:
            return None
        eye_ratio = eye_aspect_ratio(face)
        return cls(face.signature, face.is_comparable and eye_ratio >= AJAR_RATIO, eye_ratio)


class Continuity:
    """A face may change a lot in small steps, as under a hand, but not at once, and not for good."""

    def __init__(self) -> None:
        self._usual = Appearance()
        self._last: Glimpse | None = None
        self._vouched: Face | None = None  # a later face than that, whose signature nobody has needed yet
        self._waiting: Array | None = None  # a signature that is not part of the usual one yet
        self._unusual = self._unchecked_frames = 0

    @property
    def is_doubtful(self) -> bool:
        """Whether the face was unlike itself at the last glimpse."""
        return self._unusual > 0

    @property
    def wants_glimpse(self) -> bool:
        return self._is_new or self.is_doubtful or self._unchecked_frames >= _LONGEST_UNCHECKED_FRAMES

    def allows(self, glimpse: Glimpse | None, *, after_gap: bool) -> bool:
        if self._last is None:
            return True
        if glimpse is None:  # A face that cannot be compared may go on, but not come back.
            return not after_gap
        like_usual = self.likeness(glimpse)
        if like_usual >= _SAME_AS_BEFORE:
            return True
        if self._unusual >= _MAX_UNUSUAL:  # as after a dissolve from one face into another
            return False
        last = (self._vouched and Glimpse.of(self._vouched)) or self._last
        needed = _SAME_AS_BEFORE
        if not after_gap and not (glimpse.clear and last.clear):
            needed = _SAME_IN_POOR_VIEW
        elif not after_gap and has_narrowed(glimpse.eye_ratio, last.eye_ratio):
            needed = _SAME_WITH_FALLING_LIDS
        return max(like_usual, float(glimpse.signature @ last.signature)) >= needed

    def likeness(self, glimpse: Glimpse | None) -> float:
        """To how the face usually looks; 0 where that cannot be told."""
        usual = self._usual.signature
        return 0.0 if glimpse is None or usual is None else float(glimpse.signature @ usual)

    def vouch_for(self, face: Face) -> None:
        """Note a face that is known by other means to be the same."""
        self._vouched = face

    def note(self, glimpse: Glimpse | None) -> None:
        """Call it for every frame."""
        self._unchecked_frames = self._unchecked_frames + 1 if glimpse is None else 0
        if glimpse is None:
            return
        self._last, self._vouched = glimpse, None
        if not glimpse.clear:
            return
        if self._is_new:  # The first glimpses may be the odd ones, as of a face that comes in behind a hand.
            self._usual.add(glimpse.signature)
        elif self.likeness(glimpse) >= _LIKE_USUAL:
            # A glimpse halfway to another face would draw the usual one toward it, so each waits for the next.
            if self._waiting is not None:
                self._usual.add(self._waiting)
            self._waiting, self._unusual = glimpse.signature, 0
        else:
            self._waiting, self._unusual = None, self._unusual + 1

    @property
    def _is_new(self) -> bool:
        return self._usual.count < _MAX_UNUSUAL
