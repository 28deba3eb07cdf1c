"""Where frames come from: sources, image decoding, and the camera's mounting."""

from emc_gaze.camera.images import checked_rgb, decode_compressed, decode_raw
from emc_gaze.camera.mounting import upright_image, upright_intrinsics
from emc_gaze.camera.sources import VideoSource

__all__ = ["VideoSource", "checked_rgb", "decode_compressed", "decode_raw", "upright_image", "upright_intrinsics"]
