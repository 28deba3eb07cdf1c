"""Fixations, by dispersion: at a webcam's rate and noise, speed from frame to frame tells too little."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from emc_gaze.arrays import Array, unit
from emc_gaze.attention.timeline import Timeline
from emc_gaze.gaze import Gaze
from emc_gaze.geometry.screen import Point
from emc_gaze.settings import Settings

_MAX_LOSS_S = 0.1  # a fixation bridges a lost frame or two, but not a blink
_ROUNDING_S = 1e-3


@dataclass(frozen=True, eq=False, kw_only=True)
class Fixation:
    """Position, direction and point are means over the fixation so far, in the gazes' frame."""

    face_id: int
    ended: bool
    start_s: float
    duration_s: float
    origin: Array
    direction: Array
    point: Point | None


@dataclass(eq=False)
class _Rest:
    face_id: int
    start_s: float
    last_s: float
    count: int = 0
    sums: Array = field(default_factory=lambda: np.zeros(8))  # origin, direction, point
    announced: bool = False

    def add(self, gaze: Gaze, now_s: float) -> None:
        self.sums += (*gaze.origin, *gaze.direction, *(gaze.point or (math.nan, math.nan)))
        self.count, self.last_s = self.count + 1, now_s

    def fixation(self, *, ended: bool) -> Fixation:
        means = self.sums / self.count
        x, y = means[6:].tolist()
        return Fixation(
            face_id=self.face_id,
            ended=ended,
            start_s=self.start_s,
            duration_s=self.last_s - self.start_s,
            origin=means[:3],
            direction=unit(means[3:6]),
            point=None if math.isnan(x) else (x, y),
        )


class FixationTracker:
    """Tells of each fixation twice: once it has lasted `fixation_min_s`, and when it has ended."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self._time = Timeline()
        self._rests: dict[int, _Rest] = {}

    def update(self, gazes: Sequence[Gaze], stamp_s: float) -> list[Fixation]:
        """What began or ended. Call it for frames with no face too."""
        events = [] if self._time.advance(stamp_s) else self.finish()
        now_s, valid = self._time.now_s, {gaze.face_id: gaze for gaze in gazes if gaze.valid}
        least_cosine = math.cos(math.radians(self.settings.fixation_radius_deg))
        for face_id, rest in list(self._rests.items()):
            gaze = valid.get(face_id)
            if unit(rest.sums[3:6]) @ gaze.direction < least_cosine if gaze else now_s - rest.last_s > _MAX_LOSS_S:
                events += self._end(face_id)
        for face_id, gaze in valid.items():
            rest = self._rests.get(face_id) or self._rests.setdefault(face_id, _Rest(face_id, now_s, now_s))
            rest.add(gaze, now_s)
            if not rest.announced and now_s - rest.start_s >= self.settings.fixation_min_s - _ROUNDING_S:
                rest.announced = True
                events.append(rest.fixation(ended=False))
        return events

    def finish(self) -> list[Fixation]:
        """Ends all that is going on, as at the end of a recording."""
        return [event for face_id in list(self._rests) for event in self._end(face_id)]

    def _end(self, face_id: int) -> list[Fixation]:
        rest = self._rests.pop(face_id)
        return [rest.fixation(ended=True)] if rest.announced else []
