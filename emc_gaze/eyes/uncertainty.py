"""Frames that the landmarks pass but the network cannot read, as when the lids move or the light jumps."""

import math
import statistics
from collections import deque

# Ratios to the usual uncertainty.
_RISEN = 1.25
_LEAP = 1.45
_SETTLED = 1.4
_LAST_RISE_S = 0.08  # The lids' last stretch raises no uncertainty, and still reads as several degrees.
_LONGEST_S = 0.25  # Uncertainty that lasts is a look down or a glare, and becomes the usual one.
_RECENT_FRAMES = 7


class UncertaintyWatch:
    """Follows one face."""

    def __init__(self) -> None:
        self._recent_rad: deque[float] = deque(maxlen=_RECENT_FRAMES)
        self._raised_s = 0.0
        self._calm_s = math.inf

    def has_risen(self, uncertainty_rad: float) -> bool:
        return self._exceeds(uncertainty_rad, _RISEN)

    def spoils(self, uncertainty_rad: float, step_s: float, *, blinking: bool) -> bool:
        """Whether this frame is of no use. `blinking` is what the landmarks say."""
        raised = self._exceeds(uncertainty_rad, _SETTLED if self._calm_s < _LAST_RISE_S else _LEAP)
        self._calm_s = 0.0 if blinking or raised else self._calm_s + step_s
        self._raised_s = self._raised_s + step_s if self._calm_s < _LAST_RISE_S and not blinking else 0.0
        if raised and self._raised_s > _LONGEST_S:
            self._recent_rad.clear()
            self._calm_s = math.inf
        if self._calm_s < _LAST_RISE_S:
            return True
        self._recent_rad.append(uncertainty_rad)
        return False

    def _exceeds(self, uncertainty_rad: float, ratio: float) -> bool:
        return bool(self._recent_rad) and uncertainty_rad > ratio * statistics.median(self._recent_rad)
