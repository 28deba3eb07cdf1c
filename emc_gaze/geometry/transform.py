"""Rigid motions between frames."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from emc_gaze.arrays import Array
from emc_gaze.gaze import Gaze
from emc_gaze.geometry.quaternion import rotation_from_xyzw, xyzw_from_rotation
from emc_gaze.geometry.screen import Plane, Screen


@dataclass(frozen=True, eq=False)
class Transform:
    """Named `b_from_a`, it takes values in frame a to frame b, and is the pose of a in b."""

    rotation: Array  # (3, 3)
    translation_m: Array  # (3,)

    @classmethod
    def of_pose(cls, position_m: ArrayLike, orientation_xyzw: ArrayLike) -> "Transform":
        return cls(rotation_from_xyzw(orientation_xyzw), np.array(position_m, float))

    @classmethod
    def of_screen(cls, screen: Screen) -> "Transform":
        """`optical_from_screen`, for a frame at the screen's centre."""
        return cls.of_pose(screen.plane.position_m((0.5, 0.5)), screen.orientation_xyzw)

    @property
    def position_m(self) -> tuple[float, float, float]:
        x, y, z = self.translation_m.tolist()
        return x, y, z

    @property
    def orientation_xyzw(self) -> tuple[float, float, float, float]:
        return xyzw_from_rotation(self.rotation)

    @property
    def inverse(self) -> "Transform":
        return Transform(self.rotation.T, -self.translation_m @ self.rotation)

    def __matmul__(self, first: "Transform") -> "Transform":
        return Transform(self.rotation @ first.rotation, self.points(first.translation_m))

    def points(self, points_m: Array) -> Array:
        return np.asarray(points_m @ self.rotation.T + self.translation_m)

    def plane(self, plane: Plane) -> Plane:
        return Plane(self.points(plane.corner_m), plane.edges_m @ self.rotation.T)

    def gaze(self, gaze: Gaze) -> Gaze:
        return replace(
            gaze,
            origin=self.points(gaze.origin),
            direction=self.rotation @ gaze.direction,
            head_direction=self.rotation @ gaze.head_direction,
            down=self.rotation @ gaze.down,
        )


IDENTITY = Transform(np.eye(3), np.zeros(3))
