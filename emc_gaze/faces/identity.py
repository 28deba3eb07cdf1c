"""Ids that stay with a face from frame to frame, and through a short absence, but never pass to another face."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from operator import itemgetter

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.clock import MAX_GAP_S
from emc_gaze.eyes.aperture import BlinkDetector
from emc_gaze.faces.box import Box
from emc_gaze.faces.continuity import Continuity, Glimpse

_MAX_COST = 1.0
_UNSEEN_COST = 0.1  # Where a hidden face is expected behind a seen one, the seen one keeps its id.
_VELOCITY_TIME_S = 0.15
_LOOK_AGAIN_S = 0.1
_NEWCOMER_COST = 0.4  # A face that came back half hidden got a new id, and should have its own again.
_LIKENESS_GAIN = 0.4  # of two tracks that could be meant, the one that looks more like the face wins


@dataclass(eq=False)
class Track:
    face_id: int
    box: Box
    velocity_px_s: Array = field(default_factory=lambda: np.zeros(2))
    unseen_s: float = 0.0
    blinks: BlinkDetector = field(default_factory=BlinkDetector)
    continuity: Continuity = field(default_factory=Continuity)
    age_s: float = 0.0
    unbroken: bool = False  # whether the face was in the frame before too

    def expected(self, step_s: float) -> Box:
        return replace(self.box, center_px=self._expected_px(step_s))

    def _expected_px(self, step_s: float) -> Array:
        return np.asarray(self.box.center_px + self.velocity_px_s * (self.unseen_s + step_s))

    def cost(self, box: Box, glimpse: Glimpse | None, step_s: float) -> float:
        """How unlike this face another is: by where this one was heading, by its size and by its looks."""
        offset = math.dist(self._expected_px(step_s).tolist(), box.center_px.tolist()) / box.side_px
        cost = offset + abs(math.log(box.side_px / self.box.side_px)) + (_UNSEEN_COST if self.unseen_s else 0)
        if not self.continuity.allows(glimpse, after_gap=self.unseen_s > 0):
            return _MAX_COST
        if glimpse is not None and self.age_s < MAX_GAP_S:
            cost += _NEWCOMER_COST
        return cost - _LIKENESS_GAIN * self.continuity.likeness(glimpse)

    def move(self, box: Box, step_s: float) -> None:
        elapsed_s = self.unseen_s + step_s
        self.age_s += elapsed_s
        velocity_px_s = (box.center_px - self.box.center_px) / elapsed_s
        self.velocity_px_s += (velocity_px_s - self.velocity_px_s) * (elapsed_s / (elapsed_s + _VELOCITY_TIME_S))
        self.box, self.unbroken, self.unseen_s = box, not self.unseen_s, 0.0


class Identities:
    """Ids count up from `first_id` and are never used twice."""

    def __init__(self, first_id: int = 1) -> None:
        self._tracks: list[Track] = []
        self._ids = itertools.count(first_id)

    def forget(self) -> None:
        self._tracks = []

    @property
    def misses_someone(self) -> bool:
        return any(track.unseen_s for track in self._tracks)

    def missed(self, step_s: float) -> list[Box]:
        """Where to look for the faces that are out of sight. Each comes up ten times a second."""
        return [
            track.expected(step_s)
            for track in self._tracks
            if track.unseen_s and track.unseen_s // _LOOK_AGAIN_S != (track.unseen_s + step_s) // _LOOK_AGAIN_S
        ]

    def assign(self, boxes: Sequence[Box], glimpses: Sequence[Glimpse | None], step_s: float) -> list[Track]:
        """The track of each face, new where none is near and alike."""
        pairs = [
            (track.cost(box, glimpse, step_s), row, track)
            for row, (box, glimpse) in enumerate(zip(boxes, glimpses, strict=True))
            for track in self._tracks
        ]
        matched: dict[int, Track] = {}
        for cost, row, track in sorted(pairs, key=itemgetter(0)):  # the surest pair first
            if cost < _MAX_COST and row not in matched and track not in matched.values():
                matched[row] = track
        for row, track in matched.items():
            track.move(boxes[row], step_s)
        seen = [matched.get(row) or Track(next(self._ids), box) for row, box in enumerate(boxes)]
        for track, glimpse in zip(seen, glimpses, strict=True):
            track.continuity.note(glimpse)
        unseen = [track for track in self._tracks if track not in seen]
        for track in unseen:
            track.unseen_s += step_s
        self._tracks = seen + [track for track in unseen if track.unseen_s <= MAX_GAP_S]
        return seen
