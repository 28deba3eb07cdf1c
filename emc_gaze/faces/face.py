"""One face in one frame: all that later stages, profiles and sessions know of the image."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.geometry.camera import Intrinsics
from emc_gaze.geometry.head import HeadPose, fit_head
from emc_gaze.geometry.mesh import EYE_CORNERS

# Of the distance between the outer eye corners: about 40 mm around each eye, room for larger crops than today's.
_EYE_MARGIN = 0.45


@dataclass(frozen=True, eq=False)
class EyeRegion:
    """Both eyes with their brows, at the camera's resolution."""

    rgb: Array  # (height, width, 3) uint8
    left_px: int
    top_px: int


@dataclass(frozen=True, eq=False, kw_only=True)
class Face:
    landmarks_px: Array  # (478, 3) float32: x, y from the image's top-left corner; z away from the camera, to scale
    intrinsics: Intrinsics
    backend: str
    eye_region: EyeRegion | None = None
    face_id: int = 0
    stamp_s: float = 0.0
    blinking: bool = False

    @cached_property
    def head(self) -> HeadPose:
        return fit_head(self.landmarks_px, self.intrinsics)

    @property
    def eye_span_px(self) -> float:
        return eye_span_px(self.landmarks_px)


def eye_span_px(landmarks_px: Array) -> float:
    """The distance between the outer eye corners, depth included, so that turning the head leaves it alone."""
    left, right = landmarks_px[EYE_CORNERS[:, 0]]
    return float(np.linalg.norm(right - left))


def cut_eye_region(rgb: Array, landmarks_px: Array) -> EyeRegion | None:
    """A copy of the eyes' surroundings, or None when they are outside the image."""
    eyes_px = landmarks_px[EYE_CORNERS, :2].mean(axis=1)
    margin_px = _EYE_MARGIN * eye_span_px(landmarks_px)
    left, top = np.maximum(eyes_px.min(axis=0) - margin_px, 0).astype(int).tolist()
    right, bottom = np.maximum(eyes_px.max(axis=0) + margin_px + 1, 0).astype(int).tolist()
    pixels = rgb[top:bottom, left:right]
    return EyeRegion(pixels.copy(), left, top) if pixels.size else None
