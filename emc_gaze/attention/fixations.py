"""Fixations, by dispersion: at a webcam's rate and noise, speed from frame to frame tells too little.

After I-DT (Salvucci and Goldberg, 2000), with the distance from the running mean as the dispersion. Smooth pursuit has
no label of its own: it comes out as a chain of short fixations.
"""

import math
import statistics
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from emc_gaze.arrays import Array, unit
from emc_gaze.attention.timeline import Timeline
from emc_gaze.gaze import Gaze, Reason
from emc_gaze.geometry.screen import Point
from emc_gaze.settings import Settings

_MAX_LOSS_S = 0.1  # a fixation bridges a frame or two in which the eyes cannot be seen, but never closed ones
_UNSEEN = (Reason.EYES_HIDDEN, Reason.EYES_TOO_SMALL, Reason.HEAD_TURNED)
_NOISE_FRAMES = 30
_MIN_NOISE_FRAMES = 3  # Of fewer steps, the median may be a saccade.
_RADIUS_IN_STEPS = 2.0  # Gaze that is not smoothed jumps about, and needs a wider radius than the setting's.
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


@dataclass(eq=False)
class _Noise:
    """A face's recent steps from frame to frame."""

    last: Array | None = None
    steps_rad: deque[float] = field(default_factory=lambda: deque(maxlen=_NOISE_FRAMES))

    def add(self, direction: Array) -> None:
        if self.last is not None:
            self.steps_rad.append(math.dist(self.last, direction))
        self.last = direction

    @property
    def radius_rad(self) -> float:
        has_enough = len(self.steps_rad) >= _MIN_NOISE_FRAMES
        return _RADIUS_IN_STEPS * statistics.median_low(self.steps_rad) if has_enough else 0.0


class FixationTracker:
    """Tells of each fixation twice: once it has lasted `fixation_min_s`, and when it has ended."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self._time = Timeline()
        self._rests: dict[int, _Rest] = {}
        self._noises: dict[int, _Noise] = {}

    def update(self, gazes: Sequence[Gaze], stamp_s: float) -> list[Fixation]:
        """What began or ended. Call it for frames with no face too."""
        events = [] if self._time.advance(stamp_s) else self.finish()
        now_s, in_view = self._time.now_s, {gaze.face_id: gaze for gaze in gazes}
        self._noises = {face_id: self._noises.get(face_id) or _Noise() for face_id in in_view}
        for face_id, rest in list(self._rests.items()):
            if self._has_ended(rest, in_view.get(face_id)):
                events += self._end(face_id)
        for face_id, gaze in in_view.items():
            if not gaze.valid:
                continue
            self._noises[face_id].add(gaze.direction)
            rest = self._rests.get(face_id) or self._rests.setdefault(face_id, _Rest(face_id, now_s, now_s))
            rest.add(gaze, now_s)
            if not rest.announced and now_s - rest.start_s >= self.settings.fixation_min_s - _ROUNDING_S:
                rest.announced = True
                events.append(rest.fixation(ended=False))
        return events

    def finish(self) -> list[Fixation]:
        """Ends all that is going on, as at the end of a recording."""
        return [event for face_id in list(self._rests) for event in self._end(face_id)]

    def _has_ended(self, rest: _Rest, gaze: Gaze | None) -> bool:
        if gaze is None or gaze.reason in _UNSEEN:
            return self._time.now_s - rest.last_s > _MAX_LOSS_S
        if not gaze.valid:
            return True
        radius_rad = max(math.radians(self.settings.fixation_radius_deg), self._noises[gaze.face_id].radius_rad)
        return math.dist(unit(rest.sums[3:6]), gaze.direction) > radius_rad

    def _end(self, face_id: int) -> list[Fixation]:
        rest = self._rests.pop(face_id)
        return [rest.fixation(ended=True)] if rest.announced else []
