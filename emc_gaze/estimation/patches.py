"""Grey eye patches at a fixed scale, upright in the view frame. Training and runtime both cut them here."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.faces.backend import warp
from emc_gaze.faces.face import EyeRegion, Face
from emc_gaze.geometry.mesh import EYE_CENTERS, PUPILS

_MAX_OVERSAMPLING = 6
_ABOVE_CORNERS_M = 0.001  # the opening lies mostly above the line between the corners


@dataclass(frozen=True, kw_only=True)
class PatchLayout:
    anchor: str  # "corners" or "pupil"
    width_px: int
    height_px: int
    m_per_px: float


def cut_patches(face: Face, region: EyeRegion, layout: PatchLayout) -> Array:
    """Both eyes (2, height, width) as uint8, the image-left one first."""
    head, camera = face.head, face.intrinsics
    across, down = head.optical_from_view.T[:2] * layout.m_per_px
    center_px, *steps_px = camera.project(head.origin_m + np.array([np.zeros(3), across, down]))
    image_from_patch = (steps_px - center_px).T
    size_px = np.array([layout.width_px, layout.height_px])
    anchor_in_patch = size_px / 2 + (0, _ABOVE_CORNERS_M / layout.m_per_px if layout.anchor == "corners" else 0)
    anchors_px = face.landmarks_px[PUPILS] if layout.anchor == "pupil" else EYE_CENTERS @ face.landmarks_px
    corners_px = anchors_px[:, :2] - image_from_patch @ anchor_in_patch
    # Sampling a large face straight onto a small patch would alias.
    factor = min(max(round(math.hypot(*image_from_patch[:, 0]) + 0.2), 1), _MAX_OVERSAMPLING)
    grey = cv2.cvtColor(region.rgb, cv2.COLOR_RGB2GRAY)
    patches = []
    for corner_px in corners_px - (region.left_px, region.top_px):
        large = warp(grey, np.column_stack([image_from_patch / factor, corner_px]), tuple(size_px * factor))
        patches.append(cv2.resize(large, tuple(size_px), interpolation=cv2.INTER_AREA))
    return np.stack(patches)
