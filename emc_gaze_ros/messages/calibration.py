"""The parts of calibration requests and replies."""

import math

from geometry_msgs.msg import Point

from emc_gaze.calibration.profile import Profile
from emc_gaze.errors import CalibrationError, ErrorCode, GazeError
from emc_gaze.geometry.screen import Screen, Target
from emc_gaze_msgs import msg
from emc_gaze_ros.messages.common import xyz_from_msg, xyz_to_msg

INACTIVE = msg.Status(code=msg.Status.INACTIVE, message="The calibration node is not active.")


def status_from_error(error: GazeError) -> msg.Status:
    code = error.code if isinstance(error, CalibrationError) else ErrorCode.BAD_REQUEST
    return msg.Status(code=int(code), message=str(error))


def face_id_from_msg(face_id: int) -> int | None:
    return None if face_id < 0 else face_id


def screen_from_msg(message: msg.Screen) -> Screen | None:
    """None for a message that was left at its defaults."""
    if message == msg.Screen():
        return None
    center_m = xyz_from_msg(message.center)
    return Screen(
        width_px=message.width_px,
        height_px=message.height_px,
        width_m=message.width_m or None,
        height_m=message.height_m or None,
        center_m=center_m if any(center_m) else None,
        orientation_xyzw=message.orientation_xyzw,
    )


def target_to_msg(target: Target) -> msg.Target:
    if target.point is not None:
        return msg.Target(point=msg.ScreenPoint(x=target.point[0], y=target.point[1]))
    return msg.Target(use_position=True, position=xyz_to_msg(Point, target.position_m or ()))


def target_from_msg(message: msg.Target) -> Target:
    if message.use_position:
        return Target(position_m=xyz_from_msg(message.position))
    return Target(point=(message.point.x, message.point.y))


def report_to_msg(profile: Profile) -> msg.Report:
    targets = [
        msg.TargetFit(
            index=int(fit.index),
            target=target_to_msg(fit.target),
            samples=fit.samples,
            error_deg=fit.error_deg,
            suspect=fit.suspect,
        )
        for fit in profile.targets
    ]
    return msg.Report(error_deg=math.nan if profile.error_deg is None else profile.error_deg, targets=targets)
