"""One face in one frame: all that later stages, profiles and sessions know of the image."""

import math
from dataclasses import dataclass
from functools import cached_property

from emc_gaze.arrays import Array
from emc_gaze.geometry.camera import Intrinsics
from emc_gaze.geometry.head import HeadPose, fit_head
from emc_gaze.geometry.mesh import EYE_CENTERS, EYE_CORNERS

# Of the distance between the outer eye corners: about 40 mm around each eye, room for larger crops than today's.
_EYE_MARGIN = 0.45
_OUTER_LEFT, _OUTER_RIGHT = EYE_CORNERS[:, 0].tolist()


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
    carried: bool = False  # whether optical flow moved the last mesh here, so that it says nothing new of the eyes

    @cached_property
    def head(self) -> HeadPose:
        return fit_head(self.landmarks_px, self.intrinsics)

    @property
    def eye_span_px(self) -> float:
        return eye_span_px(self.landmarks_px)


def eye_span_px(landmarks_px: Array) -> float:
    """The distance between the outer eye corners, depth included, so that turning the head leaves it alone."""
    return math.dist(landmarks_px[_OUTER_LEFT].tolist(), landmarks_px[_OUTER_RIGHT].tolist())


def cut_eye_region(rgb: Array, landmarks_px: Array) -> EyeRegion | None:
    """A copy of the eyes' surroundings, or None when they are outside the image."""
    xs, ys, _ = (EYE_CENTERS @ landmarks_px).T.tolist()
    margin_px = _EYE_MARGIN * eye_span_px(landmarks_px)
    left, top = (max(int(min(values) - margin_px), 0) for values in (xs, ys))
    right, bottom = (max(int(max(values) + margin_px + 1), 0) for values in (xs, ys))
    pixels = rgb[top:bottom, left:right]
    return EyeRegion(pixels.copy(), left, top) if pixels.size else None
