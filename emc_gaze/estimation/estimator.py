"""The estimator stage: LIPE V2's schedule. The coarse branch reads every mesh, and the fine one every nth frame."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.clock import FrameClock
from emc_gaze.errors import ModelError
from emc_gaze.estimation.features import Features, Reading
from emc_gaze.estimation.model import Model
from emc_gaze.eyes.lids import LidWatch
from emc_gaze.faces.face import MIN_EYE_SPAN_PX, Face
from emc_gaze.gaze import Reason
from emc_gaze.geometry.mesh import PUPIL_OFFSET
from emc_gaze.settings import Settings

MAX_HEAD_TURN_RAD = math.radians(55)
_MIN_VISIBILITY = 0.5
_GAP_SHARE = 0.35  # of each new mesh in the running mean of the gap between the branches


def read_still(model: Model, face: Face) -> Features:
    """Both branches on one frame, with no history."""
    coarse, fine = model.coarse.read(face), model.read_fine(face)
    return _features(model, face, coarse, fine, coarse if fine else None)


def _features(
    model: Model, face: Face, coarse: Reading, fine: Reading | None, anchor: Reading | None, coarse_weight: float = 0.0
) -> Features:
    return Features(
        face_id=face.face_id,
        stamp_s=face.stamp_s,
        reason=_reason(face, fine),
        coarse=coarse,
        fine=fine,
        anchor=anchor,
        coarse_weight=coarse_weight,
        tuning=model.tuning,
        model_fingerprint=model.fingerprint,
    )


def _reason(face: Face, fine: Reading | None) -> Reason:
    if face.eye_span_px < MIN_EYE_SPAN_PX:
        return Reason.EYES_TOO_SMALL
    if face.head.view_from_head[2, 2] < math.cos(MAX_HEAD_TURN_RAD):
        return Reason.HEAD_TURNED
    if face.blinking:
        return Reason.BLINK
    if fine is not None and fine.visibility < _MIN_VISIBILITY:
        return Reason.EYES_HIDDEN
    return Reason.OK


@dataclass(eq=False)
class _History:
    pupils_m: Array
    coarse: Reading | None = None
    fine: Reading | None = None
    anchor: Reading | None = None
    frames_since_fine: int = 0
    coarse_weight: float = 0.0
    was_valid: bool = False
    gap_rad: Array | None = None  # the coarse angles less the fine ones
    lids: LidWatch = field(default_factory=LidWatch)


class Estimator:
    def __init__(self, model: Model, settings: Settings) -> None:
        if model.head != "ray":
            raise ModelError(
                f"{model.name} was trained for the {model.head} head, which gives no gaze ray. "
                "It serves evaluation only; to track, train with coarse.head=ray."
            )
        self.model, self.settings = model, settings
        self._clock = FrameClock()
        self._histories: dict[int, _History] = {}

    def update(self, faces: list[Face]) -> list[Features]:
        """The features of each face of the next frame."""
        step_s = self._clock.step_s(faces[0].stamp_s) if faces else None
        known = self._histories if step_s is not None else {}
        self._histories = {face.face_id: known.get(face.face_id) or _History(_pupils_m(face)) for face in faces}
        fines = self._fines(faces) if self.settings.fine_period == 1 else {}
        features = []
        for face in faces:
            history, fine = self._histories[face.face_id], fines.get(face)
            entry = self._led(face, history, fine) if fine else self._advance(face, history, step_s or math.inf)
            doubt_rad = float((fine or entry.coarse).spread_rad[1])
            if history.lids.moving(doubt_rad, step_s or math.inf, blinking=face.blinking) and entry.reason is Reason.OK:
                entry = replace(entry, reason=Reason.BLINK)
            history.was_valid = entry.reason is Reason.OK
            features.append(entry)
        return features

    def _fines(self, faces: list[Face]) -> dict[Face, Reading]:
        """Eyes that have stayed shut since their mesh have nothing to read: only the head's pose is new."""
        held = {
            face: _held(last, face)
            for face in faces
            if face.blinking and face.carried and (last := self._histories[face.face_id].fine)
        }
        return held | self.model.read_all_fine([face for face in faces if face not in held])

    def _led(self, face: Face, history: _History, fine: Reading) -> Features:
        """With pixels read on every frame, only a new mesh of open eyes has an anchor; `coarse` follows the pixels."""
        coarse, anchor = history.coarse, None
        if coarse is None or history.gap_rad is None or not (face.carried or face.blinking):
            coarse = anchor = self.model.coarse.read(face)
            gap_rad = coarse.angles_rad - fine.angles_rad
            if history.was_valid and history.gap_rad is not None:
                gap_rad = history.gap_rad + _GAP_SHARE * (gap_rad - history.gap_rad)
            history.gap_rad = gap_rad
        history.fine = fine
        history.coarse = history.anchor = coarse = replace(
            coarse,
            head_state=fine.head_state,
            optical_from_view=fine.optical_from_view,
            angles_rad=fine.angles_rad + history.gap_rad,
        )
        return _features(self.model, face, coarse, fine, anchor if self.settings.blend == "change" else None)

    def _advance(self, face: Face, history: _History, step_s: float) -> Features:
        settings = self.settings
        # Carried landmarks say nothing new of the eyes.
        last = history.coarse if face.carried else None
        history.coarse = coarse = _held(last, face) if last else self.model.coarse.read(face)
        pupils_m = _pupils_m(face)
        speed_share = math.dist(pupils_m, history.pupils_m) / step_s / settings.saccade_speed_m_s
        history.pupils_m = pupils_m
        history.frames_since_fine += 1
        # Eyes that moved have left the cached fine reading behind, even once they rest again.
        history.coarse_weight = min(max(history.coarse_weight, speed_share**2), 1.0)
        due = history.frames_since_fine >= settings.fine_period or history.anchor is None
        urgent = settings.fine_on_saccade and not face.blinking and (speed_share >= 1 or not history.was_valid)
        if due or urgent:
            history.fine, history.anchor = self.model.read_fine(face), coarse
            history.frames_since_fine, history.coarse_weight = 0, 0.0
        anchor = history.anchor if settings.blend == "change" and history.fine else None
        return _features(self.model, face, coarse, history.fine, anchor, history.coarse_weight)


def _held(reading: Reading, face: Face) -> Reading:
    """An earlier reading, at this face's pose."""
    return replace(reading, head_state=face.head.state, optical_from_view=face.head.optical_from_view)


def _pupils_m(face: Face) -> Array:
    """The pupils' mean offset from the eye corners: it moves with the eyes, and hardly with the head."""
    return np.asarray(PUPIL_OFFSET @ face.head.shape_m)[:2]
