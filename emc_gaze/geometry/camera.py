"""The camera, pinhole or fisheye, between pixels and the optical frame (x right, y down, z forward)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.errors import SettingsError

DEFAULT_FOV_DEG = 60.0
_DISTORTION_LENGTHS = (0, 4, 5, 8, 12, 14)
_WIDEST_RAD = math.radians(89)  # A ray with z = 1 cannot reach a right angle.
_NEWTON_STEPS = 6


@dataclass(frozen=True, kw_only=True)
class Mounting:
    """How a picture was set upright, by the settings of these names."""

    mirrored: bool = False
    rotation_deg: int = 0


@dataclass(frozen=True, kw_only=True)
class Intrinsics:
    """Pixel (0, 0) is the image's top-left corner. `distortion` is in OpenCV's order.

    An `equidistant` lens is a fisheye: a point's distance from the image's centre grows with its angle from the axis,
    not with that angle's tangent. Its four coefficients are those of `cv2.fisheye`.
    """

    width_px: int
    height_px: int
    fx_px: float
    fy_px: float
    cx_px: float
    cy_px: float
    distortion: tuple[float, ...] = ()
    equidistant: bool = False

    def __post_init__(self) -> None:
        sizes = (self.width_px, self.height_px, self.fx_px, self.fy_px)
        if not all(abs(value) < 1e6 for value in (*sizes, self.cx_px, self.cy_px, *self.distortion)) or min(sizes) <= 0:
            raise SettingsError(f"Intrinsics must be under a million, with a positive size and focal length: {self}.")
        if self.equidistant and (0 < len(self.distortion) < 4 or any(self.distortion[4:])):
            raise SettingsError(f"An equidistant lens takes 4 coefficients, not {len(self.distortion)}.")
        if len(self.distortion) not in _DISTORTION_LENGTHS:
            raise SettingsError(f"Distortion takes 4, 5, 8, 12 or 14 coefficients, not {len(self.distortion)}.")
        # NumPy's numbers would work here, and then fail in a profile's JSON or in a message.
        for name in ("width_px", "height_px"):
            object.__setattr__(self, name, math.ceil(getattr(self, name)))
        for name in ("fx_px", "fy_px", "cx_px", "cy_px"):
            object.__setattr__(self, name, float(getattr(self, name)))
        object.__setattr__(self, "distortion", tuple(map(float, self.distortion)))
        object.__setattr__(self, "equidistant", bool(self.equidistant))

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
        cls,
        width_px: int,
        height_px: int,
        matrix: Array | Sequence[float],
        distortion: Array | Sequence[float] = (),
        *,
        equidistant: bool = False,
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
            equidistant=equidistant,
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
        if self.equidistant:
            radii = np.maximum(np.hypot(rays[:, 0], rays[:, 1]), 1e-12)
            rays[:, :2] *= (np.tan(self._fisheye_angles_rad(radii)) / radii)[:, None]
        elif self.distortion:
            rays[:, :2] = cv2.undistortPoints(rays[:, None, :2].copy(), np.eye(3), np.array(self.distortion))[:, 0]
        return rays

    def project(self, points_m: Array) -> Array:
        """Optical-frame points (N, 3) to pixels (N, 2)."""
        plane = points_m[:, :2] / points_m[:, 2:]
        if self.equidistant:
            tangents = np.maximum(np.hypot(plane[:, 0], plane[:, 1]), 1e-12)
            plane = plane * (self._fisheye_radii(np.arctan(tangents))[0] / tangents)[:, None]
        elif self.distortion:
            still = np.zeros(3)
            plane = cv2.projectPoints(points_m, still, still, np.eye(3), np.array(self.distortion))[0][:, 0]
        points_px: Array = plane * (self.fx_px, self.fy_px) + (self.cx_px, self.cy_px)
        return points_px

    def rad_per_px(self, cosine: float) -> float:
        """The angle that a pixel spans, for a ray at this cosine to the axis: the mean of along and across a radius."""
        if not self.equidistant:
            # Off the axis a pinhole stretches by 1/cos one way and 1/cos² the other.
            return float(cosine**1.5 / self.fx_px)
        angle_rad = max(math.acos(min(cosine, 1.0)), 1e-6)
        radius, slope = self._fisheye_radii(np.array(angle_rad))
        return math.sqrt(math.sin(angle_rad) / max(float(radius * slope), 1e-12)) / self.fx_px

    def _fisheye_radii(self, angles_rad: Array) -> tuple[Array, Array]:
        """The distances from the image's centre, in focal lengths, and their slopes."""
        k1, k2, k3, k4 = self.distortion[:4] or (0.0,) * 4
        square = angles_rad**2
        radii = angles_rad * (1 + square * (k1 + square * (k2 + square * (k3 + square * k4))))
        return radii, 1 + square * (3 * k1 + square * (5 * k2 + square * (7 * k3 + square * 9 * k4)))

    def _fisheye_angles_rad(self, radii: Array) -> Array:
        """By Newton's method. OpenCV's own answers with a million where it does not converge."""
        angles_rad = np.minimum(radii, _WIDEST_RAD)
        for _ in range(_NEWTON_STEPS):
            reached, slopes = self._fisheye_radii(angles_rad)
            angles_rad = np.clip(angles_rad + (radii - reached) / np.maximum(slopes, 0.1), 0, _WIDEST_RAD)
        return angles_rad
