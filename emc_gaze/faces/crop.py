"""The whole face as a face network sees it: from a virtual camera, aimed between the eyes and level with them."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.errors import SettingsError
from emc_gaze.faces.face import Face

_SIZES_PX = (16, 1024)
_WIDTHS_M = (0.05, 0.5)
_MAX_OVERSAMPLING = 4
_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)


@dataclass(frozen=True, kw_only=True)
class CropLayout:
    size_px: int = 224
    width_m: float = 0.2  # what the square's side spans at the eyes; 0.2 is a face from brow to chin, with a margin
    eyes_from_top: float = 0.4  # in sides of the square

    def __post_init__(self) -> None:
        if not isinstance(self.size_px, int) or not _SIZES_PX[0] <= self.size_px <= _SIZES_PX[1]:
            raise SettingsError(f"size_px must be a whole number from {_SIZES_PX[0]} to {_SIZES_PX[1]}.")
        if not _WIDTHS_M[0] <= self.width_m <= _WIDTHS_M[1] or not 0 < self.eyes_from_top < 1:
            raise SettingsError(f"width_m must be {_WIDTHS_M[0]} to {_WIDTHS_M[1]}, and eyes_from_top between 0 and 1.")

    @property
    def fingerprint(self) -> str:
        return f"{self.size_px}/{self.width_m:g}/{self.eyes_from_top:g}"


def cut_face(rgb: Array, face: Face, layout: CropLayout) -> Array:
    """RGB (size, size, 3) as uint8. What lies outside the image is black."""
    head, size_px = face.head, layout.size_px
    offsets_m = (_CORNERS - (0.5, layout.eyes_from_top)) * layout.width_m
    corners_px = face.intrinsics.project(head.origin_m + offsets_m @ head.optical_from_view[:, :2].T)
    # Sampling a large face straight onto a small crop would alias.
    factor = min(max(round(math.dist(corners_px[0], corners_px[1]) / size_px), 1), _MAX_OVERSAMPLING)
    large_px = size_px * factor
    # OpenCV counts from a pixel's centre, and we from its corner.
    crop_from_image = cv2.getPerspectiveTransform(corners_px.astype(np.float32) - 0.5, _CORNERS * large_px - 0.5)
    large = cv2.warpPerspective(rgb, crop_from_image, (large_px, large_px))
    return np.asarray(cv2.resize(large, (size_px, size_px), interpolation=cv2.INTER_AREA))
