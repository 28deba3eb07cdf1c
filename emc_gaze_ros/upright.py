"""The frame that a turned camera's results are in, and its place in TF."""

from typing import Any

import cv2
import numpy as np
from rclpy.node import Node
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from emc_gaze.camera.mounting import upright_frame_id
from emc_gaze.geometry.transform import Transform
from emc_gaze.settings import Settings
from emc_gaze_ros.links import LATCHED, advertise
from emc_gaze_ros.messages.transforms import transform_to_msg


class UprightFrame:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publisher: Any = None
        self._announced = ("", 0)

    def header(self, header: Header, settings: Settings) -> Header:
        """The header for what is found in an image. An ordinary camera's is its own, and TF hears nothing."""
        if not settings.rotation_deg:
            return header
        name = upright_frame_id(header.frame_id, settings)
        if self._announced != (name, settings.rotation_deg):
            self._announced = name, settings.rotation_deg
            turn, _ = cv2.Rodrigues(np.radians([0, 0, -settings.rotation_deg]))
            self._publisher = self._publisher or advertise(self._node, TFMessage, "/tf_static", LATCHED)
            self._publisher.publish(
                TFMessage(transforms=[transform_to_msg(Transform(turn, np.zeros(3)), header, name)])
            )
        return Header(stamp=header.stamp, frame_id=name)
