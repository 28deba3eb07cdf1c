"""The pinhole camera, between pixels and the optical frame (x right, y down, z forward)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.errors import SettingsError

DEFAULT_FOV_DEG = 60.0
_DISTORTION_LENGTHS = (0, 4, 5, 8, 12, 14)


@dataclass(frozen=True, kw_only=True)
class Mounting:
    """How a picture was set upright, by the settings of these names."""

    mirrored: bool = False
    rotation_deg: int = 0


@dataclass(frozen=True, kw_only=True)
class Intrinsics:
    """Pixel (0, 0) is the image's top-left corner. `distortion` is in OpenCV's order."""

    width_px: int
    height_px: int
    fx_px: float
    fy_px: float
    cx_px: float
    cy_px: float
    distortion: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        sizes = (self.width_px, self.height_px, self.fx_px, self.fy_px)
        if not all(abs(value) < 1e6 for value in (*sizes, self.cx_px, self.cy_px, *self.distortion)) or min(sizes) <= 0:
            raise SettingsError(f"Intrinsics must be under a million, with a positive size and focal length: {self}.")
        if len(self.distortion) not in _DISTORTION_LENGTHS:
            raise SettingsError(f"Distortion takes 4, 5, 8, 12 or 14 coefficients, not {len(self.distortion)}.")
        # NumPy's numbers would work here, and then fail in a profile's JSON or in a message.
        for name in ("width_px", "height_px"):
            object.__setattr__(self, name, math.ceil(getattr(self, name)))
        for name in ("fx_px", "fy_px", "cx_px", "cy_px"):
            object.__setattr__(self, name, float(getattr(self, name)))
        object.__setattr__(self, "distortion", tuple(map(float, self.distortion)))

    @classmethod
    def from_fov(cls, width_px: int, height_px: int, fov_deg: float = DEFAULT_FOV_DEG) -> "Intrinsics":
        """An ideal camera that sees `fov_deg` along the image's longer side."""
        focal_px = max(width_px, height_px) / 2 / math.tan(math.radians(fov_deg) / 2)
        return cls(
            width_px=width_px,
            height_px=height_px,
            fx_px=focal_px,
            fy_px=focal_px,
            cx_px=width_px / 2,
            cy_px=height_px / 2,
        )

    @classmethod
    def from_matrix(
        cls, width_px: int, height_px: int, matrix: Array | Sequence[float], distortion: Array | Sequence[float] = ()
    ) -> "Intrinsics":
        """From an OpenCV or ROS camera matrix, whose pixel (0, 0) is the centre of the first pixel."""
        if np.size(matrix) != 9:
            raise SettingsError(f"A camera matrix has 3x3 numbers, not {np.size(matrix)}.")
        k = np.reshape(matrix, (3, 3)).tolist()
        return cls(
            width_px=width_px,
            height_px=height_px,
            fx_px=k[0][0],
            fy_px=k[1][1],
            cx_px=k[0][2] + 0.5,
            cy_px=k[1][2] + 0.5,
            distortion=tuple(np.ravel(distortion).tolist()) if np.any(distortion) else (),
        )

    def resized(self, width_px: int, height_px: int) -> "Intrinsics":
        """The same camera at another resolution. Another aspect ratio is taken as a centred crop."""
        if (width_px, height_px) == (self.width_px, self.height_px):
            return self
        scale = max(width_px / self.width_px, height_px / self.height_px)
        return replace(
            self,
            width_px=width_px,
            height_px=height_px,
            fx_px=self.fx_px * scale,
            fy_px=self.fy_px * scale,
            cx_px=(self.cx_px - self.width_px / 2) * scale + width_px / 2,
            cy_px=(self.cy_px - self.height_px / 2) * scale + height_px / 2,
        )

    def rays(self, points_px: Array) -> Array:
        """Pixels (N, 2) to optical-frame rays (N, 3) with z = 1."""
        rays = np.ones((len(points_px), 3), order="F")
        rays[:, 0] = (points_px[:, 0] - self.cx_px) / self.fx_px
        rays[:, 1] = (points_px[:, 1] - self.cy_px) / self.fy_px
        if self.distortion:
            rays[:, :2] = cv2.undistortPoints(rays[:, None, :2].copy(), np.eye(3), np.array(self.distortion))[:, 0]
        return rays

    def project(self, points_m: Array) -> Array:
        """Optical-frame points (N, 3) to pixels (N, 2)."""
        plane = points_m[:, :2] / points_m[:, 2:]
        if self.distortion:
            still = np.zeros(3)
            plane = cv2.projectPoints(points_m, still, still, np.eye(3), np.array(self.distortion))[0][:, 0]
        points_px: Array = plane * (self.fx_px, self.fy_px) + (self.cx_px, self.cy_px)
        return points_px
