"""Whether a face's readings are a measurement of its gaze, and if not, why."""

import math
from dataclasses import replace
from functools import partial

from emc_gaze.estimation.features import Features, Reading
from emc_gaze.estimation.one_eye import OneEye, clarity_of, clarity_of_each
from emc_gaze.estimation.protocol import GazeModel
from emc_gaze.eyes import Clarity, EyeWatch
from emc_gaze.faces.face import MIN_EYE_SPAN_PX, Face
from emc_gaze.gaze import Reason

# The mesh reads a face in full profile as turned by only 40 to 60°, so a turn counts early if anything else is amiss.
MAX_HEAD_TURN_RAD = math.radians(55)
_DOUBTFUL_TURN_RAD = math.radians(38)  # to the side
_TURNED_BACK_RAD = math.radians(45)
_CLEAR_WHEN_TURNED_RAD = math.radians(4.5)  # the most uncertainty


class Judge:
    """Follows one face. A new one judges a still."""

    def __init__(self, model: GazeModel) -> None:
        self._model = model
        self._watch, self._one_eye = EyeWatch(), OneEye()
        self._was_turned = False

    def judged(self, face: Face, features: Features, step_s: float, steady: Reading) -> Features:
        """With their reason and the eyes' states. `steady` is the best reading that is made anew for each frame."""
        model = self._model
        seer, seen = (model.fine if features.fine else None), features.fine
        if model.lookout and face.eye_region:
            seer = model.lookout
            seen = steady = seer.read(face)
        # Landmarks cannot tell whether the eyes are visible.
        visibility = (seen.visibility if seen else 1.0) if features.coarse.visibility else 0.0
        clarity = Clarity(clarity_of(steady).uncertainty_rad, visibility)
        read_each = partial(clarity_of_each, seer, face) if seer and face.eye_region else None
        eyes = self._watch.update(face, step_s, clarity, read_each, one_suffices=bool(read_each and model.fine))
        if seer and eyes.reason is Reason.OK and (eye := eyes.only_open) is not None:
            features = self._one_eye.read(seer, face, eye, features)
        elif eyes.reason is Reason.OK:
            self._one_eye.note(face, features)
        elif eyes.is_lasting:
            features = replace(features, coarse=replace(features.coarse, visibility=0.0))
        reason = self._head_reason(face, seen) or eyes.reason
        if (reason, eyes.states) == (features.reason, features.eyes):
            return features
        return replace(features, reason=reason, eyes=eyes.states)

    def _head_reason(self, face: Face, fine: Reading | None) -> Reason | None:
        if face.eye_span_px < MIN_EYE_SPAN_PX:
            return Reason.EYES_TOO_SMALL
        limit_rad = _TURNED_BACK_RAD if self._was_turned else MAX_HEAD_TURN_RAD
        is_unclear = fine is not None and not face.blinking and fine.spread_rad[1] > _CLEAR_WHEN_TURNED_RAD
        self._was_turned = face.head.view_from_head[2, 2] < math.cos(limit_rad) or (
            is_unclear and abs(face.head.view_angles_rad[0]) > _DOUBTFUL_TURN_RAD
        )
        return Reason.HEAD_TURNED if self._was_turned else None
