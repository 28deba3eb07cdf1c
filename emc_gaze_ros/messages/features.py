"""Features."""

import numpy as np
from std_msgs.msg import Header

from emc_gaze.estimation.features import Features, Reading
from emc_gaze.eyes import EyeState
from emc_gaze.gaze import Reason
from emc_gaze_msgs import msg
from emc_gaze_ros.messages.common import sequence, stamp_s


def features_to_msg(frame: list[Features], header: Header) -> msg.Features:
    faces = [
        msg.FaceFeatures(
            face_id=features.face_id,
            reason=int(features.reason),
            eyes=np.array(features.eyes, np.uint8),
            coarse=_reading_to_msg(features.coarse),
            fine=[_reading_to_msg(features.fine)] if features.fine else [],
            anchor=[_reading_to_msg(features.anchor)] if features.anchor else [],
            coarse_weight=float(features.coarse_weight),
        )
        for features in frame
    ]
    return msg.Features(header=header, faces=faces, model_fingerprint=frame[0].model_fingerprint if frame else "")


def features_from_msg(message: msg.Features) -> list[Features]:
    return [
        Features(
            face_id=face.face_id,
            stamp_s=stamp_s(message.header),
            reason=Reason(face.reason),
            eyes=(EyeState(face.eyes[0]), EyeState(face.eyes[1])),
            coarse=_reading_from_msg(face.coarse),
            fine=_reading_from_msg(face.fine[0]) if face.fine else None,
            anchor=_reading_from_msg(face.anchor[0]) if face.anchor else None,
            coarse_weight=face.coarse_weight,
            model_fingerprint=message.model_fingerprint,
        )
        for face in message.faces
    ]


def _reading_to_msg(reading: Reading) -> msg.Reading:
    return msg.Reading(
        head_state=np.asarray(reading.head_state, np.float64),
        optical_from_view=np.asarray(reading.optical_from_view, np.float64).ravel(),
        angles_rad=np.asarray(reading.angles_rad, np.float32),
        embedding=sequence(reading.embedding, "f"),
        pixels=sequence(reading.pixels, "f"),
        spread_rad=np.asarray(reading.spread_rad, np.float32),
        visibility=reading.visibility,
    )


def _reading_from_msg(message: msg.Reading) -> Reading:
    return Reading(
        head_state=message.head_state,
        optical_from_view=message.optical_from_view.reshape(3, 3),
        angles_rad=message.angles_rad,
        embedding=np.frombuffer(message.embedding, np.float32),
        pixels=np.frombuffer(message.pixels, np.float32),
        spread_rad=message.spread_rad,
        visibility=message.visibility,
    )
