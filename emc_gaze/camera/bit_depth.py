"""Scales 16-bit images to 8 bits. Sensors of 10 or 12 bits often fill only the low ones, and no message says so."""

from collections import deque

import cv2
import numpy as np
from numpy.typing import NDArray

from emc_gaze.arrays import Array

_HISTORY_FRAMES = 300
_BLACK_UNUSED_BITS = 4  # with this many top bits unused, a frame would have only 16 grey levels
_BAYER_CELL = np.ones((2, 2), np.uint8)
_LEAST_PATCH = np.ones((7, 7), np.uint8)


class BitDepth:
    """The bits that one stream uses: the most that a recent frame needed, so that its brightness holds still."""

    def __init__(self) -> None:
        self._needed_bits: deque[int] = deque(maxlen=_HISTORY_FRAMES)

    def to_8_bits(self, pixels: Array) -> NDArray[np.uint8]:
        """Takes the stream's next frame, uint16 of shape (height, width, channels)."""
        needed_bits = max(8, _brightest_patch(pixels).bit_length())
        # One corrupt frame, or a flash, must not leave the next ones black.
        if max(self._needed_bits, default=0) - needed_bits >= _BLACK_UNUSED_BITS:
            self._needed_bits.clear()
        self._needed_bits.append(needed_bits)
        return (pixels >> (max(self._needed_bits) - 8)).clip(max=255).astype(np.uint8)


def _brightest_patch(pixels: Array) -> int:
    """The highest value that a whole patch reaches, which leaves out hot pixels, rows and columns, and alpha."""
    # Dilating first gives each pixel of a Bayer pattern its cell's brightest colour.
    return int(np.atleast_3d(cv2.erode(cv2.dilate(pixels, _BAYER_CELL), _LEAST_PATCH))[..., :3].max())
