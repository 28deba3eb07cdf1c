"""Images."""

from collections.abc import Callable
from functools import partial
from typing import Any

from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from emc_gaze.arrays import Array
from emc_gaze.camera.bit_depth import BitDepth
from emc_gaze.messages.decode import COMPRESSED, image_from_compressed_msg, image_from_msg
from emc_gaze.messages.encode import image_fields
from emc_gaze_ros.messages.common import message_of


def image_to_msg(rgb: Array, header: Header) -> Image:
    return message_of(Image, image_fields(rgb), header=header)


def driver_format(topic: str) -> tuple[Any, Callable[[Any], Array]]:
    """The message type and decoder with which to read a driver's image topic."""
    if topic.endswith(COMPRESSED):
        return CompressedImage, partial(image_from_compressed_msg, depth=BitDepth())
    return Image, partial(image_from_msg, depth=BitDepth())
