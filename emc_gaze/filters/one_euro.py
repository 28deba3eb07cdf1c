"""The One Euro filter (Casiez, Roussel and Vogel 2012): a low-pass filter whose cutoff rises with speed."""

import math

import numpy as np

from emc_gaze.filters.protocol import low_pass_share, mixed
from emc_gaze.gaze import Gaze
from emc_gaze.settings import Settings

_SPEED_CUTOFF_HZ = 2.0


class OneEuro:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._last: Gaze | None = None
        self._velocity_rad_s = np.zeros(3)

    def update(self, gaze: Gaze, step_s: float) -> Gaze:
        settings, last = self._settings, self._last
        if last is not None:
            velocity_rad_s = (gaze.direction - last.direction) / step_s
            self._velocity_rad_s += low_pass_share(_SPEED_CUTOFF_HZ, step_s) * (velocity_rad_s - self._velocity_rad_s)
            speed_rad_s = max(math.hypot(*self._velocity_rad_s) - settings.rest_speed_rad_s, 0)
            gaze = mixed(last, gaze, low_pass_share(settings.min_cutoff_hz + settings.speed_gain * speed_rad_s, step_s))
        self._last = gaze
        return gaze


def make_filter(settings: Settings) -> OneEuro:
    return OneEuro(settings)
