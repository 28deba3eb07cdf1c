"""Photographs, upright as a viewer shows them."""

import math
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from emc_gaze.arrays import Array
from emc_gaze.camera.images import MAX_PIXELS, MAX_SIDE_PX
from emc_gaze.errors import ImageError

# Pillow cannot read HEIC, but a folder of them should get a message and not silence.
PHOTOGRAPH_SUFFIXES = frozenset(
    {".avif", ".bmp", ".heic", ".jfif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
)
_FORMATS = ("AVIF", "BMP", "GIF", "JPEG", "PNG", "PPM", "TIFF", "WEBP")


def open_picture(path: Path) -> Image.Image:
    """Turned by its EXIF tag, with eight bits a colour, and white where it is transparent."""
    try:
        with Image.open(path, formats=_FORMATS) as stored:
            picture = ImageOps.exif_transpose(stored)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or "it is damaged, too large, or not a JPEG, PNG or the like"
        raise ImageError(f"Cannot read {path}: {cause}.") from error
    if picture.mode.startswith("I"):  # Pillow would clip 16 bits to white.
        picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture.convert("RGBA"))
    return picture.convert("RGB")


def read_photograph(path: Path) -> tuple[Array, int]:
    """RGB within the tracker's size limits, and how many times smaller than the file's picture that is."""
    picture = open_picture(path)
    shrunk = math.ceil(max(math.sqrt(picture.width * picture.height / MAX_PIXELS), max(picture.size) / MAX_SIDE_PX))
    whole = (0, 0, *(max(side // shrunk * shrunk, 1) for side in picture.size))
    return np.asarray(picture.reduce(shrunk, whole)), shrunk  # type: ignore[arg-type]
