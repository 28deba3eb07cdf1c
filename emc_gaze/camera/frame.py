"""One picture of a source."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from emc_gaze.arrays import Array

USUAL_RATE_HZ = 30.0


@dataclass(frozen=True, eq=False)
class Frame:
    to_rgb: Callable[[], Array]
    position_s: float  # within a file; a live source is stamped by its reader

    @cached_property
    def rgb(self) -> Array:
        """Converted on first use, so a frame that is passed over costs only its decoding."""
        return self.to_rgb()
