"""Stamps, vectors, arrays, and messages from their fields."""

from array import array
from pkgutil import resolve_name
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from emc_gaze.arrays import Array
from emc_gaze.messages.decode import stamp_s, xyz_from_msg
from emc_gaze.messages.encode import Fields

__all__ = ["message_of", "sequence", "stamp_s", "xyz_from_msg", "xyz_to_msg"]


def xyz_to_msg(kind: Any, values: ArrayLike) -> Any:
    """`kind` is Point or Vector3."""
    x, y, z = np.asarray(values, float).tolist()
    return kind(x=x, y=y, z=z)


def sequence(values: Array, typecode: str) -> "array[Any]":
    """For an unbounded array field. rclpy takes this as it is, but goes through anything else item by item."""
    result = array(typecode)
    result.frombytes(np.ascontiguousarray(values, typecode).reshape(-1).view(np.uint8).data)
    return result


def message_of(kind: Any, fields: Fields, **given: Any) -> Any:
    """`given` holds fields that are rclpy's own values already."""
    return _filled(kind(**given), fields)


def _filled(message: Any, fields: Fields) -> Any:
    """Each value gets its field's exact type: on another, Humble raises and Jazzy may abort."""
    for name, value in fields.items():
        default = getattr(message, name)
        if isinstance(value, dict):
            _filled(default, value)
        elif isinstance(default, array):
            setattr(message, name, sequence(value, default.typecode))
        elif isinstance(default, np.ndarray):
            setattr(message, name, np.ascontiguousarray(value, default.dtype))
        elif isinstance(default, list):
            item = message.get_fields_and_field_types()[name].removeprefix("sequence<").removesuffix(">")
            setattr(message, name, [message_of(resolve_name(item.replace("/", ".msg:")), each) for each in value])
        else:
            setattr(message, name, type(default)(value))
    return message
