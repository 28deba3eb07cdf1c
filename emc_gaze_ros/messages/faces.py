"""Faces."""

from dataclasses import asdict

import numpy as np
from std_msgs.msg import Header

from emc_gaze.errors import ImageError
from emc_gaze.faces.face import EyeRegion, Face
from emc_gaze.geometry.camera import Intrinsics
from emc_gaze_msgs import msg
from emc_gaze_ros.messages.common import stamp_s
from emc_gaze_ros.messages.images import image_to_msg


def faces_to_msg(faces: list[Face], header: Header) -> msg.Faces:
    return msg.Faces(header=header, faces=[_face_to_msg(face, header) for face in faces])


def faces_from_msg(message: msg.Faces) -> list[Face]:
    return [
        Face(
            face_id=face.face_id,
            stamp_s=stamp_s(message.header),
            blinking=face.blinking,
            backend=face.backend,
            intrinsics=_intrinsics_from_msg(face.intrinsics),
            landmarks_px=face.landmarks_px.reshape(-1, 3),
            eye_region=_eye_region_from_msg(face),
        )
        for face in message.faces
    ]


def _face_to_msg(face: Face, header: Header) -> msg.Face:
    message = msg.Face(
        face_id=face.face_id,
        blinking=bool(face.blinking),
        backend=face.backend,
        intrinsics=msg.Intrinsics(**asdict(face.intrinsics)),
        landmarks_px=face.landmarks_px.ravel(),
    )
    if region := face.eye_region:
        message.eye_region = image_to_msg(region.rgb, header)
        message.eye_region_left_px, message.eye_region_top_px = region.left_px, region.top_px
    return message


def _intrinsics_from_msg(message: msg.Intrinsics) -> Intrinsics:
    values = {name: getattr(message, name) for name in message.get_fields_and_field_types()}
    values["distortion"] = tuple(message.distortion)
    return Intrinsics(**values)


def _eye_region_from_msg(face: msg.Face) -> EyeRegion | None:
    image = face.eye_region
    if not image.data:
        return None
    if image.encoding != "rgb8" or len(image.data) != image.height * image.width * 3:
        raise ImageError("A face's eye_region must be rgb8 with unpadded rows.")
    rgb = np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, 3)
    return EyeRegion(rgb, face.eye_region_left_px, face.eye_region_top_px)
