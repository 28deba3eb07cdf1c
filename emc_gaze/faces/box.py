"""A face's place in an image, and how to cut it out."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.geometry.mesh import EYE_CORNERS

_MARGIN = 1.5  # the mesh networks were trained on faces that fill two thirds of their input


@dataclass(frozen=True, eq=False)
class Box:
    """A turned square of the image around a face."""

    center_px: Array
    side_px: float
    roll_rad: float
    confidence: float = 1.0  # the detector's, from 0.5 to 1

    @classmethod
    def around(cls, center_px: Array, face_side_px: float, eye_line_px: Array, confidence: float = 1.0) -> "Box":
        return cls(center_px, face_side_px * _MARGIN, math.atan2(eye_line_px[1], eye_line_px[0]), confidence)

    @classmethod
    def of_landmarks(cls, landmarks_px: Array) -> "Box":
        points_px = np.ascontiguousarray(landmarks_px.T)
        (left, top, _), (right, bottom, _) = points_px.min(axis=1).tolist(), points_px.max(axis=1).tolist()
        eye_line_px = landmarks_px[EYE_CORNERS[1, 0]] - landmarks_px[EYE_CORNERS[0, 0]]
        return cls.around(
            np.array([(left + right) / 2, (top + bottom) / 2]), max(right - left, bottom - top), eye_line_px
        )

    @classmethod
    def of_image(cls, rgb: Array) -> "Box":
        return cls(np.divide(rgb.shape[1::-1], 2), max(rgb.shape[:2]), 0)

    def offset(self, other: "Box") -> float:
        """The distance between two centres, in sides of the larger box."""
        return math.dist(self.center_px.tolist(), other.center_px.tolist()) / max(self.side_px, other.side_px)

    def cut(self, rgb: Array, size_px: int, border: int = cv2.BORDER_REPLICATE) -> tuple[Array, Array]:
        """The box as an upright image, and the affine map (2, 3) from that image's points back to `rgb`'s."""
        cos, sin = math.cos(self.roll_rad), math.sin(self.roll_rad)
        linear = np.array([[cos, -sin], [sin, cos]]) * (self.side_px / size_px)
        image_from_crop = np.column_stack([linear, self.center_px - linear.sum(axis=1) * (size_px / 2)])
        return warp(rgb, image_from_crop.tolist(), (size_px, size_px), border), image_from_crop


def warp(
    image: Array, image_from_crop: list[list[float]], size_px: tuple[int, int], border: int = cv2.BORDER_REPLICATE
) -> Array:
    """Resample through an affine map (2, 3) whose (0, 0) is a pixel's corner, where OpenCV's is a pixel's centre."""
    centred = np.array([[a, b, shift + (a + b - 1) / 2] for a, b, shift in image_from_crop])
    return cv2.warpAffine(image, centred, size_px, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=border)
