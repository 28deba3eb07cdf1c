"""The parts of calibration requests and replies."""

import math

from emc_gaze.calibration.profiles.profile import Profile
from emc_gaze.errors import CalibrationError, ErrorCode, GazeError
from emc_gaze.geometry.screen import Target
from emc_gaze.messages.encode import target_fields
from emc_gaze_msgs import msg
from emc_gaze_ros.messages.common import message_of

INACTIVE = msg.Status(code=msg.Status.INACTIVE, message="The calibration node is not active.")


def status_from_error(error: GazeError) -> msg.Status:
    code = error.code if isinstance(error, CalibrationError) else ErrorCode.BAD_REQUEST
    return msg.Status(code=int(code), message=str(error))


def target_to_msg(target: Target) -> msg.Target:
    return message_of(msg.Target, target_fields(target))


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
