"""The smoother stage: a One Euro filter or an exponential average for each face, timed by the frames' stamps."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from emc_gaze.arrays import Array, unit
from emc_gaze.clock import FrameClock
from emc_gaze.gaze import Gaze, Reason
from emc_gaze.settings import Settings

_SPEED_CUTOFF_HZ = 2.0
_HOLD_S = 0.5  # how long closed eyes are taken to look where they last did


def _share(cutoff_hz: float, step_s: float) -> float:
    return 1 / (1 + 1 / (2 * math.pi * cutoff_hz * step_s))


@dataclass(eq=False)
class _State:
    gaze: Gaze
    velocity_rad_s: Array = field(default_factory=lambda: np.zeros(3))
    age_s: float = 0.0


class Smoother:
    """Ray and point are filtered with one weight, so that they stay in step. Invalid frames never enter a filter."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._clock = FrameClock()
        self._states: dict[int, _State] = {}

    def update(self, gazes: list[Gaze]) -> list[Gaze]:
        """Smooth the gazes of the next frame."""
        if not gazes or self.settings.smoothing == "none":
            return gazes
        step_s = self._clock.step_s(gazes[0].stamp_s)
        for state in self._states.values():
            state.age_s += math.inf if step_s is None else step_s
        # A slow camera's frames are all older than the hold, and must still be smoothed.
        oldest_s = max(_HOLD_S, step_s or 0.0)
        self._states = {face_id: state for face_id, state in self._states.items() if state.age_s <= oldest_s}
        return [self._smooth(gaze) for gaze in gazes]

    def _smooth(self, gaze: Gaze) -> Gaze:
        state = self._states.get(gaze.face_id)
        if not gaze.valid:
            holds = state is not None and gaze.reason in (Reason.BLINK, Reason.EYES_HIDDEN)
            return replace(gaze, point=state.gaze.point, direction=state.gaze.direction) if state and holds else gaze
        if state is None or state.gaze.calibrated != gaze.calibrated:
            self._states[gaze.face_id] = _State(gaze)
            return gaze
        last, share = state.gaze, self._new_share(state, gaze)
        point = gaze.point
        if point is not None and last.point is not None:
            x, y = (old + share * (new - old) for old, new in zip(last.point, point, strict=True))
            point = (x, y)
        state.age_s = 0.0
        state.gaze = replace(
            gaze,
            point=point,
            origin=last.origin + share * (gaze.origin - last.origin),
            direction=unit(last.direction + share * (gaze.direction - last.direction)),
        )
        return state.gaze

    def _new_share(self, state: _State, gaze: Gaze) -> float:
        settings, step_s = self.settings, state.age_s
        if settings.smoothing == "ema":
            return 1 - math.exp(-step_s / settings.ema_time_s)
        velocity_rad_s = (gaze.direction - state.gaze.direction) / step_s
        state.velocity_rad_s += _share(_SPEED_CUTOFF_HZ, step_s) * (velocity_rad_s - state.velocity_rad_s)
        speed_rad_s = max(math.hypot(*state.velocity_rad_s) - settings.rest_speed_rad_s, 0)
        return _share(settings.min_cutoff_hz + settings.speed_gain * speed_rad_s, step_s)
