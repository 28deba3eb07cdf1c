"""The message types of a bag, for `rosbags`."""

from rosbags.typesys.store import Typestore

from emc_gaze.bags.definitions import today
from emc_gaze.messages.encode import Fields

IMAGE, COMPRESSED_IMAGE = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
CAMERA_INFO, STRING, TF = "sensor_msgs/msg/CameraInfo", "std_msgs/msg/String", "tf2_msgs/msg/TFMessage"
FACES, GAZES = "emc_gaze_msgs/msg/Faces", "emc_gaze_msgs/msg/Gazes"
CALIBRATION_EVENT, CALIBRATION_MEMORY = "emc_gaze_msgs/msg/CalibrationEvent", "emc_gaze_msgs/msg/CalibrationMemory"
ATTENTION_TARGETS = "emc_gaze_msgs/msg/AttentionTargets"


def typestore() -> Typestore:
    return today().store


def serialised(kind: str, fields: Fields) -> memoryview:
    """What is left out gets its default, or is zero or empty."""
    return typestore().serialize_cdr(today().message(kind, fields), kind)
