"""Images and camera intrinsics."""

from collections.abc import Callable
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from emc_gaze.arrays import Array
from emc_gaze.errors import SettingsError
from emc_gaze.geometry.camera import Intrinsics
from emc_gaze.images import decode_compressed, decode_raw
from emc_gaze_ros.messages.common import sequence

COMPRESSED = "/compressed"


def image_to_msg(rgb: Array, header: Header) -> Image:
    height_px, width_px = rgb.shape[:2]
    return Image(
        header=header, height=height_px, width=width_px, encoding="rgb8", step=3 * width_px, data=sequence(rgb, "B")
    )


def image_from_msg(message: Image) -> Array:
    return decode_raw(
        message.data,
        encoding=message.encoding,
        width_px=message.width,
        height_px=message.height,
        step_bytes=message.step,
        big_endian=bool(message.is_bigendian),
    )


def image_from_compressed_msg(message: CompressedImage) -> Array:
    return decode_compressed(message.data)


def driver_format(topic: str, *, reliable: bool) -> tuple[Any, Callable[[Any], Array], QoSProfile]:
    """The message type, decoder and QoS with which to read a driver's image topic."""
    qos = QoSProfile(depth=1, reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT)
    if topic.endswith(COMPRESSED):
        return CompressedImage, image_from_compressed_msg, qos
    return Image, image_from_msg, qos


def intrinsics_from_camera_info(message: CameraInfo, *, rectified: bool) -> Intrinsics | None:
    """None for an uncalibrated camera, whose matrices are zero."""
    if message.k[0] == 0:
        return None
    if rectified:
        return Intrinsics.from_matrix(message.width, message.height, message.p.reshape(3, 4)[:, :3])
    if any(message.d) and message.distortion_model not in ("plumb_bob", "rational_polynomial"):
        raise SettingsError(
            f"The distortion model {message.distortion_model!r} is not supported. Use the rectified image topic."
        )
    return Intrinsics.from_matrix(message.width, message.height, message.k, message.d)
