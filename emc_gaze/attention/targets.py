"""Things that people may look at."""

import math
import re
import reprlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.errors import SettingsError
from emc_gaze.geometry.polygon import crosses_itself, signed_area
from emc_gaze.geometry.screen import Plane, Point, Screen, Vector
from emc_gaze.geometry.transform import Transform
from emc_gaze.text import is_one_line

CAMERA = "camera"
SCREEN = "screen"
WHOLE_SCREEN = ((0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0))
MAX_TARGETS = 256
MAX_CORNERS = 200
_MAX_NAME_LENGTH = 100
_MAX_EXTENT_M = 1e7  # leaves room for map coordinates
_FACE_NAME = re.compile(r"face_(\d+)")
_CORNERS = np.array([[-0.5, -0.5, 0], [0.5, -0.5, 0], [0.5, 0.5, 0], [-0.5, 0.5, 0]])


@dataclass(frozen=True, kw_only=True)
class AttentionTarget:
    """A point; a sphere with `radius_m`; with `size_m` a rectangle in the x-y plane of its orientation; or an area
    of the screen with `screen_polygon`. An area's `size_m` and pose, if it has them, are those of its whole screen.
    """

    name: str
    position_m: Vector = (0.0, 0.0, 0.0)
    frame: str = ""  # empty for the camera's optical frame
    radius_m: float = 0.0
    size_m: tuple[float, float] | None = None
    orientation_xyzw: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 1.0)
    screen_polygon: tuple[Point, ...] = ()  # corners in order around the area, 0..1 from the screen's top left
    trials: tuple[str, ...] = ()  # the names of the trials in which it is there; empty for always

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
        object.__setattr__(self, "screen_polygon", self._checked_polygon())
        object.__setattr__(self, "trials", self._checked_trials())
        if self.screen_polygon and not self.size_m and (self.frame or self.radius_m or any(self.position_m)):
            raise SettingsError(f"The screen area {name!r} takes no frame, position_m or radius_m.")

    @cached_property
    def pose(self) -> Transform:
        return Transform.of_pose(self.position_m, self.orientation_xyzw)

    @cached_property
    def corners_m(self) -> Array:
        """A rectangle's or an area's corners (N, 3), in order around it."""
        if self.screen_polygon:
            return self.screen_plane.position_m(np.array(self.screen_polygon))
        return self.pose.points(_CORNERS * (*(self.size_m or (0, 0)), 0))

    @cached_property
    def screen_plane(self) -> Plane:
        """The screen that an area is on. Without a size it is guessed."""
        if self.size_m is None:
            return Screen().plane
        return Screen(1, 1, *self.size_m, self.position_m, self.orientation_xyzw).plane

    def located(self, optical_from_frame: Transform) -> "AttentionTarget":
        """The same target in the camera's optical frame."""
        if self.screen_polygon and not self.size_m:
            return self
        pose = optical_from_frame @ self.pose
        return replace(self, frame="", position_m=pose.position_m, orientation_xyzw=pose.orientation_xyzw)

    def _checked_polygon(self) -> tuple[Point, ...]:
        if isinstance(self.screen_polygon, list | tuple) and not self.screen_polygon:
            return ()
        corners = screen_corners(self.screen_polygon, f"The screen_polygon of {self.name!r}")
        if not ((corners >= -1) & (corners <= 2)).all():
            raise SettingsError(
                f"The area {self.name!r} must be in screen widths and heights, 0 to 1. "
                "For pixels, a targets file has screen_rect_px and screen_polygon_px."
            )
        if crosses_itself(corners):
            raise SettingsError(f"The outline of {self.name!r} crosses itself. List the corners in order around it.")
        if abs(signed_area(corners)) < 1e-9:
            raise SettingsError(f"The corners of {self.name!r} lie on one line.")
        return tuple((x, y) for x, y in corners.tolist())

    def _checked_trials(self) -> tuple[str, ...]:
        names = [self.trials] if isinstance(self.trials, str) else self.trials
        if not isinstance(names, list | tuple) or not all(isinstance(name, str) and name.strip() for name in names):
            given = reprlib.repr(self.trials)
            raise SettingsError(f"The trials of {self.name!r} must be a list of names, such as [a, b], not {given}.")
        return tuple(dict.fromkeys(name.strip() for name in names))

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


_CAMERA = AttentionTarget(name=CAMERA)


def with_camera(targets: Sequence[AttentionTarget]) -> list[AttentionTarget]:
    """Adds the built-in target for eye contact, unless one has its name."""
    return [*targets] if any(target.name == CAMERA for target in targets) else [*targets, _CAMERA]


def in_trial(targets: Iterable[AttentionTarget], trial: str) -> list[AttentionTarget]:
    """Those that are there during the trial of that name. Between trials the name is empty."""
    return [target for target in targets if not target.trials or trial.strip() in target.trials]


def screen_corners(values: object, what: str) -> Array:
    """Pairs of numbers, or of their text, as an array (N, 2). `what` starts the message that refuses anything else."""
    is_short_list = isinstance(values, list | tuple | np.ndarray) and 3 <= len(values) <= MAX_CORNERS
    try:
        corners = np.array([(float(x), float(y)) for x, y in map(_pair, values)] if is_short_list else [])  # type: ignore[call-overload]
    except (TypeError, ValueError):
        corners = np.array([])
    if not len(corners) or not np.isfinite(corners).all():
        raise SettingsError(
            f"{what} must be 3 to {MAX_CORNERS} corners, such as [[0, 0], [0.5, 0], [0, 1]], with decimal points, "
            f"not {reprlib.repr(values)}."
        )
    return corners


def _pair(corner: object) -> Iterable[float]:
    return corner if isinstance(corner, list | tuple | np.ndarray) else ()


def face_target_name(face_id: int) -> str:
    return f"face_{face_id}"


def face_id_of(target_name: str) -> int | None:
    """The face that a built-in target stands for."""
    match = _FACE_NAME.fullmatch(target_name)
    return int(match[1]) if match else None


def checked_targets(targets: Iterable[AttentionTarget]) -> tuple[AttentionTarget, ...]:
    """Refuses a set of a user's targets that is too large, or whose names clash. Different trials may share a name."""
    targets = tuple(targets)
    if len(targets) > MAX_TARGETS:
        raise SettingsError(f"There may be at most {MAX_TARGETS} targets, not {len(targets)}.")
    by_name = defaultdict(list)
    for target in targets:
        by_name[target.name].append(target.trials)
    for name, trial_lists in by_name.items():
        trials = [trial for each in trial_lists for trial in each]
        if len(trial_lists) > 1 and (not all(trial_lists) or len(set(trials)) < len(trials)):
            raise SettingsError(
                f"{len(trial_lists)} targets are named {name!r}. Only different trials may share a name."
            )
        if face_id_of(name) is not None:
            raise SettingsError(f"The name {name!r} is reserved for a tracked face.")
    return targets
