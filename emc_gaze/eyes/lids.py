"""The parts of a blink that the landmarks miss. Moving lids read as a look down, but the network's doubt leaps."""

import math
import statistics
from collections import deque

_LEAP = 1.45  # of the usual doubt: the lids are falling
_SETTLED = 1.4  # they are nearly up again
_LAST_RISE_S = 0.08  # the rest of the way raises no doubt, and still reads as several degrees
_LONGEST_S = 0.25  # doubt that lasts is a look down, or a glare
_RECENT_FRAMES = 7


class LidWatch:
    """Follows one face."""

    def __init__(self) -> None:
        self._recent_rad: deque[float] = deque(maxlen=_RECENT_FRAMES)
        self._doubted_s = 0.0
        self._calm_s = math.inf

    def moving(self, doubt_rad: float, step_s: float, *, blinking: bool) -> bool:
        """Whether the lids spoil this frame. `blinking` is what the landmarks say."""
        limit = _SETTLED if self._calm_s < _LAST_RISE_S else _LEAP
        raised = bool(self._recent_rad) and doubt_rad > limit * statistics.median(self._recent_rad)
        self._calm_s = 0.0 if blinking or raised else self._calm_s + step_s
        self._doubted_s = self._doubted_s + step_s if self._calm_s < _LAST_RISE_S and not blinking else 0.0
        if raised and self._doubted_s > _LONGEST_S:
            self._recent_rad.clear()
            self._calm_s = math.inf
        if self._calm_s < _LAST_RISE_S:
            return True
        self._recent_rad.append(doubt_rad)
        return False
