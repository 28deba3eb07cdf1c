"""Faces."""

from std_msgs.msg import Header

from emc_gaze.faces.face import Face
from emc_gaze.messages.encode import face_fields
from emc_gaze_msgs import msg
from emc_gaze_ros.messages.common import message_of


def faces_to_msg(faces: list[Face], header: Header) -> msg.Faces:
    messages = [message_of(msg.Face, face_fields(face, with_crop=True)) for face in faces]
    for message in messages:
        message.eye_region.header = message.face_crop.header = header
    return msg.Faces(header=header, faces=messages)
