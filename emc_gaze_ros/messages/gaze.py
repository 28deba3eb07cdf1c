"""Gaze."""

from std_msgs.msg import Header

from emc_gaze.gaze import Gaze
from emc_gaze.messages.encode import gaze_fields
from emc_gaze_msgs import msg
from emc_gaze_ros.messages.common import message_of


def gaze_to_msg(gaze: Gaze, header: Header) -> msg.Gaze:
    return message_of(msg.Gaze, gaze_fields(gaze), header=header)


def gazes_to_msg(gazes: list[Gaze], header: Header) -> msg.Gazes:
    return msg.Gazes(header=header, gazes=[gaze_to_msg(gaze, header) for gaze in gazes])
