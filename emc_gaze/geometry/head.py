"""Head pose and eye position, from a rigid fit of the landmarks that expressions hardly move.

The networks work in the *view frame*: a virtual camera at the real one's centre, aimed between the eyes and rolled so
that they are level. A face then looks the same wherever it is in the image.
"""

import json
import math
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.geometry.camera import Intrinsics
from emc_gaze.geometry.mesh import EYE_CORNERS, RIGID

_FITTED = np.concatenate([EYE_CORNERS.ravel(), RIGID])
_TOWARD_AND_ACROSS = np.array([[1.0, 1, 1, 1], [-1, -1, 1, 1]])  # from the eye corners


@dataclass(frozen=True, eq=False, kw_only=True)
class HeadPose:
    """The head frame sits between the eyeballs; its axes are the optical frame's when the face looks into the lens."""

    origin_m: Array  # (3,), optical frame
    optical_from_view: Array  # (3, 3)
    view_from_head: Array  # (3, 3)
    landmarks_px: Array  # that it was fitted to
    intrinsics: Intrinsics
    view_origin: Array  # (3,) on the view frame's image plane
    view_per_m: float  # the face's scale there

    @cached_property
    def shape_m(self) -> Array:
        """The landmarks (478, 3) about the origin, along the view frame's axes. Frames between meshes need none."""
        rays = self.intrinsics.rays(self.landmarks_px[:, :2])
        points = _in_view(rays, self.landmarks_px[:, 2], self.optical_from_view, self.intrinsics)
        return np.asarray((points - self.view_origin) / self.view_per_m)

    @property
    def optical_from_head(self) -> Array:
        rotation: Array = self.optical_from_view @ self.view_from_head
        return rotation

    @property
    def direction(self) -> Array:
        """Where the face points, in the optical frame."""
        return np.asarray(-self.optical_from_head[:, 2])

    @cached_property
    def distance_m(self) -> float:
        return math.hypot(*self.origin_m.tolist())

    @cached_property
    def view_angles_rad(self) -> Array:
        """Yaw, pitch and roll as the view frame sees them."""
        return np.array(_yaw_pitch_roll(self.view_from_head))

    @cached_property
    def state(self) -> Array:
        """Six degrees of freedom in the optical frame: x, y, z in metres, then yaw, pitch, roll in radians."""
        return np.array([*self.origin_m.tolist(), *_yaw_pitch_roll(self.optical_from_head)])


def _yaw_pitch_roll(rotation: Array) -> list[float]:
    (_, _, left), (rolled, level, up), (_, _, out) = rotation.tolist()
    return [math.atan2(-left, out), math.atan2(up, math.hypot(left, out)), math.atan2(rolled, level)]


@cache
def rigid_template_m() -> Array:
    return np.array(json.loads(files(__package__).joinpath("head_template.json").read_bytes())["rigid_m"])


def view_frame(toward: Array, eye_line: Array) -> Array:
    """The rotation (3, 3) whose z axis is along `toward` and whose x axis is nearest to `eye_line`."""
    # Written out: this runs on every frame, and NumPy is slow on three numbers.
    fx, fy, fz = _unit(*toward.tolist())
    x, y, z = eye_line.tolist()
    along = x * fx + y * fy + z * fz
    ax, ay, az = _unit(x - along * fx, y - along * fy, z - along * fz)
    return np.array([[ax, fy * az - fz * ay, fx], [ay, fz * ax - fx * az, fy], [az, fx * ay - fy * ax, fz]])


def _unit(x: float, y: float, z: float) -> tuple[float, float, float]:
    length = math.hypot(x, y, z) or math.nan
    return x / length, y / length, z / length


def rigid_in_view(landmarks_px: Array, intrinsics: Intrinsics) -> tuple[Array, Array]:
    """The view frame's rotation (3, 3), and the rigid landmarks on its image plane."""
    fitted_px = landmarks_px.take(_FITTED, axis=0)
    rays, corners = intrinsics.rays(fitted_px[:, :2]), EYE_CORNERS.size
    optical_from_view = view_frame(*(_TOWARD_AND_ACROSS @ rays[:corners]))
    return optical_from_view, _in_view(rays[corners:], fitted_px[corners:, 2], optical_from_view, intrinsics)


def _in_view(rays: Array, depths_px: Array, optical_from_view: Array, intrinsics: Intrinsics) -> Array:
    """Points (N, 3) on the view frame's image plane at z = 1, with depth to scale."""
    points: Array = optical_from_view.T @ rays.T  # a row an axis: NumPy is slow along rows of three
    points[:2] /= points[2]
    # Off the axis a lens stretches a face, and the mesh's depth with it.
    points[2] = depths_px * intrinsics.rad_per_px(optical_from_view.item(2, 2))
    return points.T


def fit_similarity(source: Array, target: Array) -> tuple[float, Array, Array]:
    """The scale, rotation and shift that bring points `source` (N, 3) closest to `target`."""
    shares = np.full(len(source), 1 / len(source))
    source_mean = shares @ source
    centred = source - source_mean
    covariance = target.T @ centred
    _, left, right = cv2.SVDecomp(covariance)
    if cv2.determinant(left @ right) < 0:
        left[:, 2] *= -1
    rotation = left @ right
    scale = float(np.vdot(rotation, covariance) / np.vdot(centred, centred))
    return scale, rotation, shares @ target - rotation @ source_mean * scale


def fit_head(landmarks_px: Array, intrinsics: Intrinsics) -> HeadPose:
    """Distance comes from the apparent size of an average adult face, so a child seems farther away."""
    optical_from_view, points = rigid_in_view(landmarks_px, intrinsics)
    per_m, view_from_head, origin = fit_similarity(rigid_template_m(), points)
    x, y, _ = origin.tolist()
    return HeadPose(
        origin_m=optical_from_view @ (x / per_m, y / per_m, 1 / per_m),
        optical_from_view=optical_from_view,
        view_from_head=view_from_head,
        landmarks_px=landmarks_px,
        intrinsics=intrinsics,
        view_origin=origin,
        view_per_m=per_m,
    )
