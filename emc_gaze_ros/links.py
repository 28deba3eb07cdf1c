"""The topics between the nodes. Within one process a value goes by direct call and is never serialised."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeAlias, TypeVar

from rclpy.node import Node
from rclpy.publisher import Publisher, PublisherEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from emc_gaze.camera.bit_depth import BitDepth
from emc_gaze.messages.decode import (
    attention_targets_from_msg,
    faces_from_msg,
    gaze_from_msg,
    gazes_from_msg,
    image_from_msg,
)
from emc_gaze_msgs import msg
from emc_gaze_ros.messages.attention import attentions_from_msg, attentions_to_msg, targets_to_msg
from emc_gaze_ros.messages.faces import faces_to_msg
from emc_gaze_ros.messages.features import features_from_msg, features_to_msg
from emc_gaze_ros.messages.gaze import gaze_to_msg, gazes_to_msg
from emc_gaze_ros.messages.images import image_to_msg
from emc_gaze_ros.qos import overridable

T = TypeVar("T")
Listener: TypeAlias = Callable[[T, Header], None]
Handover: TypeAlias = dict[str, list[Listener[Any]]]  # The listeners to each topic that this process produces.


@dataclass(frozen=True)
class Link(Generic[T]):
    topic: str
    message_type: Any
    to_msg: Callable[[T, Header], Any]
    from_msg: Callable[[Any], T]
    depth: int = 1  # Delivery is reliable, and a slow reader loses old frames rather than lag.

    def decoder(self) -> Callable[[Any], T]:
        """`from_msg` for one subscription."""
        return self.from_msg


class _ImageLink(Link[Any]):
    def decoder(self) -> Callable[[Any], Any]:
        return partial(image_from_msg, depth=BitDepth())


IMAGE = _ImageLink("image_raw", Image, image_to_msg, image_from_msg)
FACES = Link("faces", msg.Faces, faces_to_msg, faces_from_msg, depth=2)
FEATURES = Link("features", msg.Features, features_to_msg, features_from_msg, depth=2)
RAW_GAZES = Link("gazes_raw", msg.Gazes, gazes_to_msg, gazes_from_msg, depth=2)
GAZES = Link("gazes", msg.Gazes, gazes_to_msg, gazes_from_msg, depth=2)
GAZE = Link("gaze", msg.Gaze, gaze_to_msg, gaze_from_msg, depth=16)  # One frame gives a message for each face.
ATTENTION = Link("attention", msg.Attentions, attentions_to_msg, attentions_from_msg, depth=2)
LOCATED_TARGETS = Link("attention/located", msg.AttentionTargets, targets_to_msg, attention_targets_from_msg, depth=2)

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def advertise(node: Node, message_type: Any, topic: str, qos: QoSProfile | int) -> Publisher:
    """A publisher that costs the executor nothing. Of a QoS that does not match, the subscriber is still warned."""
    events = PublisherEventCallbacks(use_default_callbacks=False)
    return node.create_publisher(
        message_type, topic, event_callbacks=events, **overridable(node, topic, "publisher", qos)
    )


class Outlet(Generic[T]):
    def __init__(self, node: Node, link: Link[T], handover: Handover) -> None:
        self._link = link
        self._publisher = advertise(node, link.message_type, link.topic, link.depth)
        self._listeners = handover.setdefault(link.topic, [])

    @property
    def wanted(self) -> bool:
        return bool(self._listeners or self._publisher.get_subscription_count())

    def send(self, value: T, header: Header) -> None:
        for listener in self._listeners:
            listener(value, header)
        if self._publisher.get_subscription_count():
            self._publisher.publish(self._link.to_msg(value, header))
