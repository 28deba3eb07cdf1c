"""Flat polygons, convex or not. Corners are rows, in order around the outline, either way round."""

import numpy as np
import scipy  # loads each submodule at its first use, which most nodes never reach

from emc_gaze.arrays import Array

_TINY = 1e-12


def signed_area(corners: Array) -> float:
    return float(_cross(corners, _next(corners)).sum() / 2)


def crosses_itself(corners: Array) -> bool:
    edges = _next(corners) - corners
    # Row i tells on which side of edge i each corner lies.
    sides = _cross(edges[:, None], corners[None] - corners[:, None])
    straddles = sides * np.roll(sides, -1, axis=1) < -(_TINY**2)
    return bool((straddles & straddles.T).any())


def signed_distance(corners: Array) -> float:
    """From the origin to the outline, negative inside. Infinite when there are no corners."""
    ends = _next(corners)
    edges = ends - corners
    along = (-(corners * edges).sum(axis=1) / ((edges**2).sum(axis=1) + _TINY)).clip(0, 1)
    distance = float(np.hypot(*(corners + along[:, None] * edges).T).min(initial=np.inf))
    winding_rad = np.arctan2(_cross(corners, ends), (corners * ends).sum(axis=1)).sum()
    return -distance if abs(winding_rad) > np.pi else distance


def normal_mass(corners: Array) -> float:
    """The share of a standard normal distribution that lies inside.

    Each edge makes a signed triangle with the origin, whose share is given by Owen's T function.
    """
    ends = _next(corners)
    along = ends - corners
    along = along / (np.hypot(*along.T)[:, None] + _TINY)
    heights = _cross(corners, along)
    distances = np.abs(heights) + _TINY
    slopes = np.stack([(corners * along).sum(axis=1), (ends * along).sum(axis=1)]) / distances
    from_foot = np.arctan(slopes) / (2 * np.pi) - scipy.special.owens_t(distances, slopes)
    return float(abs((from_foot[1] - from_foot[0]) @ np.sign(heights)))


def in_front(corners: Array, least_z: float) -> Array:
    """The part of a polygon in space (N, 3) whose z is at least `least_z`. It may have no corners."""
    kept = corners[:, 2] >= least_z
    if kept.all():
        return corners
    clipped = []
    for start, end, start_kept, end_kept in zip(corners, _next(corners), kept, _next(kept), strict=True):
        if start_kept:
            clipped.append(start)
        if start_kept != end_kept:
            clipped.append(start + (end - start) * (least_z - start[2]) / (end[2] - start[2]))
    return np.reshape(clipped, (-1, 3))


def solid_angle_sr(corners: Array) -> float:
    """Of a polygon in space (N, 3), seen from the origin."""
    starts = corners / (np.linalg.norm(corners, axis=1, keepdims=True) + _TINY)
    ends, first = _next(starts), starts[0]
    cosines = 1 + (starts * ends).sum(axis=1) + (starts + ends) @ first
    return float(abs(2 * np.arctan2(np.cross(starts, ends) @ first, cosines).sum()))


def _next(rows: Array) -> Array:
    return np.concatenate([rows[1:], rows[:1]])


def _cross(first: Array, second: Array) -> Array:
    return np.asarray(first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0])
