"""The smoother stage: a filter for each face, timed by the frames' stamps."""

import copy
import math
from dataclasses import dataclass, field, replace
from importlib import import_module

from emc_gaze.clock import FrameClock
from emc_gaze.errors import SettingsError
from emc_gaze.eyes import FallGuard
from emc_gaze.eyes.timing import LONGEST_BLINK_S
from emc_gaze.filters.protocol import Filter
from emc_gaze.gaze import Gaze, Reason
from emc_gaze.settings import Settings


@dataclass(eq=False)
class _State:
    filter: Filter
    settings: Settings  # that the filter was made with
    gaze: Gaze  # the last output
    guard: FallGuard = field(default_factory=FallGuard)
    age_s: float = 0.0  # since the last valid gaze


class Smoother:
    """Each face gets a copy of `own_filter`, or else the filter that the settings name."""

    def __init__(self, settings: Settings, own_filter: Filter | None = None) -> None:
        if own_filter is not None and (isinstance(own_filter, type) or not isinstance(own_filter, Filter)):
            raise SettingsError(
                f"smoothing must be a name, or an object with update(gaze, step_s), not {own_filter!r}."
            )
        try:
            self._own_filter = copy.deepcopy(own_filter)
        except TypeError as error:
            raise SettingsError(f"Each face needs a copy of the filter, and it cannot be copied: {error}.") from error
        self.settings = settings
        self._clock = FrameClock()
        self._states: dict[int, _State] = {}

    def update(self, gazes: list[Gaze]) -> list[Gaze]:
        """Smooth the gazes of the next frame."""
        if not gazes or (self.settings.smoothing == "none" and self._own_filter is None):
            return gazes
        step_s = self._clock.step_s(gazes[0].stamp_s)
        for state in self._states.values():
            state.age_s += math.inf if step_s is None else step_s
        # A slow camera's frames are all older than a blink, and must still be smoothed.
        oldest_s = max(LONGEST_BLINK_S, step_s or 0.0)
        self._states = {face_id: state for face_id, state in self._states.items() if state.age_s <= oldest_s}
        return [self._smoothed(gaze) if gaze.valid else self._bridged(gaze) for gaze in gazes]

    def _bridged(self, gaze: Gaze) -> Gaze:
        """Eyes that are lost for a moment are taken to look where they last did."""
        if (state := self._states.get(gaze.face_id)) is None:
            return gaze
        state.age_s += state.guard.lose_sight()
        return _aimed_as(gaze, state.gaze) if gaze.reason in (Reason.BLINK, Reason.EYES_HIDDEN) else gaze

    def _smoothed(self, gaze: Gaze) -> Gaze:
        state = self._states.get(gaze.face_id)
        if state is None or state.settings is not self.settings or state.gaze.calibrated != gaze.calibrated:
            new = self._new_filter()
            state = self._states[gaze.face_id] = _State(new, self.settings, new.update(gaze, math.inf))
            return state.gaze
        sure, state.age_s = state.guard.passed(gaze, state.age_s, state.gaze), 0.0
        for each, step_s in sure:
            state.gaze = state.filter.update(each, step_s)
        return state.gaze if sure else _aimed_as(gaze, state.gaze)

    def _new_filter(self) -> Filter:
        if self._own_filter is not None:
            return copy.deepcopy(self._own_filter)
        new: Filter = import_module(f"{__package__}.{self.settings.smoothing}").make_filter(self.settings)
        return new


def _aimed_as(gaze: Gaze, other: Gaze) -> Gaze:
    return replace(gaze, point=other.point, direction=other.direction)
