"""A screen's place in the optical frame, and the targets that a person is asked to look at."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.errors import SettingsError
from emc_gaze.geometry.quaternion import rotation_from_xyzw

Point: TypeAlias = tuple[float, float]
Vector: TypeAlias = tuple[float, float, float]

LAPTOP_WIDTH_M = 0.31
BEZEL_M = 0.012
FACING_THE_PERSON_XYZW = (0.0, 1.0, 0.0, 0.0)
_LARGEST = 1e6  # of pixels or metres; far larger numbers overflow in a fit


def _finite(name: str, values: object, length: int) -> tuple[float, ...]:
    try:
        numbers = np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise SettingsError(f"{name} must be {length} numbers, not {values!r}.") from error
    if numbers.shape != (length,) or not (np.abs(numbers) < _LARGEST).all():
        raise SettingsError(f"{name} must be {length} finite numbers under a million, not {values!r}.")
    return tuple(numbers.tolist())


@dataclass(frozen=True, eq=False)
class Plane:
    """A parallelogram in the optical frame: its top-left corner, and its top and left edges as rows (2, 3)."""

    corner_m: Array
    edges_m: Array

    def position_m(self, points: Array | Point) -> Array:
        """Points (..., 2) in 0..1 to optical-frame positions (..., 3)."""
        position_m: Array = self.corner_m + np.asarray(points) @ self.edges_m
        return position_m

    def intersect(self, origin_m: Array, direction: Array) -> Point | None:
        """Where a ray meets the plane, in 0..1 and not clamped; None when it points away or runs parallel."""
        start, step = self._from_optical @ (origin_m - self.corner_m), self._from_optical @ direction
        if start[2] * step[2] >= 0:
            return None
        x, y, _ = (start - step * (start[2] / step[2])).tolist()
        return x, y

    @cached_property
    def _from_optical(self) -> Array:
        # Written out: NumPy's inverse wakes OpenBLAS's threads, and a moving screen has a new plane on every frame.
        top, left = self.edges_m
        normal = np.cross(top, left)
        return np.asarray([np.cross(left, normal), np.cross(normal, top), normal] / (normal @ normal))


@dataclass(frozen=True)
class Screen:
    """A display. What is left out is guessed: a laptop's screen, just under the camera.

    `center_m` is in the optical frame. `orientation_xyzw` turns the screen's axes (x to the viewer's right,
    y down, z away from the viewer) into that frame.
    """

    width_px: int = 1920
    height_px: int = 1080
    width_m: float | None = None
    height_m: float | None = None
    center_m: Vector | None = None
    orientation_xyzw: tuple[float, float, float, float] = FACING_THE_PERSON_XYZW

    def __post_init__(self) -> None:
        for name in ("width_px", "height_px", "width_m", "height_m"):
            value = getattr(self, name)
            if value is None and name.endswith("_m"):
                continue
            if not isinstance(value, int | float | np.number) or not 1 / _LARGEST < value < _LARGEST:
                raise SettingsError(f"The screen's {name} must be a positive number under a million, not {value!r}.")
            object.__setattr__(self, name, float(value) if name.endswith("_m") else math.ceil(value))
        if self.center_m is not None:
            object.__setattr__(self, "center_m", _finite("The screen's center_m", self.center_m, 3))
        orientation = _finite("The screen's orientation_xyzw", self.orientation_xyzw, 4)
        if math.hypot(*orientation) < 1e-6:
            raise SettingsError("The screen's orientation_xyzw must not be all zero.")
        object.__setattr__(self, "orientation_xyzw", orientation)

    @property
    def size_is_known(self) -> bool:
        return self.width_m is not None or self.height_m is not None

    @property
    def size_m(self) -> Point:
        """Width and height. A side that was not given follows from square pixels."""
        aspect = self.width_px / self.height_px
        width_m = self.width_m or (self.height_m * aspect if self.height_m else LAPTOP_WIDTH_M)
        return width_m, self.height_m or width_m / aspect

    @cached_property
    def plane(self) -> Plane:
        axes = rotation_from_xyzw(self.orientation_xyzw).T[:2]
        edges_m = axes * np.array(self.size_m)[:, None]
        center_m = axes[1] * BEZEL_M + edges_m[1] / 2 if self.center_m is None else np.array(self.center_m)
        return Plane(center_m - edges_m.sum(axis=0) / 2, edges_m)


@dataclass(frozen=True, kw_only=True)
class Target:
    """What a person looks at: a `point` of the screen (0..1 from the top left), or an optical-frame `position_m`."""

    point: Point | None = None
    position_m: Vector | None = None

    def __post_init__(self) -> None:
        if (self.point is None) == (self.position_m is None):
            raise SettingsError("A target is either a screen point or a 3D position.")
        if self.position_m is not None:
            object.__setattr__(self, "position_m", _finite("A target's position_m", self.position_m, 3))
            return
        point = _finite("A target's point", self.point, 2)
        if not all(-1 <= value <= 2 for value in point):
            raise SettingsError(f"A target's point is in screen widths and heights (0..1), not pixels: {point}.")
        object.__setattr__(self, "point", point)

    def locate_m(self, plane: Plane) -> Array:
        """The target's position in the optical frame, given where the screen is."""
        return np.array(self.position_m) if self.point is None else plane.position_m(self.point)
