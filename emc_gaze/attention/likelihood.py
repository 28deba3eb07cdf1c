"""How probable each target is, given one gaze and its uncertainty."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import chndtr

from emc_gaze.arrays import Array, unit
from emc_gaze.attention.targets import SCREEN, WHOLE_SCREEN, AttentionTarget
from emc_gaze.calibration.ray import RADIUS_90
from emc_gaze.gaze import Gaze
from emc_gaze.geometry.polygon import in_front, normal_mass, solid_angle_sr
from emc_gaze.geometry.screen import Screen

NOTHING = ""
_ELSEWHERE_SR = 1.5  # a look at no target is spread over a field of about 80 by 60 degrees
_MIN_RADIUS_RAD = math.radians(1)
_SHARES = np.array([1.0])
_SIGMAS = np.array([1 / RADIUS_90])
_POINT_RAD = 1e-4
_LEAST_SR = 1e-10  # a rectangle that is seen edge on has no area
_NEAREST_M = 1e-3
_GUESSED_SCREEN = Screen()


def probabilities(
    gaze: Gaze, targets: Sequence[AttentionTarget], elsewhere: float, screen: Screen | None = None
) -> dict[str, float]:
    """By name, with `NOTHING` for none of them. Each target has a prior weight of 1, and `NOTHING` of `elsewhere`.

    A look at a target falls anywhere on it. `SCREEN` is what the areas leave of a screen that was given.
    """
    error = Spread(gaze)
    weights = {NOTHING: 0.0}
    in_areas = covered = 0.0
    for target in targets:
        if target.screen_polygon:
            mass, area_sr = error.on_screen(np.array(target.screen_polygon), screen or _GUESSED_SCREEN)
            in_areas += mass
        elif target.size_m:
            mass, area_sr = error.on_polygon(target.corners_m)
        else:
            mass, area_sr = error.on_sphere(target.position_m, target.radius_m)
        covered += mass
        weights[target.name] = mass / max(area_sr, _LEAST_SR)
    if SCREEN not in weights and (screen or in_areas):
        mass, area_sr = error.on_screen(np.array(WHOLE_SCREEN), screen or _GUESSED_SCREEN)
        mass = max(mass - in_areas, 0.0)
        covered += mass
        weights[SCREEN if screen else NOTHING] = mass / max(area_sr, _LEAST_SR)
    weights[NOTHING] += elsewhere / _ELSEWHERE_SR * max(1 - covered, 0.0)
    total = sum(weights.values())
    return {name: weight / total for name, weight in weights.items()}


class Spread:
    """Where the true gaze may lie. Each method gives the chance that it is on a shape, and the shape's solid angle."""

    def __init__(self, gaze: Gaze) -> None:
        self._gaze = gaze
        self._sigmas_rad = _SIGMAS * max(gaze.radius_rad, _MIN_RADIUS_RAD)
        across = unit(np.cross(gaze.direction, np.eye(3)[np.abs(gaze.direction).argmin()]))
        self._optical_from_ray = np.array([across, np.cross(gaze.direction, across), gaze.direction]).T

    def on_sphere(self, center_m: Sequence[float], radius_m: float) -> tuple[float, float]:
        x_m, y_m, z_m = ((center_m - self._gaze.origin) @ self._optical_from_ray).tolist()
        distance_m = math.hypot(x_m, y_m, z_m)
        if distance_m <= radius_m:  # nobody looks at what their head is in
            return 0.0, 0.0
        off_rad, half_rad = math.atan2(math.hypot(x_m, y_m), z_m), max(math.asin(radius_m / distance_m), _POINT_RAD)
        masses = chndtr((half_rad / self._sigmas_rad) ** 2, 2, (off_rad / self._sigmas_rad) ** 2)
        return float(_SHARES @ masses), 4 * math.pi * math.sin(half_rad / 2) ** 2

    def on_polygon(self, corners_m: Array) -> tuple[float, float]:
        from_eyes_m = (corners_m - self._gaze.origin) @ self._optical_from_ray
        ahead_m = in_front(from_eyes_m, _NEAREST_M)
        masses = normal_mass(ahead_m[:, :2] / ahead_m[:, 2:], self._sigmas_rad)
        return float(_SHARES @ masses), solid_angle_sr(from_eyes_m)

    def on_screen(self, corners: Array, screen: Screen) -> tuple[float, float]:
        """A profile has a plane of its own, so the screen is moved until the ray meets it at the gaze's `point`."""
        gaze, plane = self._gaze, screen.plane
        if gaze.point is None:
            return 0.0, 0.0
        point_m = plane.position_m(gaze.point)
        on_ray_m = gaze.origin + gaze.direction * math.dist(point_m, gaze.origin)
        return self.on_polygon(plane.position_m(corners) + on_ray_m - point_m)
