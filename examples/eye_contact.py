"""Greet whoever makes eye contact, and say so when they look away."""

from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node
from std_msgs.msg import String

from emc_gaze_msgs.msg import AttentionEvent


class Greeter(Node):
    def __init__(self) -> None:
        super().__init__("greeter")
        self._speech = self.create_publisher(String, "say", 10)
        self.create_subscription(AttentionEvent, "/emc_gaze/attention/events", self._on_event, 100)

    def _on_event(self, event: AttentionEvent) -> None:
        if event.target == "camera":
            text = f"Goodbye. That was {event.duration_s:.1f} seconds." if event.ended else "Hello!"
            self.get_logger().info(f"To face {event.face_id}: {text}")
            self._speech.publish(String(data=text))


rclpy.init()
with suppress(KeyboardInterrupt, ExternalShutdownException):
    rclpy.spin(Greeter())
