"""The few measures of the eyes that several stages read on every frame. NumPy is slow on so few, so they are floats."""

import math
from typing import NamedTuple

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.geometry.mesh import EYE_CENTERS, EYE_CORNERS, LANDMARK_COUNT, LID_GAPS

_WEIGHTS = np.vstack([np.eye(LANDMARK_COUNT, dtype=np.float32)[EYE_CORNERS.ravel()], EYE_CENTERS, LID_GAPS])
_Points = tuple[list[float], list[float]]


class EyeMarks(NamedTuple):
    """Pairs list the image-left eye first. A point is x, y and z."""

    corners_px: tuple[_Points, _Points]  # outer, inner
    centers_px: _Points
    span_px: float  # between the outer corners, depth included, so that turning the head leaves it alone
    openness: tuple[float, float]  # the gap between the lids in eye widths; negative where the mesh's lids overlap

    @classmethod
    def of(cls, landmarks_px: Array) -> "EyeMarks":
        left_outer, left_inner, right_outer, right_inner, left, right, *gaps = (_WEIGHTS @ landmarks_px).tolist()
        width_px = (math.dist(left_outer, left_inner) + math.dist(right_outer, right_inner)) / 2
        across_x, across_y = right_outer[0] - left_outer[0], right_outer[1] - left_outer[1]
        scale = 1 / (math.hypot(across_x, across_y) * width_px or math.nan)
        first, second = [(y * across_x - x * across_y) * scale for x, y, _ in gaps]
        corners_px = (left_outer, left_inner), (right_outer, right_inner)
        return cls(corners_px, (left, right), math.dist(left_outer, right_outer), (first, second))
