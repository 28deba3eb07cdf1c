"""The frames that speed is measured on."""

import itertools
from pathlib import Path

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.camera.sources import VideoSource

WARM_UP_FRAMES = 30
TIMED_FRAMES = 300
RATE_HZ = 30
SIZE_PX = (640, 480)


def back_and_forth(path: Path) -> Array:
    """The warm-up and the timed frames of a clip, padded to 640x480."""
    count = WARM_UP_FRAMES + TIMED_FRAMES
    frames = [padded(frame.rgb, SIZE_PX) for frame in itertools.islice(VideoSource(str(path)), count)]
    return np.array(list(itertools.islice(itertools.cycle(frames + frames[-2:0:-1]), count)))


def padded(rgb: Array, size_px: tuple[int, int]) -> Array:
    """The image scaled to fit, in the middle of a black one."""
    scale = min(size_px[0] / rgb.shape[1], size_px[1] / rgb.shape[0])
    fitted = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)
    canvas = np.zeros((size_px[1], size_px[0], 3), np.uint8)
    top, left = (np.subtract(canvas.shape, fitted.shape)[:2] // 2).tolist()
    canvas[top : top + fitted.shape[0], left : left + fitted.shape[1]] = fitted
    return canvas
