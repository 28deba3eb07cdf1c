"""Where the true gaze may lie, given a measured one and its uncertainty."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy  # loads each submodule at its first use, which most nodes never reach

from emc_gaze.arrays import Array, unit
from emc_gaze.attention.targets import AttentionTarget
from emc_gaze.calibration.ray import RADIUS_90
from emc_gaze.gaze import Gaze
from emc_gaze.geometry.polygon import in_front, normal_mass, signed_distance, solid_angle_sr

_MIN_RADIUS_RAD = math.radians(1)
_OUT_OF_REACH = 10  # standard deviations
_POINT_RAD = 1e-4
_LEAST_SR = 1e-10  # a rectangle that is seen edge on has no area
_NEAREST_M = 1e-3


class Hit(NamedTuple):
    chance: float  # that the true gaze is on a target
    area_sr: float  # the target's solid angle


class Spread:
    """The error is taken to be round and normal. Heavier tails fitted real people no better."""

    def __init__(self, gaze: Gaze) -> None:
        self._gaze = gaze
        self._sigma_rad = max(gaze.radius_rad, _MIN_RADIUS_RAD) / RADIUS_90

    def on(self, target: AttentionTarget) -> Hit:
        if not (target.size_m or target.screen_polygon):
            off_rad, half_rad = self.as_cone(target)
            return Hit(self.in_cone(off_rad, half_rad), 4 * math.pi * math.sin(half_rad / 2) ** 2)
        outline, area_sr = self._outline(target)
        return Hit(normal_mass(outline / self._sigma_rad), area_sr)

    def in_cone(self, off_rad: float, half_rad: float) -> float:
        """The chance that the true gaze is within `half_rad` of a direction `off_rad` from the measured one."""
        if off_rad - half_rad > _OUT_OF_REACH * self._sigma_rad:
            return 0.0
        return float(scipy.special.chndtr((half_rad / self._sigma_rad) ** 2, 2, (off_rad / self._sigma_rad) ** 2))

    def as_cone(self, target: AttentionTarget) -> tuple[float, float]:
        """The angle from the ray to the target's centre, and the target's half angle.

        A flat target counts as a disc of its solid angle, whose edge is as far from the ray as its own.
        """
        if target.size_m or target.screen_polygon:
            outline, area_sr = self._outline(target)
            half_rad = math.sqrt(area_sr / math.pi)
            return max(half_rad + math.atan(signed_distance(outline)), 0.0), half_rad
        toward_m = target.position_m - self._gaze.origin
        distance_m = math.hypot(*toward_m)
        if distance_m <= target.radius_m:  # nobody looks at what their head is in
            return math.inf, _POINT_RAD
        off_rad = math.acos(min(max(toward_m @ self._gaze.direction / distance_m, -1), 1))
        return off_rad, max(math.asin(target.radius_m / distance_m), _POINT_RAD)

    @cached_property
    def _optical_from_ray(self) -> Array:
        direction = self._gaze.direction
        across = unit(np.cross(direction, np.eye(3)[np.abs(direction).argmin()]))
        return np.array([across, np.cross(direction, across), direction]).T

    def _outline(self, target: AttentionTarget) -> tuple[Array, float]:
        """A flat target's corners (N, 2) on a plane across the ray at unit distance, and its solid angle."""
        gaze = self._gaze
        from_eyes_m = target.corners_m - gaze.origin
        if target.screen_polygon:
            if gaze.point is None:
                return np.zeros((0, 2)), _LEAST_SR
            # A profile has a plane of its own, so the screen is moved until the ray meets it at the gaze's point.
            to_point_m = target.screen_plane.position_m(gaze.point) - gaze.origin
            from_eyes_m += gaze.direction * math.hypot(*to_point_m) - to_point_m
        ahead_m = in_front(from_eyes_m @ self._optical_from_ray, _NEAREST_M)
        return ahead_m[:, :2] / ahead_m[:, 2:], max(solid_angle_sr(from_eyes_m), _LEAST_SR)
