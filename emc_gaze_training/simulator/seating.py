"""Where a person sits, and how their head takes part in a look. Optical frame, metres."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from emc_gaze.arrays import Array
from emc_gaze.geometry.camera import Intrinsics
from emc_gaze.geometry.screen import FACING_THE_PERSON_XYZW, Screen
from emc_gaze_training.simulator.pose import Pose
from emc_gaze_training.simulator.randomness import Random, pick, sometimes
from emc_gaze_training.simulator.vectors import bearing_deg, head_rotation

# How far eyes turn in the head, as yaw and pitch, before the head must help.
_EYE_RANGE_DEG = (np.array([-42.0, -45.0]), np.array([42.0, 32.0]))
_NEAREST_M = 0.3
# From between the eyes to the cheek or the brow, and to the mouth.
_FACE_MARGINS_M = (np.array([0.06, 0.035]), np.array([0.06, 0.085]))


@dataclass(frozen=True, eq=False, kw_only=True)
class Seat:
    """A resting posture. The default sits squarely at the laptop that `Screen()` describes."""

    origin_m: Array | tuple[float, float, float] = (0.0, 0.0, 0.5)
    # Yaw, pitch and roll, as `head_rotation` takes them, while looking at `rest_target_m`.
    head_deg: Array | tuple[float, float, float] = (0.0, -5.0, 0.0)
    rest_target_m: Array | tuple[float, float, float] = (0.0, 0.1, 0.0)
    # The head's share of a look's yaw and pitch.
    follow: tuple[float, float] = (0.15, 0.1)

    def head_deg_for(self, target_m: Array) -> Array:
        """Return the head's yaw, pitch and roll once it has settled on a target."""
        origin_m = np.asarray(self.origin_m)
        turn_deg = bearing_deg(target_m - origin_m) - bearing_deg(self.rest_target_m - origin_m)
        return np.asarray(self.head_deg + np.append(turn_deg * self.follow, 0))

    def look(self, target_m: Array, *, turn_deg: ArrayLike = 0.0, shift_m: ArrayLike = 0.0, **details: Any) -> Pose:
        """Return the pose of a look, with the head turned and shifted further. `details` are fields of `Pose`."""
        origin_m = np.add(self.origin_m, shift_m)
        head_deg = within_eye_range(self.head_deg_for(target_m) + turn_deg, target_m - origin_m)
        return Pose(origin_m=origin_m, looks_at_m=target_m, head_rotation=head_rotation(*head_deg), **details)

    def retaken(self, random: Random, camera: Intrinsics) -> "Seat":
        """Return the posture after getting up and sitting down again."""
        return replace(
            self,
            origin_m=keep_in_view(self.origin_m + random.normal(0, [0.05, 0.035, 0.07]), camera),
            head_deg=self.head_deg + random.normal(0, [5, 8, 3]),
        )


def within_eye_range(head_deg: Array, gaze: Array) -> Array:
    """Turn a head just enough for its eyes to reach a direction."""
    in_head_deg = bearing_deg(gaze) - head_deg[:2]
    return np.asarray(head_deg + np.append(in_head_deg - np.clip(in_head_deg, *_EYE_RANGE_DEG), 0))


def keep_in_view(origin_m: Array, camera: Intrinsics) -> Array:
    """Move a face just enough to keep its eyes and mouth in the image."""
    depth_m = max(origin_m[2], _NEAREST_M)
    low, high = camera.rays(np.array([[0, 0], [camera.width_px, camera.height_px]]))[:, :2] * depth_m
    return np.append(np.clip(origin_m[:2], low + _FACE_MARGINS_M[0], high - _FACE_MARGINS_M[1]), depth_m)


