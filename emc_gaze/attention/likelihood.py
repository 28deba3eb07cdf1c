"""How probable each target is, given one gaze and its uncertainty."""

import math
from collections.abc import Sequence

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.attention.targets import AttentionTarget
from emc_gaze.calibration.ray import RADIUS_90
from emc_gaze.gaze import Gaze

NOTHING = ""
_ELSEWHERE_SR = 1.5  # a look at no target is spread over a field of about 80 by 60 degrees
_MIN_SIGMA_RAD = math.radians(0.5)
_TINY = 1e-12


def probabilities(gaze: Gaze, targets: Sequence[AttentionTarget], elsewhere: float) -> dict[str, float]:
    """By name, with `NOTHING` for none of them. Each target has a prior weight of 1, and `NOTHING` of `elsewhere`."""
    sigma_rad = max(gaze.radius_rad / RADIUS_90, _MIN_SIGMA_RAD)
    weights = {NOTHING: elsewhere / _ELSEWHERE_SR}
    for target in targets:
        miss_rad, area_sr, outline_rad = (_rectangle if target.size_m else _sphere)(gaze, target)
        # The density is flat on the target and falls off as a Gaussian around it. This is its integral.
        blurred_sr = area_sr + outline_rad * sigma_rad * math.sqrt(math.pi / 2) + 2 * math.pi * sigma_rad**2
        weights[target.name] = math.exp(-((miss_rad / sigma_rad) ** 2) / 2) / blurred_sr
    total = sum(weights.values())
    return {name: weight / total for name, weight in weights.items()}


def _sphere(gaze: Gaze, target: AttentionTarget) -> tuple[float, float, float]:
    """The angle by which the ray misses, and the solid angle and the outline's length as the eyes see them."""
    toward_m = target.position_m - gaze.origin
    distance_m = math.hypot(*toward_m)
    if distance_m <= target.radius_m:  # nobody looks at what their head is in
        return math.inf, 0.0, 0.0
    half_rad = math.asin(target.radius_m / distance_m)
    off_rad = math.acos(min(max(toward_m @ gaze.direction / distance_m, -1), 1))
    return max(off_rad - half_rad, 0), 2 * math.pi * (1 - math.cos(half_rad)), 2 * math.pi * math.sin(half_rad)


def _rectangle(gaze: Gaze, target: AttentionTarget) -> tuple[float, float, float]:
    """Seen from the eyes, each edge is an arc of a great circle."""
    starts = _unit(target.corners_m - gaze.origin)
    ends = starts[[1, 2, 3, 0]]
    normals = np.cross(starts, ends)
    edge_cosines = (starts * ends).sum(axis=1)
    to_starts, to_ends = starts @ gaze.direction, ends @ gaze.direction

    middle = _unit(starts.sum(axis=0))
    volumes = normals @ middle
    area_sr = abs(2 * np.arctan2(volumes, 1 + edge_cosines + starts @ middle + ends @ middle).sum())
    inward_sines = _unit(normals) @ gaze.direction * np.sign(volumes.sum())

    miss_rad = 0.0
    if not (inward_sines > 0).all():
        beside_edge = (to_ends > edge_cosines * to_starts) & (to_starts > edge_cosines * to_ends)
        to_edges = np.sqrt(np.maximum(1 - (_unit(normals) @ gaze.direction) ** 2, 0))
        miss_rad = math.acos(min(np.where(beside_edge, to_edges, to_starts).max(), 1))
    return miss_rad, float(area_sr), float(np.arccos(edge_cosines.clip(-1, 1)).sum())


def _unit(vectors: Array) -> Array:
    """Zero stays zero: the eyes may lie on an edge's line."""
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + _TINY))
