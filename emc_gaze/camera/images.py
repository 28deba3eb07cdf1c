"""Checks images, and decodes those that ROS drivers publish and bags hold into RGB, without ROS."""

import io
from array import array
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile

from emc_gaze.camera.bit_depth import BitDepth
from emc_gaze.errors import ImageError

MIN_SIDE_PX = 32
MAX_SIDE_PX = 8192
MAX_PIXELS = 4096 * 4096

Buffer = bytes | bytearray | memoryview | array | NDArray[np.uint8]  # type: ignore[type-arg]


class _Layout(NamedTuple):
    channels: int
    to_rgb: int | None
    sample_bytes: int = 1
    subsampled: bool = False  # Pairs of pixels share their colour.
    chroma_plane: bool = False  # Half as many rows of colour follow the rows of brightness.


# OpenCV names a Bayer pattern by its second row, ROS by its first.
_BAYER = {
    "rggb": cv2.COLOR_BayerBG2RGB,
    "bggr": cv2.COLOR_BayerRG2RGB,
    "gbrg": cv2.COLOR_BayerGR2RGB,
    "grbg": cv2.COLOR_BayerGB2RGB,
}
_BY_DEPTH = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    **{f"bayer_{pattern}": (1, code) for pattern, code in _BAYER.items()},
}
_LAYOUTS = {
    **{f"{name}{8 * size}": _Layout(*layout, size) for name, layout in _BY_DEPTH.items() for size in (1, 2)},
    **dict.fromkeys(("yuv422", "uyvy"), _Layout(2, cv2.COLOR_YUV2RGB_UYVY, subsampled=True)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), _Layout(2, cv2.COLOR_YUV2RGB_YUY2, subsampled=True)),
    "nv12": _Layout(1, cv2.COLOR_YUV2RGB_NV12, subsampled=True, chroma_plane=True),
    "nv21": _Layout(1, cv2.COLOR_YUV2RGB_NV21, subsampled=True, chroma_plane=True),
    "8UC1": _Layout(1, cv2.COLOR_GRAY2RGB),
    "8UC3": _Layout(3, cv2.COLOR_BGR2RGB),
}
_HEADER_READERS = {b"\x89PNG": PngImageFile, b"\xff\xd8": JpegImageFile}
_DAMAGED = "The compressed image is cut short or damaged. Check the camera's cable and the network."


def checked_rgb(rgb: object) -> NDArray[np.uint8]:
    """An image that the tracker can use, as a contiguous array."""
    if not isinstance(rgb, np.ndarray):
        raise ImageError(f"An image must be a NumPy array, not {type(rgb).__name__}.")
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3:
        raise ImageError(f"An image must be RGB, uint8 of shape (height, width, 3), not {rgb.dtype} {rgb.shape}.")
    check_size(rgb.shape[1], rgb.shape[0])
    return np.ascontiguousarray(rgb)


def decode_raw(
    data: Buffer,
    *,
    encoding: str,
    width_px: int,
    height_px: int,
    step_bytes: int,
    big_endian: bool = False,
    depth: BitDepth | None = None,
) -> NDArray[np.uint8]:
    """The fields of a sensor_msgs/Image as (height, width, 3) RGB. Unpadded rgb8 shares the memory of `data`.

    The frames of a stream share one `depth`.
    """
    layout = _LAYOUTS.get(encoding)
    if layout is None:
        raise ImageError(f"Unknown image encoding {encoding!r}. Set the driver to one of: {', '.join(_LAYOUTS)}.")
    check_size(width_px, height_px)
    if (layout.subsampled and width_px % 2) or (layout.chroma_plane and height_px % 2):
        raise ImageError(f"A {encoding} image cannot be {width_px}x{height_px}. Set the driver to an even size.")

    rows = height_px * 3 // 2 if layout.chroma_plane else height_px
    row_bytes = width_px * layout.channels * layout.sample_bytes
    flat = np.frombuffer(data, np.uint8)
    if step_bytes < row_bytes or flat.size < rows * step_bytes:
        raise ImageError(
            f"The image is cut short: {width_px}x{height_px} {encoding} needs {rows} rows of {row_bytes} bytes or "
            f"more, but there are {flat.size} bytes in rows of {step_bytes}. Check the driver's encoding."
        )
    samples = np.ascontiguousarray(flat[: rows * step_bytes].reshape(rows, step_bytes)[:, :row_bytes])
    if layout.sample_bytes == 2:
        wide = samples.view(">u2" if big_endian else "<u2").astype(np.uint16, copy=False)
        samples = (depth or BitDepth()).to_8_bits(wide.reshape(rows, width_px, layout.channels))
    pixels = samples.reshape(rows, width_px, layout.channels)
    return pixels if layout.to_rgb is None else np.asarray(cv2.cvtColor(pixels, layout.to_rgb), np.uint8)


def decode_compressed(data: Buffer, depth: BitDepth | None = None) -> NDArray[np.uint8]:
    """A JPEG or PNG file's bytes as (height, width, 3) RGB. The frames of a stream share one `depth`."""
    flat = np.frombuffer(data, np.uint8)
    check_size(*_declared_size_px(flat.tobytes()))  # first, as a small file can unpack to gigabytes
    # CameraInfo describes the pixels as they are stored, so an EXIF rotation must not turn them.
    bgr = cv2.imdecode(flat, cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION)
    if bgr is None:
        raise ImageError(_DAMAGED)
    if bgr.dtype == np.uint16:
        bgr = (depth or BitDepth()).to_8_bits(bgr)
    return np.asarray(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), np.uint8)


def _declared_size_px(content: bytes) -> tuple[int, int]:
    if not content:
        raise ImageError("The compressed image is empty. Check the driver.")
    # Not `Image.open`, which refuses a huge image with a warning and an error of its own.
    reader = next((reader for start, reader in _HEADER_READERS.items() if content.startswith(start)), None)
    if reader is None:
        raise ImageError("The compressed image is neither JPEG nor PNG. Set the driver to one of these.")
    try:
        with reader(io.BytesIO(content)) as image:
            image.verify()  # OpenCV would fill as much memory as a damaged PNG chunk claims to need.
            return image.size
    except (OSError, SyntaxError, ValueError, IndexError) as error:
        raise ImageError(_DAMAGED) from error


def check_size(width_px: int, height_px: int) -> None:
    if min(width_px, height_px) < MIN_SIDE_PX:
        raise ImageError(f"A {width_px}x{height_px} image is too small to show eyes. Set the camera to 640x480.")
    if width_px * height_px > MAX_PIXELS or max(width_px, height_px) > MAX_SIDE_PX:
        raise ImageError(
            f"A {width_px}x{height_px} image is too large: the limits are {MAX_PIXELS:,} pixels, and {MAX_SIDE_PX} a "
            "side. Lower the camera's size, or shrink the image."
        )
