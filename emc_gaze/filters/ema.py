"""An exponential moving average, timed by the frames' stamps."""

import math
from dataclasses import dataclass

from emc_gaze.filters.protocol import mixed
from emc_gaze.gaze import Gaze
from emc_gaze.settings import Settings


@dataclass(eq=False)
class Average:
    time_constant_s: float
    _last: Gaze | None = None

    def update(self, gaze: Gaze, step_s: float) -> Gaze:
        self._last = mixed(self._last, gaze, 1 - math.exp(-step_s / self.time_constant_s)) if self._last else gaze
        return self._last


def make_filter(settings: Settings) -> Average:
    return Average(settings.ema_time_s)
