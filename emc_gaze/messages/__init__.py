"""Between the library's objects and the fields of ROS messages, for the nodes and for bags. It needs no ROS."""

from emc_gaze.messages.decode import faces_from_msg, gazes_from_msg
from emc_gaze.messages.encode import Fields, face_fields, gaze_fields

__all__ = ["Fields", "face_fields", "faces_from_msg", "gaze_fields", "gazes_from_msg"]
