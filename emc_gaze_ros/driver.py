"""The images of a camera driver that is not ours."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy

from emc_gaze_ros.messages.images import driver_format
from emc_gaze_ros.qos import given_overrides
from emc_gaze_ros.stage import StageNode

_CHECK_PERIOD_S = 0.5
_BEST_EFFORT = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
# An image whose lost parts are sent again holds up the next ones, and then they all arrive at once.
_RELIABLE = QoSProfile(depth=4, reliability=ReliabilityPolicy.RELIABLE)


class DriverImages:
    """Subscribes to `image_topic` as reliably as it is published, while the node is active or until `until` is closed.

    Best-effort delivery loses many large images, and a reliable subscriber gets none from a best-effort publisher.
    """

    def __init__(self, node: StageNode, callback: Callable[[Any], None], until: ExitStack | None = None) -> None:
        self._node, self._callback, self._topic = node, callback, node.options.image_topic
        self._kind, self.decode = driver_format(self._topic)
        self._subscribed = (until or node.while_active).enter_context(ExitStack())
        self._subscribe(reliable=node.options.reliable_images or self._is_published_reliably())
        if not (node.options.reliable_images or "reliability" in given_overrides(node, self._topic, "subscription")):
            node.every(_CHECK_PERIOD_S, self._follow_publishers, until)

    def _is_published_reliably(self) -> bool:
        """False with no publisher, since a best-effort subscriber suits whichever comes."""
        publishers = self._node.get_publishers_info_by_topic(self._node.resolve_topic_name(self._topic))
        return {each.qos_profile.reliability for each in publishers} == {ReliabilityPolicy.RELIABLE}

    def _follow_publishers(self) -> None:
        if (reliable := self._is_published_reliably()) != self._reliable:
            self._subscribed.close()
            self._subscribe(reliable=reliable)

    def _subscribe(self, *, reliable: bool) -> None:
        self._reliable = reliable
        self._node.subscribe(
            self._kind, self._topic, self._callback, _RELIABLE if reliable else _BEST_EFFORT, self._subscribed
        )
