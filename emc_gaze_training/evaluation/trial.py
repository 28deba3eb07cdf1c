"""A session as a test: which frames calibrate, which are scored, and what the right answers are."""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from emc_gaze.arrays import Array, unit
from emc_gaze.calibration.routines.patterns import POSE_HOLDS
from emc_gaze.geometry.angles import angle_between_rad
from emc_gaze.storage.session import Session

CENTRE = (0.5, 0.5)
STILL_PHASES = ("still", "validation")
MOVED_PHASES = ("moved", *POSE_HOLDS)
PURSUIT = "pursuit"
MAX_POINTS = 16


def spread_order(points: Array, count: int, first: Sequence[int] = ()) -> list[int]:
    """Up to `count` rows of `points` (N, 2): `first` or the most central, then always the farthest from the chosen."""
    order = list(first) or [int(np.linalg.norm(points - CENTRE, axis=1).argmin())]
    while len(order) < min(count, len(points)):
        gaps = np.linalg.norm(points[:, None] - points[order], axis=2)
        # A grid has many ties. The sum breaks them toward the opposite side.
        merit = gaps.min(axis=1).round(6) + 1e-8 * gaps.sum(axis=1).round(6)
        merit[order] = -1
        order.append(int(merit.argmax()))
    return order


class Trial:
    """Arrays have a row for each sample. Without truth, the target and the estimated eye position stand in."""

    def __init__(self, session: Session) -> None:
        self.session, self.samples, self.plane = session, session.samples, session.screen.plane
        self.phases = np.array([sample.phase if sample.target.point else "" for sample in self.samples], str)
        self.looks = np.array([sample.target_index for sample in self.samples], int)
        self.targets = np.array([sample.target.point or CENTRE for sample in self.samples]).reshape(-1, 2)
        self.grid = self.rows(["grid"])
        self.queries, self.lost = self._queries()

    def rows(self, phases: Collection[str]) -> Array:
        return np.flatnonzero(np.isin(self.phases, list(phases)))

    @property
    def can_be_scored(self) -> bool:
        return bool(len(self.grid) and len(self.queries))

    @property
    def is_rendered(self) -> bool:
        return bool(self.session.truth) and "source" not in self.session.traits

    @cached_property
    def origins_m(self) -> Array:
        if self.session.truth:
            return self.session.truth["origin_m"]
        return np.array([sample.face.head.origin_m for sample in self.samples])

    @cached_property
    def directions(self) -> Array:
        return self.session.truth["direction"] if self.session.truth else self.directions_to(self.targets, slice(None))

    @cached_property
    def points(self) -> Array:
        """Where the gaze met the screen. In pursuit that is behind the target."""
        rays = zip(self.origins_m, self.directions, self.targets, strict=True)
        return np.array([self.plane.intersect(origin, direction) or target for origin, direction, target in rays])

    @cached_property
    def head_turns_deg(self) -> Array:
        """The angle between where the face points and the camera."""
        rotations = self.session.truth.get("head_rotation")
        if rotations is None:
            rotations = np.array([sample.face.head.optical_from_head for sample in self.samples])
        return np.asarray(np.degrees(angle_between_rad(rotations[:, :, 2], self.origins_m)))

    @cached_property
    def calibration_looks(self) -> list[Array]:
        """The rows of each calibration target: the grid's, then the extra ones, every prefix well spread."""
        grid, extra = (
            [rows[self.looks[rows] == look] for look in np.unique(self.looks[rows])]
            for rows in (self.grid, self.rows(["extra"]))
        )
        looks = grid + extra
        points = self.targets[[rows[0] for rows in looks]]
        order = spread_order(points, MAX_POINTS, spread_order(points[: len(grid)], MAX_POINTS))
        return [looks[index] for index in order]

    def directions_to(self, points: Array, rows: Array | slice) -> Array:
        return unit(self.plane.position_m(points) - self.origins_m[rows])

    def apart_deg(self, first: Array, second: Array, rows: Array) -> Array:
        """The angle between screen points (N, 2), seen from the eyes of `rows`."""
        apart_rad = angle_between_rad(self.directions_to(first, rows), self.directions_to(second, rows))
        return np.asarray(np.degrees(apart_rad))

    def _queries(self) -> tuple[Array, Array]:
        """The rows to score, and which of them repeat the look before to stand in for one that showed no face."""
        found = self.rows([*STILL_PHASES, *MOVED_PHASES, PURSUIT])
        stand_ins = []
        looks = np.unique(self.looks)
        for look, following in pairwise(looks):
            stand_ins += found[self.looks[found] == look].tolist() * int(following - look - 1)
        stand_ins = stand_ins[: self.session.traits.get("frames_lost", 0)]
        rows = np.array([*found, *stand_ins], int)
        return rows, np.arange(len(rows)) >= len(found)
