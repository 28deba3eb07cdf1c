"""Gaze."""

import math

import numpy as np
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import Header

from emc_gaze.gaze import Gaze, Reason
from emc_gaze_msgs import msg
from emc_gaze_ros.messages.common import stamp_s, xyz_from_msg, xyz_to_msg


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


def gaze_from_msg(message: msg.Gaze) -> Gaze:
    return Gaze(
        face_id=message.face_id,
        stamp_s=stamp_s(message.header),
        reason=Reason(message.reason),
        calibrated=message.calibrated,
        point=(message.point.x, message.point.y) if message.has_point else None,
        origin=np.array(xyz_from_msg(message.origin)),
        direction=np.array(xyz_from_msg(message.direction)),
        head_direction=np.array(xyz_from_msg(message.head_direction)),
        radius_rad=message.radius_rad,
    )


def gazes_to_msg(gazes: list[Gaze], header: Header) -> msg.Gazes:
    return msg.Gazes(header=header, gazes=[gaze_to_msg(gaze, header) for gaze in gazes])


def gazes_from_msg(message: msg.Gazes) -> list[Gaze]:
    return [gaze_from_msg(gaze) for gaze in message.gazes]
