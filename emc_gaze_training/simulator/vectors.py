"""Frames and vector maths of the simulator.

The *optical* frame is the camera's, in metres: x right, y down, z forward. All public values use it.
The *model* frame is the head's, in millimetres: x to the person's left, y up, z out of the face.
"""

import numpy as np
from numpy.typing import ArrayLike

from emc_gaze.arrays import Array
from emc_gaze.geometry.angles import angles_from_direction, direction_from_angles

MM_PER_M = 1000.0
# Turns model axes into optical axes for a head that faces the camera squarely. It is its own inverse.
FACING_CAMERA = np.diag([1.0, -1.0, -1.0])


def smoothstep(start: float, end: float, values: ArrayLike) -> Array:
    """Rise smoothly from 0 at `start` to 1 at `end`, which may lie on either side."""
    share = np.clip((np.asarray(values) - start) / (end - start), 0, 1)
    return np.asarray(share * share * (3 - 2 * share))


def bell(values: Array, centre: float, width: float) -> Array:
    """Return 1 at `centre`, falling to 1/e at `width` from it."""
    return np.asarray(np.exp(-(((values - centre) / width) ** 2)))


def rotation_between(start: Array, end: Array) -> Array:
    """Return the shortest rotation that takes one unit vector to another."""
    turn = np.outer(end, start) - np.outer(start, end)
    return np.asarray(np.eye(3) + turn + turn @ turn / max(1 + float(start @ end), 1e-9))


def head_rotation(yaw_deg: float = 0.0, pitch_deg: float = 0.0, roll_deg: float = 0.0) -> Array:
    """Return a head's rotation in the optical frame; the identity faces the camera, upright.

    Positive yaw turns the face to the image's right, positive pitch lifts it, and positive roll leans the crown
    to the image's left.
    """
    angles = np.radians([yaw_deg, pitch_deg, roll_deg])
    (cos_y, cos_p, cos_r), (sin_y, sin_p, sin_r) = np.cos(angles), np.sin(angles)
    yaw = np.array([[cos_y, 0, -sin_y], [0, 1, 0], [sin_y, 0, cos_y]])
    pitch = np.array([[1, 0, 0], [0, cos_p, sin_p], [0, -sin_p, cos_p]])
    roll = np.array([[cos_r, sin_r, 0], [-sin_r, cos_r, 0], [0, 0, 1]])
    return np.asarray(yaw @ pitch @ roll)


def bearing_deg(direction: Array) -> Array:
    """Return the yaw and pitch of a head that faces along an optical direction."""
    return np.asarray(np.degrees(angles_from_direction(direction)))


def facing(yaw_deg: float, pitch_deg: float) -> Array:
    """Return the optical direction with the given bearing."""
    return direction_from_angles(np.radians([yaw_deg, pitch_deg]))
