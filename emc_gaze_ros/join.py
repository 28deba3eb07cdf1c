"""Brings together what several topics say of one image."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

from std_msgs.msg import Header

from emc_gaze.camera.mounting import upright_image
from emc_gaze_ros.driver import DriverImages
from emc_gaze_ros.links import IMAGE, Link
from emc_gaze_ros.stage import StageNode

_MAX_WAITING = 12


class Join:
    """Calls back with a value of each link, in their order, and then the header of the first.

    `IMAGE` stands for the upright picture, the camera node's or a driver's. A frame with a part missing is dropped.
    """

    def __init__(
        self, node: StageNode, links: list[Link[Any]], callback: Callable[..., None], until: ExitStack | None = None
    ) -> None:
        self._node, self._links, self._callback = node, links, callback
        self._waiting: dict[tuple[int, int], dict[str, tuple[Any, Header]]] = {}
        self._decode: Callable[[Any], Any] = lambda rgb: rgb
        for link in links:
            if link is IMAGE and node.options.image_topic:
                driver = DriverImages(node, lambda image: self._add(IMAGE.topic, image, image.header), until)
                self._decode = driver.decode
            else:
                node.listen(link, partial(self._add, link.topic), until)

    def _add(self, topic: str, value: Any, header: Header) -> None:
        stamp = header.stamp.sec, header.stamp.nanosec
        parts = self._waiting.setdefault(stamp, {})
        parts[topic] = value, header
        if len(parts) < len(self._links):
            if len(self._waiting) > _MAX_WAITING:
                del self._waiting[next(iter(self._waiting))]
            return
        del self._waiting[stamp]
        values = {topic: value for topic, (value, _) in parts.items()}
        if IMAGE.topic in values:
            values[IMAGE.topic] = upright_image(self._decode(values[IMAGE.topic]), self._node.settings)
        self._callback(*(values[link.topic] for link in self._links), parts[self._links[0].topic][1])
