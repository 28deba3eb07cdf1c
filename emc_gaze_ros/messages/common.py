"""Stamps, vectors and arrays."""

from array import array
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from std_msgs.msg import Header

from emc_gaze.arrays import Array


def stamp_s(header: Header) -> float:
    return float(header.stamp.sec + header.stamp.nanosec * 1e-9)


def xyz_to_msg(kind: Any, values: ArrayLike) -> Any:
    """`kind` is Point or Vector3."""
    x, y, z = np.asarray(values, float).tolist()
    return kind(x=x, y=y, z=z)


def xyz_from_msg(message: Any) -> tuple[float, float, float]:
    return message.x, message.y, message.z


def sequence(values: Array, typecode: str) -> "array[Any]":
    """For an unbounded array field. rclpy takes this as it is, but goes through anything else item by item."""
    result = array(typecode)
    result.frombytes(np.ascontiguousarray(values, typecode).reshape(-1).view(np.uint8).data)
    return result
