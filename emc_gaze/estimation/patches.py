"""Grey eye patches at a fixed scale, upright in the view frame. Training and runtime both cut them here."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.faces.box import warp
from emc_gaze.faces.face import EyeRegion, Face
from emc_gaze.geometry.mesh import PUPILS

_MAX_OVERSAMPLING = 6
_ABOVE_CORNERS_M = 0.001  # the opening lies mostly above the line between the corners
_CENTRE_AND_STEPS = np.eye(3, k=-1)


@dataclass(frozen=True, kw_only=True)
class PatchLayout:
    anchor: str  # "corners" or "pupil"
    width_px: int
    height_px: int
    m_per_px: float


def cut_patches(face: Face, region: EyeRegion, layout: PatchLayout) -> Array:
    """Both eyes (2, height, width) as uint8, the image-left one first."""
    head, width_px, height_px = face.head, layout.width_px, layout.height_px
    points_m = head.origin_m + (_CENTRE_AND_STEPS * layout.m_per_px) @ head.optical_from_view.T
    (x_px, y_px), *steps_px = face.intrinsics.project(points_m).tolist()
    (across_x, across_y), (down_x, down_y) = ((x - x_px, y - y_px) for x, y in steps_px)
    left = width_px / 2
    top = height_px / 2 + (_ABOVE_CORNERS_M / layout.m_per_px if layout.anchor == "corners" else 0)
    anchors_px = face.landmarks_px[PUPILS].tolist() if layout.anchor == "pupil" else face.eye_marks.centers_px
    # Sampling a large face straight onto a small patch would alias.
    factor = min(max(round(math.hypot(across_x, across_y) + 0.2), 1), _MAX_OVERSAMPLING)
    grey = cv2.cvtColor(region.rgb, cv2.COLOR_RGB2GRAY)
    patches = []
    for anchor_x, anchor_y, _ in anchors_px:
        region_from_large = [
            [across_x / factor, down_x / factor, anchor_x - across_x * left - down_x * top - region.left_px],
            [across_y / factor, down_y / factor, anchor_y - across_y * left - down_y * top - region.top_px],
        ]
        patches.append(warp(grey, region_from_large, (width_px * factor, height_px * factor)))
    both = cv2.resize(cv2.vconcat(patches), (width_px, 2 * height_px), interpolation=cv2.INTER_AREA)
    return np.asarray(both).reshape(2, height_px, width_px)
