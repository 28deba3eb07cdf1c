"""One face in one frame: all that later stages, profiles and sessions know of the image."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.faces import likeness
from emc_gaze.geometry.camera import Intrinsics, Mounting
from emc_gaze.geometry.eye_marks import EyeMarks
from emc_gaze.geometry.head import HeadPose, fit_head

# Of the distance between the outer eye corners: about 40 mm around each eye, room for larger crops than today's.
_EYE_MARGIN = 0.45
MIN_EYE_SPAN_PX = 22.0  # an iris is then three pixels wide
_MAX_COMPARED_TURN_RAD = math.radians(40)


@dataclass(frozen=True, eq=False)
class EyeRegion:
    """Both eyes with their brows, at the camera's resolution."""

    rgb: Array  # (height, width, 3) uint8
    left_px: int
    top_px: int


@dataclass(frozen=True, eq=False)
class NetworkView:
    """What a face network has of a face: its crop, or in a calibration's sample only the angles read from that."""

    fingerprint: str  # of the crop's layout, or of the network that read the angles
    crop: Array | None = None  # (size, size, 3) uint8
    angles_rad: Array | None = None  # (2,) yaw and pitch in the view frame


@dataclass(frozen=True, eq=False, kw_only=True)
class Face:
    landmarks_px: Array  # (478, 3) float32: x, y from the image's top-left corner; z away from the camera, to scale
    intrinsics: Intrinsics
    backend: str
    mounting: Mounting | None = None  # None where a file or a bag does not say
    eye_region: EyeRegion | None = None
    network: NetworkView | None = None
    face_id: int = 0
    stamp_s: float = 0.0
    blinking: bool = False
    carried: bool = False  # whether optical flow moved the last mesh here, so that it says nothing new of the eyes

    @cached_property
    def head(self) -> HeadPose:
        return fit_head(self.landmarks_px, self.intrinsics)

    @cached_property
    def eye_marks(self) -> EyeMarks:
        return EyeMarks.of(self.landmarks_px)

    @property
    def eye_span_px(self) -> float:
        return self.eye_marks.span_px

    @cached_property
    def signature(self) -> Array | None:
        """For `likeness`. None without eye pixels, and for a face that is tiny or half out of the picture."""
        if self.eye_region is None or self.eye_span_px < MIN_EYE_SPAN_PX:
            return None
        weights = likeness.shipped_weights()
        flat = self.flattened(weights.grid_from_landmarks)
        return None if flat is None else weights.signature(flat, self.head)

    @property
    def is_comparable(self) -> bool:
        """Whether the face shows enough to be compared with one from another day."""
        frontal = self.head.view_from_head[2, 2] > math.cos(_MAX_COMPARED_TURN_RAD)
        return bool(frontal) and self.eye_span_px >= MIN_EYE_SPAN_PX

    def flattened(self, grid_from_landmarks: Array) -> Array | None:
        if (region := self.eye_region) is None:
            return None
        in_region_px = self.landmarks_px[:, :2] - np.array([region.left_px, region.top_px], np.float32)
        return likeness.flattened(region.rgb, in_region_px, grid_from_landmarks)

    def annotated(self, **fields: object) -> "Face":
        """As `replace`, for fields that do not bear on the head or the signature, which are not computed again."""
        face = object.__new__(Face)
        vars(face).update(vars(self), **fields)
        return face


def cut_eye_region(rgb: Array, landmarks_px: Array) -> EyeRegion | None:
    """A copy of the eyes' surroundings, or None when they are outside the image."""
    marks = EyeMarks.of(landmarks_px)
    xs, ys, _ = zip(*marks.centers_px, strict=True)
    margin_px = _EYE_MARGIN * marks.span_px
    left, top = max(int(min(xs) - margin_px), 0), max(int(min(ys) - margin_px), 0)
    right, bottom = max(int(max(xs) + margin_px + 1), 0), max(int(max(ys) + margin_px + 1), 0)
    pixels = rgb[top:bottom, left:right]
    return EyeRegion(pixels.copy(), left, top) if pixels.size else None
