"""The player node: a bag's frames and calibrations, with its time on /clock."""

import signal
import time
from contextlib import closing
from pkgutil import resolve_name

from rclpy.publisher import Publisher
from rclpy.qos import DurabilityPolicy, QoSProfile
from rosgraph_msgs.msg import Clock

from emc_gaze.bags.reader import Bag, Role
from emc_gaze.errors import SettingsError
from emc_gaze.messages.decode import camera_info_beside
from emc_gaze_ros.links import GAZES, Handover
from emc_gaze_ros.playing import Playing, played_image_topic
from emc_gaze_ros.stage import StageNode

_PATIENCE_S = 10.0
_DEPTH = 64
_LATCHED = QoSProfile(depth=_DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# The attention targets are left to the graph, which publishes its own.
_QOS: dict[Role, QoSProfile | int] = {
    Role.FACES: 2,
    Role.IMAGES: 1,
    Role.MEMORY: QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL),
    Role.TF_STATIC: _LATCHED,
} | dict.fromkeys((Role.CAMERA_INFO, Role.EVENTS, Role.TRIAL, Role.TRUTH, Role.TF), _DEPTH)


class PlayerNode(StageNode):
    def __init__(self, name: str, handover: Handover) -> None:
        super().__init__(name, handover)
        self._clock_out = self.create_publisher(Clock, "/clock", 1)

    def configure(self) -> None:
        if not self.options.bag:
            raise SettingsError("Name the bag to play: bag:=FOLDER.")
        with closing(Bag(self.options.bag, self.options.bag_topic)) as bag:
            self.get_logger().info(f"Playing {bag.frame_count} frames of {bag.frames_topic} from {bag.path}")

    def activate(self) -> None:
        self._bag = bag = self.while_active.enter_context(closing(Bag(self.options.bag, self.options.bag_topic)))
        publishers = {role: self._publisher(role) for role in bag.topics if role in _QOS}
        playing = Playing(
            bag, self.options, publishers, self._clock_out, on_waiting=self._on_waiting, on_end=self._on_end
        )
        self.subscribe(GAZES.message_type, GAZES.topic, lambda sent: playing.hear(sent.header), GAZES.depth)
        self._warn_at_s, self._stopping = time.monotonic() + _PATIENCE_S, False
        playing.start()
        self.while_active.callback(playing.close)
        self.while_active.callback(setattr, self, "_stopping", True)

    def _publisher(self, role: Role) -> Publisher:
        images = played_image_topic(self._bag)
        topic = {Role.IMAGES: images, Role.CAMERA_INFO: camera_info_beside(images)}.get(role, role.topic)
        kind = self._bag.frames_kind if role is Role.IMAGES else role.kind
        publisher = self.create_publisher(resolve_name(kind.replace("/msg/", ".msg:")), topic, _QOS[role])
        self.while_active.callback(self.destroy_publisher, publisher)
        return publisher

    def _on_waiting(self) -> None:
        if time.monotonic() > self._warn_at_s:
            self._warn_at_s += _PATIENCE_S
            images = played_image_topic(self._bag)
            wanted = f"image_topic:={images}" if images else "no landmarks node"
            self.get_logger().warning(
                f"Waiting for a tracker in {self.get_namespace()} with use_sim_time:=true and {wanted}."
            )

    def _on_end(self, frames: int) -> None:
        if not self._stopping:
            for note in self._bag.notes:
                self.get_logger().warning(note)
            self.get_logger().info(f"The bag has ended, after {frames} frames.")
            signal.raise_signal(signal.SIGTERM)  # The process ends with its bag, as `ros2 bag play` does.
