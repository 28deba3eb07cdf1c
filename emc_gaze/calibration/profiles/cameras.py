"""A profile holds only for the camera settings that it was made with."""

import math
from dataclasses import asdict
from functools import lru_cache

from emc_gaze.calibration.profiles.profile import Profile
from emc_gaze.errors import CalibrationError, ErrorCode
from emc_gaze.geometry.camera import Intrinsics, Mounting

_SAME_FOCAL_LENGTH = 0.03


def camera_difference(profile: Profile, intrinsics: Intrinsics, mounting: Mounting | None) -> str:
    """A sentence that names the difference; empty if there is none."""
    face = profile.samples[-1].face
    return _difference(face.intrinsics, face.mounting, intrinsics, mounting)


def require_camera(profile: Profile, intrinsics: Intrinsics, mounting: Mounting | None) -> None:
    if difference := camera_difference(profile, intrinsics, mounting):
        raise CalibrationError(ErrorCode.BAD_REQUEST, difference)


@lru_cache(maxsize=16)
def _difference(
    then: Intrinsics, then_mounting: Mounting | None, now: Intrinsics, now_mounting: Mounting | None
) -> str:
    values = []
    if then_mounting and now_mounting:
        values = [(name, was, getattr(now_mounting, name)) for name, was in asdict(then_mounting).items()]
    # A camera that changes its aspect ratio keeps its view along one side.
    ratios = [now_side / then_side for then_side, now_side in zip(_sides(then), _sides(now), strict=True)]
    if all(abs(ratio - 1) > _SAME_FOCAL_LENGTH for ratio in ratios):
        values.append(("fov_deg", _fov_deg(then), _fov_deg(now)))
    values.append(("equidistant", then.equidistant, now.equidistant))
    changed = [(name, str(was).lower(), str(is_now).lower()) for name, was, is_now in values if was != is_now]
    if not changed:
        return ""
    made = " and ".join(f"{name} {was}" for name, was, _ in changed)
    used = " and ".join(f"{name} {is_now}" for name, _, is_now in changed)
    return f"The profile was made with {made}, and the camera has {used}. Use its settings, or calibrate anew."


def _sides(camera: Intrinsics) -> list[float]:
    """The image's shorter and longer side, in focal lengths."""
    return sorted([camera.width_px / camera.fx_px, camera.height_px / camera.fy_px])


def _fov_deg(camera: Intrinsics) -> float:
    side = _sides(camera)[1]
    return round(math.degrees(side if camera.equidistant else 2 * math.atan(side / 2)), 1)
