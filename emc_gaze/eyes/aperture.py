"""The lids as the landmarks show them, against a threshold that moves with the person and with their gaze."""

import statistics
from collections import deque
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from emc_gaze.faces.face import Face

_SHUT_RATIO = 0.09  # below this nobody's eyes are open
AJAR_RATIO = 0.125  # shut eyes must pass this to count as open again, unless they were narrower before
_CLEARLY_OPEN_RATIO = 0.2  # anything less must last before it ends a blink: it may be a hand over shut eyes
_BLINK_SHARE = 0.55  # of the recent ratio
_REOPEN_SHARE = 0.88  # lids rise slowly, and until they are up the eyes seem to look down
_NARROWED_SHARE = 0.75
_WINK_SHARE = 0.45  # of the other eye's ratio
_WINK_OPEN_RATIO = 0.18
_RECENT_FRAMES = 9
_LONGEST_HALF_BLINK_S = 0.2


def openness(face: "Face") -> tuple[float, float]:
    """The gap between each eye's lids in eye widths, image-left first. It is negative where the mesh's lids overlap."""
    return face.eye_marks.openness


def winking_eye(ratios: tuple[float, float]) -> int | None:
    narrow, wide = sorted(ratios)
    return ratios.index(narrow) if wide > _WINK_OPEN_RATIO and narrow < _WINK_SHARE * wide else None


def eye_aspect_ratio(face: "Face") -> float:
    """The mean `openness` of both eyes; in a wink, that of the open one."""
    ratios = openness(face)
    return sum(ratios) / 2 if winking_eye(ratios) is None else max(ratios)


def eyes_shut(face: "Face") -> bool:
    """The test for a lone frame, where nothing is known of the person."""
    return eye_aspect_ratio(face) < _SHUT_RATIO


def has_narrowed(ratio: float, ratio_before: float) -> bool:
    """As in a blink's first frame."""
    return ratio < _NARROWED_SHARE * ratio_before


class BlinkDetector:
    """Follows one face. Looking down lowers the lids too, but less far and for longer: the threshold follows it."""

    def __init__(self) -> None:
        self._recent: deque[float] = deque(maxlen=_RECENT_FRAMES)
        self._shut = False
        self._narrow_s = 0.0

    def update(self, ratio: float, step_s: float) -> bool:
        """Whether eyes with this aspect ratio are blinking or closed."""
        usual = statistics.median(self._recent) if self._recent else 0.0
        ajar = min(AJAR_RATIO, _REOPEN_SHARE * usual or AJAR_RATIO)
        self._shut = ratio < _SHUT_RATIO or (self._shut and ratio < ajar)
        if self._shut:
            self._narrow_s = step_s
            return True
        if ratio < (max(_REOPEN_SHARE * usual, _CLEARLY_OPEN_RATIO) if self._narrow_s else _BLINK_SHARE * usual):
            self._narrow_s += step_s
            if self._narrow_s <= _LONGEST_HALF_BLINK_S:
                return True
            self._recent.clear()
        self._narrow_s = 0.0
        self._recent.append(ratio)
        return False
