"""`python -m tools.bench.driver`: the share of a stock driver's 1280x720 frames that get a gaze, by default settings.

The publisher has none of our Fast DDS profile. Run it with tools/isolated.sh.
"""

import itertools
import signal
import subprocess
import time
from pathlib import Path

import cv2
import rclpy
from ament_index_python import get_package_prefix
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from emc_gaze.camera.sources import VideoSource
from emc_gaze.paths import DEMO_CLIP
from emc_gaze_msgs.msg import Gaze
from emc_gaze_ros.graph import PACKAGE
from emc_gaze_ros.messages.images import image_to_msg

_RATE_HZ = 30
_WARM_UP, _COUNTED = 90, 600
_PATIENCE = 60 * _RATE_HZ
_DRIVERS = {
    "reliable, depth 100, as usb_cam": QoSProfile(depth=100),
    "reliable, depth 1": QoSProfile(depth=1),
    "best effort": QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT),
}


def share_with_gaze(node: Node, images: list[Image], qos: QoSProfile) -> float:
    answered: set[tuple[int, int]] = set()
    subscription = node.create_subscription(
        Gaze, "/emc_gaze/gaze", lambda gaze: answered.add((gaze.header.stamp.sec, gaze.header.stamp.nanosec)), 100
    )
    publisher, started_s = node.create_publisher(Image, "/driver/image_raw", qos), time.monotonic()
    frames = enumerate(itertools.cycle([*images, *images[::-1]]), 1)

    def send() -> tuple[int, int]:
        number, image = next(frames)
        image.header.stamp = stamp = node.get_clock().now().to_msg()
        publisher.publish(image)
        while (left_s := started_s + number / _RATE_HZ - time.monotonic()) > 0:
            rclpy.spin_once(node, timeout_sec=left_s)
        return stamp.sec, stamp.nanosec

    if not any(send() and answered for _ in range(_PATIENCE)):
        raise SystemExit("No gaze came within a minute.")
    # The frames after the counted ones give those time to be answered.
    counted = [send() for _ in range(_WARM_UP + _COUNTED + _RATE_HZ)][_WARM_UP:-_RATE_HZ]
    node.destroy_publisher(publisher)
    node.destroy_subscription(subscription)
    return len(answered.intersection(counted)) / len(counted)


def main() -> None:
    frames = itertools.islice(VideoSource(DEMO_CLIP), 30)
    images = [image_to_msg(cv2.resize(frame.rgb[60:420], (1280, 720)), Header()) for frame in frames]
    program = Path(get_package_prefix(PACKAGE), "lib", PACKAGE, "tracker")
    tracker = subprocess.Popen([program, "--ros-args", "-p", "image_topic:=/driver/image_raw"])
    try:
        rclpy.init()
        node = rclpy.create_node("driver")
        for name, qos in _DRIVERS.items():
            print(f"{name}: {share_with_gaze(node, images, qos):.1%} of {_COUNTED} frames", flush=True)
    finally:
        tracker.send_signal(signal.SIGINT)
        tracker.wait()


if __name__ == "__main__":
    main()
