"""Gaze."""

import math

from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import Header

from emc_gaze.gaze import Gaze
from emc_gaze_msgs import msg
from emc_gaze_ros.messages.common import xyz_to_msg


def gaze_to_msg(gaze: Gaze, header: Header) -> msg.Gaze:
    x, y = gaze.point or (math.nan, math.nan)
    return msg.Gaze(
        header=header,
        face_id=gaze.face_id,
        valid=gaze.valid,
        reason=int(gaze.reason),
        calibrated=gaze.calibrated,
        has_point=gaze.point is not None,
        point=msg.ScreenPoint(x=float(x), y=float(y)),
        origin=xyz_to_msg(Point, gaze.origin),
        direction=xyz_to_msg(Vector3, gaze.direction),
        head_direction=xyz_to_msg(Vector3, gaze.head_direction),
        radius_rad=float(gaze.radius_rad),
    )


def gazes_to_msg(gazes: list[Gaze], header: Header) -> msg.Gazes:
    return msg.Gazes(header=header, gazes=[gaze_to_msg(gaze, header) for gaze in gazes])
