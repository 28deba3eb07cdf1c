"""Blinks, from the eye aspect ratio against a threshold that moves with the person and with their gaze."""

import statistics
from collections import deque

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.geometry.mesh import EYE_CORNERS, LOWER_LIDS, UPPER_LIDS

_SHUT_RATIO = 0.09  # below this nobody's eyes are open
_BLINK_SHARE = 0.5  # of the ratio expected with open eyes
_REOPEN_SHARE = 0.65
_HISTORY_FRAMES = 60
_LOOK_DOWN_GAIN = 3.0  # how far the opening narrows for each unit that the lower lid drops
_LONGEST_BLINK_S = 0.5


def lid_measures(landmarks_px: Array) -> tuple[float, float]:
    """The eye aspect ratio, and the lower lids' drop below the corners; both in eye widths, over both eyes."""
    corners = landmarks_px[EYE_CORNERS]
    width = np.linalg.norm(corners[:, 0] - corners[:, 1], axis=1).mean()
    across = corners[1, 0, :2] - corners[0, 0, :2]
    down = np.array([-across[1], across[0]]) / (np.hypot(*across) * width)
    upper, lower, level = (
        landmarks_px[part, :2].mean(axis=(0, 1)) @ down for part in (UPPER_LIDS, LOWER_LIDS, EYE_CORNERS)
    )
    return float(lower - upper), float(lower - level)


def eyes_shut(landmarks_px: Array) -> bool:
    """The test for a lone frame, where nothing is known of the person."""
    return lid_measures(landmarks_px)[0] < _SHUT_RATIO


class BlinkDetector:
    """Follows one face. Looking down narrows the eyes too, but drops the lower lids, which a blink does not."""

    def __init__(self) -> None:
        self._open: deque[tuple[float, float]] = deque(maxlen=_HISTORY_FRAMES)
        self._narrow_s = 0.0

    def update(self, landmarks_px: Array, step_s: float) -> bool:
        ratio, drop = lid_measures(landmarks_px)
        if ratio < _SHUT_RATIO:
            self._narrow_s = step_s
            return True
        share = _REOPEN_SHARE if self._narrow_s else _BLINK_SHARE
        self._narrow_s = self._narrow_s + step_s if ratio < share * self._expected_ratio(drop) else 0.0
        # Eyes that stay narrow but not shut are squinting or reading: the threshold must come down to them.
        blinking = 0 < self._narrow_s <= _LONGEST_BLINK_S
        if not blinking:
            self._open.append((ratio, drop))
        return blinking

    def _expected_ratio(self, drop: float) -> float:
        if not self._open:
            return 0.0
        usual_ratio, usual_drop = map(statistics.median, zip(*self._open, strict=True))
        return float(usual_ratio - _LOOK_DOWN_GAIN * max(drop - usual_drop, 0))
