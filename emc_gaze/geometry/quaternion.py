"""Rotations as ROS writes them: x, y, z, w. SciPy's would add 40 MB to every node."""

import numpy as np
from numpy.typing import ArrayLike

from emc_gaze.arrays import Array, unit


def rotation_from_xyzw(xyzw: ArrayLike) -> Array:
    """The matrix (3, 3). The quaternion may have any length but zero."""
    if not np.any(xyzw):
        raise ValueError("A quaternion of four zeros is no rotation.")
    x, y, z, w = unit(np.asarray(xyzw, float)).tolist()
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.asarray(np.eye(3) + 2 * (w * cross + cross @ cross))


def xyzw_from_rotation(rotation: Array) -> tuple[float, float, float, float]:
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation.tolist()
    # Each row is the quaternion times one of its own parts. The largest part is the least hurt by rounding.
    rows = np.array(
        [
            [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
            [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
            [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
            [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
        ]
    )
    x, y, z, w = unit(rows[rows.diagonal().argmax()]).tolist()
    return x, y, z, w
