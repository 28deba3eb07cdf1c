"""The hri node: faces and gaze in the topics and frames of REP-155 (ROS4HRI)."""

import time
from importlib.util import find_spec

from rclpy.exceptions import InvalidTopicNameException
from rclpy.validate_full_topic_name import validate_full_topic_name
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from emc_gaze.clock import MAX_GAP_S
from emc_gaze.errors import SettingsError
from emc_gaze.faces.face import Face
from emc_gaze.gaze import Gaze
from emc_gaze.messages.humans import face_pose, gaze_pose, hri_id
from emc_gaze_ros.join import Join
from emc_gaze_ros.links import FACES, GAZES, IMAGE, Handover, advertise
from emc_gaze_ros.messages.transforms import transform_to_msg
from emc_gaze_ros.stage import StageNode


class HriNode(StageNode):
    def __init__(self, name: str, handover: Handover) -> None:
        super().__init__(name, handover)
        self._tf = advertise(self, TFMessage, "/tf", 100)

    def configure(self) -> None:
        if find_spec("hri_msgs") is None:
            raise SettingsError(
                "The hri node needs the package hri_msgs. Install it, or build it from ros4hri/hri_msgs where your "
                "ROS has none. Or leave out hri:=true."
            )
        try:
            validate_full_topic_name(self.options.humans_namespace)
        except InvalidTopicNameException as error:
            raise SettingsError(f"humans_namespace must be a full name, such as /humans. {error}") from error

    def activate(self) -> None:
        from emc_gaze_ros.humans import FaceTopics, Gazing

        topics = FaceTopics(self, self.options.humans_namespace)
        Gazing(self, self.options.humans_namespace)
        self.listen(FACES, lambda faces, header: topics.show(faces, header, time.monotonic()))
        self.every(MAX_GAP_S / 2, lambda: topics.expire(time.monotonic()))
        self.on_demand(topics.wants_images, lambda until: Join(self, [FACES, IMAGE], topics.crop, until))
        self.on_demand(self._tf.get_subscription_count, lambda until: Join(self, [FACES, GAZES], self._place, until))

    def _place(self, faces: list[Face], gazes: list[Gaze], header: Header) -> None:
        directions, transforms = {gaze.face_id: gaze.direction for gaze in gazes}, []
        for face in faces:
            name, pose = hri_id(face.face_id), face_pose(face)
            in_face = Header(stamp=header.stamp, frame_id=f"face_{name}")
            direction = directions.get(face.face_id, face.head.direction)
            transforms.append(transform_to_msg(pose, header, in_face.frame_id))
            transforms.append(transform_to_msg(gaze_pose(pose, direction), in_face, f"gaze_{name}"))
        if transforms:
            self._tf.publish(TFMessage(transforms=transforms))
