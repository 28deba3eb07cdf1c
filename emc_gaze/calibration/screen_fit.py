"""The ways in which a screen can differ from what we were told, as columns for the ridge solve."""

import numpy as np

from emc_gaze.arrays import Array, unit
from emc_gaze.geometry.screen import Plane, Screen

_SHIFT_M = (0.015, 0.015, 0.03)  # depth also takes up a wrong field of view and an unusual size of face
_SCALE_GUESSED = 0.25
_SCALE_GIVEN = 0.06
_ASPECT = 0.04
_TILT = 0.08
_ROLL = 0.015
SCREEN_MODES = 8


def screen_modes_m(screen: Screen, points: Array) -> Array:
    """How screen points (N, 2) move in the optical frame (N, 3, 8) under one standard deviation of each mode."""
    right, down = unit(screen.plane.edges_m)
    away = np.cross(right, down)
    # A screen grows away from the camera, which is usually above its middle.
    x_m, y_m = ((points - (0.5, 0)) * screen.size_m).T[:, :, None]
    modes = [
        *(
            np.broadcast_to(axis * size_m, (len(points), 3))
            for axis, size_m in zip((right, down, away), _SHIFT_M, strict=True)
        ),
        (x_m * right + y_m * down) * (_SCALE_GIVEN if screen.size_is_known else _SCALE_GUESSED),
        y_m * down * _ASPECT,
        y_m * away * _TILT,
        x_m * away * _TILT,
        (x_m * down - y_m * right) * _ROLL,
    ]
    return np.stack(modes, axis=-1)


def moved_plane(screen: Screen, amounts: Array) -> Plane:
    """The screen after `amounts` (8,) of each mode."""
    corners = np.array([(0.0, 0.0), (1.0, 0.0), (0.0, 1.0)])
    corners_m = screen.plane.position_m(corners) + screen_modes_m(screen, corners) @ amounts
    return Plane(corners_m[0], corners_m[1:] - corners_m[0])


def angle_slopes(offsets_m: Array) -> Array:
    """The change (N, 2, 3) of yaw and pitch for a small move of the far ends of `offsets_m` (N, 3)."""
    x, y, z = offsets_m.T
    flat_squared = x * x + z * z
    yaw = np.stack([-z, np.zeros_like(x), x], axis=-1) / flat_squared[:, None]
    pitch = np.stack([x * y, -flat_squared, z * y], axis=-1) / (np.sqrt(flat_squared) * (flat_squared + y * y))[:, None]
    return np.stack([yaw, pitch], axis=1)
