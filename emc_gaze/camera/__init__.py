"""Where frames come from: sources, image decoding, and the camera's mounting.

`VideoSource` is in `sources`, so that only its users load a video decoder.
"""

from emc_gaze.camera.images import checked_rgb, decode_compressed, decode_raw
from emc_gaze.camera.mounting import upright_image, upright_intrinsics

__all__ = ["checked_rgb", "decode_compressed", "decode_raw", "upright_image", "upright_intrinsics"]
