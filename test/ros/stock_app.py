"""Somebody's program with ROS's own settings. It prints each node that it finds, and each frame's topic.

`stock_app.py TOPIC` is a camera driver too. With `--as-user ID` it gives up root before it starts ROS.
"""

import argparse
import os
import signal
import threading

import rclpy
from rclpy.node import Node
from sensor_msgs.msg import Image

from emc_gaze_msgs.msg import Gazes

parser = argparse.ArgumentParser()
parser.add_argument("topic", nargs="?")
parser.add_argument("--as-user", type=int)
arguments = parser.parse_args()
if arguments.as_user:
    for kind in (Image, Gazes):
        kind.__class__.__import_type_support__()
    os.setgroups([])
    os.setgid(arguments.as_user)
    os.setuid(arguments.as_user)

interrupted = threading.Event()
signal.signal(signal.SIGINT, lambda *_: interrupted.set())
rclpy.init(args=["--ros-args", "--disable-external-lib-logs"], signal_handler_options=rclpy.SignalHandlerOptions.NO)
node, nodes, topics = Node("stock_app"), set(), set()
driver = arguments.topic and node.create_publisher(Image, arguments.topic, 1)


def look_around():
    if driver:
        image = Image(height=48, width=64, step=64, encoding="mono8", data=bytes(48 * 64))
        image.header.stamp = node.get_clock().now().to_msg()
        driver.publish(image)
    for name in {f"{namespace}/{name}" for name, namespace in node.get_node_names_and_namespaces()} - nodes:
        nodes.add(name)
        print("found", name, flush=True)
    for name in dict(node.get_topic_names_and_types()).keys() - topics:
        topics.add(name)
        if kind := {"image_raw": Image, "gazes": Gazes}.get(name.rpartition("/")[2]):
            node.create_subscription(kind, name, lambda _, name=name: print("read", name, flush=True), 1)


node.create_timer(0.2, look_around)
while not interrupted.is_set():
    rclpy.spin_once(node)
node.destroy_node()
rclpy.shutdown()
