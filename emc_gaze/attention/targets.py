"""Things that people may look at."""

import math
import re
import reprlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.errors import SettingsError
from emc_gaze.geometry.screen import Vector
from emc_gaze.geometry.transform import Transform
from emc_gaze.text import is_one_line

CAMERA = "camera"
MAX_TARGETS = 256
_MAX_NAME_LENGTH = 100
_MAX_EXTENT_M = 1e7  # leaves room for map coordinates
_FACE_NAME = re.compile(r"face_(\d+)")
_CORNERS = np.array([[-0.5, -0.5, 0], [0.5, -0.5, 0], [0.5, 0.5, 0], [-0.5, 0.5, 0]])


@dataclass(frozen=True, kw_only=True)
class AttentionTarget:
    """A point; a sphere with `radius_m`; or with `size_m` a rectangle in the x-y plane of its orientation."""

    name: str
    position_m: Vector = (0.0, 0.0, 0.0)
    frame: str = ""  # empty for the camera's optical frame
    radius_m: float = 0.0
    size_m: tuple[float, float] | None = None
    orientation_xyzw: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 1.0)

    def __post_init__(self) -> None:
        name = self.name
        if not (isinstance(name, str) and name.strip() and is_one_line(name) and len(name) <= _MAX_NAME_LENGTH):
            raise SettingsError(
                f"A target's name must be one line of 1 to {_MAX_NAME_LENGTH} characters, not {reprlib.repr(name)}."
            )
        if not isinstance(self.frame, str):
            raise SettingsError(f"The frame of {name!r} must be a name, not {reprlib.repr(self.frame)}.")
        object.__setattr__(self, "position_m", self._numbers("position_m", self.position_m, 3))
        object.__setattr__(self, "orientation_xyzw", self._numbers("orientation_xyzw", self.orientation_xyzw, 4))
        object.__setattr__(self, "radius_m", self._numbers("radius_m", [self.radius_m], 1)[0])
        if math.hypot(*self.orientation_xyzw) < 1e-6:
            raise SettingsError(f"The orientation_xyzw of {name!r} must not be all zero.")
        if self.radius_m < 0:
            raise SettingsError(f"The radius_m of {name!r} must not be negative.")
        if self.size_m is not None:
            object.__setattr__(self, "size_m", self._numbers("size_m", self.size_m, 2))
            if min(self.size_m) <= 0 or self.radius_m:
                raise SettingsError(f"The rectangle {name!r} needs a positive width and height, and no radius_m.")

    @cached_property
    def pose(self) -> Transform:
        return Transform.of_pose(self.position_m, self.orientation_xyzw)

    @cached_property
    def corners_m(self) -> Array:
        """A rectangle's corners (4, 3), in order around it."""
        return self.pose.points(_CORNERS * (*(self.size_m or (0, 0)), 0))

    def located(self, optical_from_frame: Transform) -> "AttentionTarget":
        """The same target in the camera's optical frame."""
        pose = optical_from_frame @ self.pose
        return replace(self, frame="", position_m=pose.position_m, orientation_xyzw=pose.orientation_xyzw)

    def _numbers(self, field: str, values: object, length: int) -> tuple[float, ...]:
        try:
            numbers = tuple(map(float, values)) if isinstance(values, list | tuple | np.ndarray) else ()
        except (TypeError, ValueError):
            numbers = ()
        if len(numbers) != length or not all(abs(number) < _MAX_EXTENT_M for number in numbers):
            wanted = "a finite number" if length == 1 else f"a list of {length} finite numbers"
            given = reprlib.repr(getattr(self, field))
            raise SettingsError(f"The {field} of {self.name!r} must be {wanted}, with decimal points, not {given}.")
        return numbers


_CAMERA = AttentionTarget(name=CAMERA, radius_m=0.03)


def with_camera(targets: Sequence[AttentionTarget]) -> list[AttentionTarget]:
    """Adds the built-in target for eye contact, unless one has its name."""
    return [*targets] if any(target.name == CAMERA for target in targets) else [*targets, _CAMERA]


def face_target_name(face_id: int) -> str:
    return f"face_{face_id}"


def face_id_of(target_name: str) -> int | None:
    """The face that a built-in target stands for."""
    match = _FACE_NAME.fullmatch(target_name)
    return int(match[1]) if match else None


def checked_targets(targets: Iterable[AttentionTarget]) -> tuple[AttentionTarget, ...]:
    """Refuses a set of a user's targets that is too large, or whose names clash."""
    targets = tuple(targets)
    if len(targets) > MAX_TARGETS:
        raise SettingsError(f"There may be at most {MAX_TARGETS} targets, not {len(targets)}.")
    for name, count in Counter(target.name for target in targets).items():
        if count > 1:
            raise SettingsError(f"{count} targets are named {name!r}.")
        if face_id_of(name) is not None:
            raise SettingsError(f"The name {name!r} is reserved for a tracked face.")
    return targets
