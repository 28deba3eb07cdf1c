"""Where the screen really is, judged from the calibration: its size and pose are often only a guess."""

from collections.abc import Collection, Sequence

import numpy as np

from emc_gaze.arrays import Array, unit
from emc_gaze.calibration.fit.observations import Observations, bias_and_gain
from emc_gaze.calibration.fit.ridge import solve
from emc_gaze.geometry.angles import angles_from_direction
from emc_gaze.geometry.screen import Plane, Screen, Target

_SHIFT_M = (0.008, 0.01, 0.03)  # depth also takes up a wrong field of view and an unusual size of face
_SCALE_GUESSED = 0.25
_SCALE_GIVEN = 0.06
_ASPECT = 0.04
_TILT = 0.08
_ROLL = 0.015
SCREEN_MODES = 8

# What a person's own errors could explain instead.
_BIAS_RAD = 0.15
# Yaw and pitch. The networks read as little as a third of a change in pitch, which must not pass for a small screen.
_GAIN = (0.15, 0.6)
_FRAME_NOISE_RAD = 0.012
_TARGET_NOISE_RAD = 0.04
_PASSES = 2  # angles are nearly linear in the screen's pose


def fit_screen(seen: Observations, screen: Screen, suspects: Collection[int]) -> Plane:
    """Explain the readings by the targets, never the other way round.

    If the fit could also rescale the readings, it would shrink them and the screen together, to shrink their noise.
    """
    modes_m = target_modes_m(screen, seen.targets)
    noise = seen.noise(_FRAME_NOISE_RAD, _TARGET_NOISE_RAD, suspects)
    amounts = np.zeros(SCREEN_MODES)
    for _ in range(_PASSES):
        target_rad, slopes = target_angles(
            seen.offsets_m(moved_plane(screen, amounts)), seen.optical_from_view, modes_m
        )
        coupled = np.concatenate([slopes, bias_and_gain(target_rad, _BIAS_RAD, _GAIN)], axis=2)
        residuals_rad = seen.angles_rad - target_rad + slopes @ amounts
        amounts = solve(np.empty((len(noise), 0)), coupled, residuals_rad, noise).shared[:SCREEN_MODES]
    return moved_plane(screen, amounts)


def _modes_m(screen: Screen, points: Array) -> Array:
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
    corners_m = screen.plane.position_m(corners) + _modes_m(screen, corners) @ amounts
    return Plane(corners_m[0], corners_m[1:] - corners_m[0])


def target_modes_m(screen: Screen, targets: Sequence[Target]) -> Array:
    """How each mode moves each target (N, 3, 8). A 3D target stays where it is."""
    on_screen = np.array([target.point is not None for target in targets])
    points = np.array([target.point or (0, 0) for target in targets])
    return np.asarray(_modes_m(screen, points) * on_screen[:, None, None])


def target_angles(offsets_m: Array, optical_from_view: Array, modes_m: Array) -> tuple[Array, Array]:
    """View-frame angles (N, 2) of optical-frame offsets from eyes to targets, and their change (N, 2, 8) by mode."""
    view_from_optical = optical_from_view.transpose(0, 2, 1)
    in_view_m = np.einsum("nij,nj->ni", view_from_optical, offsets_m)
    return angles_from_direction(in_view_m), _angle_slopes(in_view_m) @ view_from_optical @ modes_m


def _angle_slopes(offsets_m: Array) -> Array:
    """The change (N, 2, 3) of yaw and pitch for a small move of the far ends of `offsets_m` (N, 3)."""
    x, y, z = offsets_m.T
    flat_squared = x * x + z * z
    yaw = np.stack([-z, np.zeros_like(x), x], axis=-1) / flat_squared[:, None]
    pitch = np.stack([x * y, -flat_squared, z * y], axis=-1) / (np.sqrt(flat_squared) * (flat_squared + y * y))[:, None]
    return np.stack([yaw, pitch], axis=1)
