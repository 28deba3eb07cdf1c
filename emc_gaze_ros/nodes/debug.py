"""The debug node: the picture with gaze drawn on it, and markers for RViz."""

from functools import partial

import cv2
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from emc_gaze.arrays import Array
from emc_gaze.attention import Attention, AttentionTarget
from emc_gaze.camera.overlay import draw_gaze
from emc_gaze.faces.face import Face
from emc_gaze.gaze import Gaze
from emc_gaze_ros.join import Join
from emc_gaze_ros.links import ATTENTION, FACES, GAZES, IMAGE, LOCATED_TARGETS, Handover, advertise
from emc_gaze_ros.messages.common import sequence
from emc_gaze_ros.messages.images import image_to_msg
from emc_gaze_ros.messages.markers import markers_to_msg
from emc_gaze_ros.stage import StageNode


class DebugNode(StageNode):
    def __init__(self, name: str, handover: Handover) -> None:
        super().__init__(name, handover)
        self._raw = advertise(self, Image, "debug/image", 1)
        self._jpeg = advertise(self, CompressedImage, "debug/image/compressed", 1)
        self._markers = advertise(self, MarkerArray, "debug/markers", 1)

    def activate(self) -> None:
        self.on_demand(
            lambda: self._raw.get_subscription_count() or self._jpeg.get_subscription_count(),
            partial(Join, self, [FACES, GAZES, ATTENTION, IMAGE], self._draw),
        )
        self.on_demand(
            self._markers.get_subscription_count, partial(Join, self, [GAZES, ATTENTION, LOCATED_TARGETS], self._mark)
        )

    def _draw(
        self, faces: list[Face], gazes: list[Gaze], attentions: list[Attention], rgb: Array, header: Header
    ) -> None:
        if len(faces) != len(gazes):  # With stamps that are all the same, the parts may be of two frames.
            return
        canvas = draw_gaze(rgb, faces, gazes, {each.face_id: each.target for each in attentions})
        if self._raw.get_subscription_count():
            self._raw.publish(image_to_msg(canvas, header))
        if self._jpeg.get_subscription_count():
            jpeg = sequence(cv2.imencode(".jpg", cv2.cvtColor(canvas, cv2.COLOR_RGB2BGR))[1], "B")
            self._jpeg.publish(CompressedImage(header=header, format="bgr8; jpeg compressed bgr8", data=jpeg))

    def _mark(
        self, gazes: list[Gaze], attentions: list[Attention], targets: list[AttentionTarget], header: Header
    ) -> None:
        self._markers.publish(markers_to_msg(gazes, attentions, targets, header))
