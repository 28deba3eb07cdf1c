"""The smoother stage: a fixation filter, a One Euro filter or an average for each face, timed by the frames' stamps."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from emc_gaze.arrays import Array, unit
from emc_gaze.clock import FrameClock
from emc_gaze.filters.fixation import FixationFilter
from emc_gaze.gaze import Gaze, Reason
from emc_gaze.settings import Settings

_SPEED_CUTOFF_HZ = 2.0
_ORIGIN_CUTOFF_HZ = 4.0
_HOLD_S = 0.5  # how long closed eyes are taken to look where they last did


def _share(cutoff_hz: float, step_s: float) -> float:
    return 1 / (1 + 1 / (2 * math.pi * cutoff_hz * step_s))


def _measurement(gaze: Gaze) -> Array:
    return np.array([*gaze.direction.tolist(), *(gaze.point or ())])


@dataclass(eq=False)
class _State:
    gaze: Gaze
    velocity_rad_s: Array = field(default_factory=lambda: np.zeros(3))
    age_s: float = 0.0
    fixations: FixationFilter | None = None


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
            if state and state.fixations:
                state.fixations.lose_sight()
            holds = state is not None and gaze.reason in (Reason.BLINK, Reason.EYES_HIDDEN)
            return replace(gaze, point=state.gaze.point, direction=state.gaze.direction) if state and holds else gaze
        if state is None or state.gaze.calibrated != gaze.calibrated:
            self._states[gaze.face_id] = _State(gaze)
            return gaze
        state.gaze = self._steadied(state, gaze) if self.settings.smoothing == "fixation" else self._eased(state, gaze)
        state.age_s = 0.0
        return state.gaze

    def _steadied(self, state: _State, gaze: Gaze) -> Gaze:
        last = state.gaze
        if (gaze.point is None) != (last.point is None):
            state.fixations = FixationFilter(_measurement(gaze), state.fixations)
            return gaze
        state.fixations = state.fixations or FixationFilter(_measurement(last))
        drift_rad = math.radians(self.settings.fixation_drift_deg)
        estimate = state.fixations.update(_measurement(gaze), state.age_s, drift_rad, self.settings.fine_period)
        *_, x, y = estimate
        return replace(
            gaze,
            point=gaze.point and (float(x), float(y)),
            origin=last.origin + _share(_ORIGIN_CUTOFF_HZ, state.age_s) * (gaze.origin - last.origin),
            direction=unit(estimate[:3]),
        )

    def _eased(self, state: _State, gaze: Gaze) -> Gaze:
        last, share = state.gaze, self._new_share(state, gaze)
        state.fixations = None
        point = gaze.point
        if point is not None and last.point is not None:
            x, y = (old + share * (new - old) for old, new in zip(last.point, point, strict=True))
            point = (x, y)
        return replace(
            gaze,
            point=point,
            origin=last.origin + share * (gaze.origin - last.origin),
            direction=unit(last.direction + share * (gaze.direction - last.direction)),
        )

    def _new_share(self, state: _State, gaze: Gaze) -> float:
        settings, step_s = self.settings, state.age_s
        if settings.smoothing == "ema":
            return 1 - math.exp(-step_s / settings.ema_time_s)
        velocity_rad_s = (gaze.direction - state.gaze.direction) / step_s
        state.velocity_rad_s += _share(_SPEED_CUTOFF_HZ, step_s) * (velocity_rad_s - state.velocity_rad_s)
        speed_rad_s = max(math.hypot(*state.velocity_rad_s) - settings.rest_speed_rad_s, 0)
        return _share(settings.min_cutoff_hz + settings.speed_gain * speed_rad_s, step_s)
