"""Directions as yaw and pitch. Zero is (0, 0, -1); yaw is positive toward +x (image right), pitch toward -y (up)."""

import math

import numpy as np

from emc_gaze.arrays import Array


def direction_from_angles(angles_rad: Array) -> Array:
    """Yaw and pitch (..., 2) to unit vectors (..., 3)."""
    if np.ndim(angles_rad) == 1:  # needed several times a frame, and NumPy is slow on two numbers
        yaw, pitch = np.asarray(angles_rad).tolist()
        return np.array([math.sin(yaw) * math.cos(pitch), -math.sin(pitch), -math.cos(yaw) * math.cos(pitch)])
    sin, cos = np.sin(angles_rad), np.cos(angles_rad)
    return np.stack([sin[..., 0] * cos[..., 1], -sin[..., 1], -cos[..., 0] * cos[..., 1]], axis=-1)


def angles_from_direction(direction: Array) -> Array:
    """Vectors of any length (..., 3) to yaw and pitch (..., 2)."""
    if direction.ndim == 1:  # needed several times a frame, and NumPy is slow on three numbers
        right, down, ahead = direction.tolist()
        return np.array([math.atan2(right, -ahead), math.atan2(-down, math.hypot(right, ahead))])
    x, y, z = direction[..., 0], direction[..., 1], direction[..., 2]
    return np.stack([np.arctan2(x, -z), np.arctan2(-y, np.hypot(x, z))], axis=-1)


def view_angles(vectors: Array, optical_from_view: Array) -> Array:
    """Optical-frame vectors (N, 3) to yaw and pitch (N, 2), each in its own view frame (N, 3, 3)."""
    return angles_from_direction(np.einsum("ni,nij->nj", vectors, optical_from_view))


def angle_between_rad(first: Array, second: Array) -> Array:
    """The angle between vectors of any length (..., 3)."""
    angle: Array = np.arctan2(np.linalg.norm(np.cross(first, second), axis=-1), (first * second).sum(axis=-1))
    return angle
