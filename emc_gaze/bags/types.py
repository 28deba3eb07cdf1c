"""The message types of a bag, for `rosbags`."""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from emc_gaze.bags.fields import Fields

IMAGE, COMPRESSED_IMAGE = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
CAMERA_INFO, STRING, TF = "sensor_msgs/msg/CameraInfo", "std_msgs/msg/String", "tf2_msgs/msg/TFMessage"
FACES, GAZES = "emc_gaze_msgs/msg/Faces", "emc_gaze_msgs/msg/Gazes"
CALIBRATION_EVENT, CALIBRATION_MEMORY = "emc_gaze_msgs/msg/CalibrationEvent", "emc_gaze_msgs/msg/CalibrationMemory"
ATTENTION_TARGETS = "emc_gaze_msgs/msg/AttentionTargets"


@cache
def typestore() -> Typestore:
    """The standard types that we read are the same from Humble on."""
    store = get_typestore(Stores.ROS2_HUMBLE)
    types: dict[str, Any] = {}
    for block in (files("emc_gaze") / "assets" / "messages.txt").read_text().split("MSG: ")[1:]:
        name, definition = block.split("\n", 1)
        types |= get_types_from_msg(definition, name.replace("/", "/msg/"))
    store.register(types)
    return store


def differing_type(kind: str, definition: str) -> str | None:
    """The first type in a message's `definition` whose fields are not those that this release knows."""
    known = typestore().fielddefs
    recorded = get_types_from_msg(definition, kind)
    return next((name for name, (_, fields) in recorded.items() if fields != known.get(name, ((), ()))[1]), None)


def serialised(kind: str, fields: Fields) -> memoryview:
    return typestore().serialize_cdr(_message(kind, fields), kind)


def _message(kind: str, fields: Fields) -> Any:
    store = typestore()
    return store.types[kind](*(_value(field, fields.get(name)) for name, field in store.fielddefs[kind][1]))


def _value(field: Any, given: Any) -> Any:
    """What is left out is zero or empty."""
    shape, details = field
    if shape == Nodetype.NAME:
        return _message(details, given or {})
    if shape == Nodetype.BASE:
        return ("" if details[0] == "string" else 0) if given is None else given
    (item_shape, item), length = details
    if item_shape == Nodetype.NAME:
        return [_message(item, each) for each in given or ()]
    return np.ascontiguousarray([0] * length if given is None else given, item[0])
