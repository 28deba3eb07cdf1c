"""The start of a blink. For a frame or two, lids that fall read as a look down, and nothing else shows them."""

import math

from emc_gaze.gaze import Gaze

_FALL_RAD = math.radians(2)
_FALL_SLOPE = 0.5  # the least drop for each step sideways
_FALL_S = 0.055


class FallGuard:
    """Holds back one face's gazes that begin a drop, until the eyes have stayed open."""

    def __init__(self) -> None:
        self._held: list[tuple[Gaze, float]] = []
        self._falling_s = 0.0

    def passed(self, gaze: Gaze, step_s: float, shown: Gaze) -> list[tuple[Gaze, float]]:
        """The valid gazes that are now sure, each with the time since the one before. `shown` is the last output."""
        moved = gaze.direction - shown.direction
        down_rad = float(moved @ gaze.down)
        across_rad = math.sqrt(max(float(moved @ moved) - down_rad**2, 0.0))
        is_falling = down_rad > max(_FALL_RAD, _FALL_SLOPE * across_rad)
        self._falling_s = self._falling_s + step_s if is_falling else 0.0
        self._held.append((gaze, step_s))
        if 0 < self._falling_s < _FALL_S:
            return []
        sure, self._held = self._held, []
        return sure

    def lose_sight(self) -> float:
        """The eyes cannot be read now, so what is held was the lids. Returns the time that it covered."""
        held_s = sum(step_s for _, step_s in self._held)
        self._held, self._falling_s = [], 0.0
        return held_s