def plain_desk(random: Random) -> tuple[Screen, Seat]:
    """Draw a screen 28 to 52 cm wide under the camera, and someone who holds still 0.4 to 0.75 m from it."""
    width_m = random.uniform(0.28, 0.52)
    screen = _screen(width_m, width_m * random.uniform(0.56, 0.66))
    distance_m = random.uniform(0.4, 0.654) + 0.4 * (width_m - 0.28)
    return screen, Seat(
        origin_m=np.array([random.uniform(-0.05, 0.05), random.uniform(-0.06, 0.05), distance_m]),
        head_deg=random.normal([0, -6, 0], [5, 8, 3]),
        rest_target_m=screen.plane.position_m((0.5, 0.5)),
        follow=(random.uniform(0, 0.15), random.uniform(0, 0.1)),
    )


def any_desk(random: Random, camera: Intrinsics) -> tuple[str, Screen, Seat]:
    """Draw a laptop, or a monitor with the camera above, below or beside it, and name which."""
    kind = pick(random, {"laptop": 52, "above": 30, "below": 9, "beside": 9})
    screen, origin_m, head_deg = _laptop(random) if kind == "laptop" else _monitor(random, kind)
    share = sometimes(random, 0.75, 0.03, 0.5)
    seat = Seat(
        origin_m=keep_in_view(origin_m, camera),
        head_deg=head_deg,
        rest_target_m=screen.plane.position_m((0.5, 0.5)),
        follow=(share, share * random.uniform(0.3, 1.1)),
    )
    return kind, screen, seat


def _screen(width_m: float, height_m: float, **pose: Any) -> Screen:
    return Screen(1920, round(1920 * height_m / width_m), width_m=width_m, height_m=height_m, **pose)


def _laptop(random: Random) -> tuple[Screen, Array, Array]:
    """The camera tilts with the lid, so a lid tilted back shows as a raised chin and a face low in the image."""
    width_m = random.uniform(0.28, 0.36)
    height_m = width_m * random.uniform(0.56, 0.66)
    screen = _screen(width_m, height_m, center_m=(0.0, height_m / 2 + random.uniform(0.003, 0.018), 0.0))
    distance_m, pitch_deg = random.uniform(0.35, 0.65), -25 + 45 * random.beta(1.4, 1.4)
    height = distance_m * (random.normal(-0.02, 0.1) + 0.004 * pitch_deg)
    origin_m = np.array([random.normal(0, 0.035), height, distance_m])
    return screen, origin_m, np.array([random.normal(0, 5), pitch_deg, random.normal(0, 3)])


def _monitor(random: Random, kind: str) -> tuple[Screen, Array, Array]:
    width_m = random.uniform(0.34, 0.62)
    height_m, gap_m = width_m * random.uniform(0.54, 0.64), random.uniform(0.015, 0.05)
    # First in the frame of a camera that looks straight out of the screen.
    centre_m = {
        "above": np.array([random.normal(0, 0.015), height_m / 2 + gap_m, -0.01]),
        "below": np.array([random.normal(0, 0.02), -height_m / 2 - gap_m, -random.uniform(0, 0.08)]),
        "beside": np.array([random.choice([-1, 1]) * (width_m / 2 + gap_m), random.uniform(-0.1, 0.1), -0.02]),
    }[kind]
    distance_m = random.uniform(0.45, 0.7) + 0.4 * (width_m - 0.34)
    origin_m = centre_m + np.array([random.normal(0, 0.04), -height_m * random.uniform(0, 0.6), distance_m])
    # Then the camera is aimed at the face, roughly.
    aim = head_rotation(*(np.append(bearing_deg(-origin_m), 0) + random.normal(0, [4, 4, 1])))
    centre_m, origin_m = centre_m @ aim, origin_m @ aim
    orientation = Rotation.from_matrix(aim.T) * Rotation.from_quat(FACING_THE_PERSON_XYZW)
    screen = _screen(width_m, height_m, center_m=tuple(centre_m), orientation_xyzw=tuple(orientation.as_quat()))
    return screen, origin_m, np.append(bearing_deg(centre_m - origin_m), 0) + random.normal([0, 5, 0], [4, 7, 3])
