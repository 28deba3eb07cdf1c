"""Accuracy and precision at a log's validation dots, from every valid frame, unsmoothed, as in a live validation."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from emc_gaze.analysis.study.log import VALIDATION, Dot, Log
from emc_gaze.analysis.study.result import Look, Validation
from emc_gaze.arrays import unit
from emc_gaze.calibration.profiles.profile import Profile
from emc_gaze.gaze import Gaze
from emc_gaze.geometry.angles import angle_between_rad
from emc_gaze.geometry.screen import Plane, Point, Screen

_MIN_FRAMES_FOR_PRECISION = 3
_DRAWN_POINTS = 20


class Validator:
    def __init__(self, log: Log, screen: Screen, settle_s: float) -> None:
        self._blocks, self._screen = log.blocks(VALIDATION), screen
        self._waiting = deque((dot, *dot.looked_at_s(settle_s)) for block in self._blocks for dot in block)
        self._looks: dict[Dot, Look] = {}
        self._gazes: list[Gaze] = []
        self._plane = screen.plane

    def see(self, time_s: float, gaze: Gaze | None, profile: Profile | None) -> None:
        while self._waiting and self._waiting[0][2] <= time_s:
            self._end_dot()
        if gaze and gaze.valid and self._waiting and self._waiting[0][1] <= time_s:
            self._gazes.append(gaze)
            # A fit may shrink the screen, and would so shrink the errors. A given size comes first.
            self._plane = profile.plane if profile and not self._screen.size_is_known else self._screen.plane

    def finish(self) -> list[Validation]:
        while self._waiting:
            self._end_dot()
        return [
            Validation(end_s=block[-1].end_s, looks=[self._looks[dot] for dot in block if dot in self._looks])
            for block in self._blocks
        ]

    def _end_dot(self) -> None:
        dot, gazes, self._gazes = self._waiting.popleft()[0], self._gazes, []
        if gazes or not dot.is_moving:  # A path's step may fall between two frames.
            self._looks[dot] = _measured(dot, gazes, self._plane, self._screen)


def from_bag(report: Mapping[str, Any], end_s: float, screen: Screen) -> Validation:
    """From the report of a validation that was run live."""
    looks = [
        _on_screen(
            Look(point=each["point"], accuracy_deg=each["accuracy_deg"], precision_deg=each["precision_deg"]),
            each["gaze_points"],
            screen,
        )
        for each in report["targets"]
    ]
    return Validation(end_s=end_s, looks=looks)


def mean_distance_percent(points: Sequence[Point], target: Point, screen: Screen) -> float:
    """Of the screen's width."""
    offsets = np.subtract(points, target) * screen.size_m / screen.size_m[0]
    return 100 * float(np.linalg.norm(offsets, axis=1).mean())


def _measured(dot: Dot, gazes: Sequence[Gaze], plane: Plane, screen: Screen) -> Look:
    point = dot.target.point
    if not gazes:
        return Look(point=point)
    seen = [plane.position_m(gaze.point) - gaze.origin if point and gaze.point else gaze.direction for gaze in gazes]
    rays = unit(np.array(seen))
    errors_rad = angle_between_rad(rays, dot.target.locate_m(plane) - [gaze.origin for gaze in gazes])
    scatter_rad = math.sqrt((angle_between_rad(rays, rays.mean(axis=0)) ** 2).mean())
    has_scatter = len(gazes) >= _MIN_FRAMES_FOR_PRECISION and not dot.is_moving
    look = Look(
        point=point,
        accuracy_deg=math.degrees(errors_rad.mean()),
        precision_deg=math.degrees(scatter_rad) if has_scatter else None,
    )
    return _on_screen(look, [gaze.point for gaze in gazes if gaze.point], screen)


def _on_screen(look: Look, points: Sequence[Point], screen: Screen) -> Look:
    if not (look.point and points):
        return look
    drawn = [(round(x, 4), round(y, 4)) for x, y in points[:: math.ceil(len(points) / _DRAWN_POINTS)]]
    return replace(look, gaze_points=drawn, accuracy_percent=mean_distance_percent(points, look.point, screen))
