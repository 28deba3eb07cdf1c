"""The estimator stage: LIPE V2's schedule. The coarse branch reads every mesh, and the fine one every nth frame."""

import math
from dataclasses import dataclass, replace

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.clock import FrameClock
from emc_gaze.errors import ModelError
from emc_gaze.estimation.features import Features, Reading
from emc_gaze.estimation.protocol import GazeModel
from emc_gaze.estimation.validity import Judge
from emc_gaze.faces.face import Face
from emc_gaze.gaze import Reason
from emc_gaze.geometry.mesh import PUPIL_OFFSET
from emc_gaze.settings import Settings

_OFFSET_SHARE = 0.35  # of each new mesh in the running mean of the offset between the branches


@dataclass(eq=False)
class _History:
    judge: Judge
    pupils_m: Array
    coarse: Reading | None = None
    fine: Reading | None = None
    anchor: Reading | None = None
    frames_since_fine: int = 0
    coarse_weight: float = 0.0
    was_valid: bool = False
    offset_rad: Array | None = None  # the coarse angles minus the fine ones
    last: tuple[Face, Features] | None = None


class Estimator:
    def __init__(self, model: GazeModel, settings: Settings) -> None:
        if model.head != "ray":
            raise ModelError(
                f"{model.name} was trained for the {model.head} head, which gives no gaze ray. "
                "It serves evaluation only; to track, train with coarse.head=ray."
            )
        model.prepare()
        self.model, self.settings = model, settings
        self._clock = FrameClock()
        self._histories: dict[int, _History] = {}

    def update(self, faces: list[Face]) -> list[Features]:
        """The features of each face of the next frame."""
        step_s = self._clock.step_s(faces[0].stamp_s) if faces else None
        known = self._histories if step_s is not None else {}
        self._histories = {
            face.face_id: known.get(face.face_id) or _History(Judge(self.model), _pupils_m(face)) for face in faces
        }
        features = self._repeats(faces) if self.settings.rest_frames else {}
        fresh = [face for face in faces if face not in features]
        fines = self._fines(fresh) if self.settings.fine_period == 1 else {}
        if self.model.crop:
            self._read_crops(fresh, step_s or math.inf)
        for face in fresh:
            history, fine = self._histories[face.face_id], fines.get(face)
            if self.model.crop and history.coarse:
                entry = self.model.features(face, history.coarse.at(face), None, None)
            elif fine:
                entry = self._with_fine(face, history, fine)
            else:
                entry = self._scheduled(face, history, step_s or math.inf)
            entry = history.judge.judged(face, entry, step_s or math.inf, fine or entry.coarse)
            history.was_valid = entry.reason is Reason.OK
            history.last, features[face] = (face, entry), entry
        return [features[face] for face in faces]

    def _repeats(self, faces: list[Face]) -> dict[Face, Features]:
        """A face that rests comes with the landmarks and the pixels that have been read already."""
        repeats = {}
        for face in faces:
            history = self._histories[face.face_id]
            if history.was_valid and history.last and _is_same_picture(face, history.last[0]):
                repeats[face] = replace(history.last[1], stamp_s=face.stamp_s)
        return repeats

    def _read_crops(self, faces: list[Face], step_s: float) -> None:
        """A face network has the fine branch's schedule. Between its frames, its last reading stands."""
        due = []
        for face in faces:
            history = self._histories[face.face_id]
            # A reading of shut eyes must not stand once they are open.
            is_stale = history.coarse is None or not (history.was_valid or face.blinking)
            if self._is_due(face, history, self._speed_share(face, history, step_s)) or is_stale:
                due.append(face)
        for face, reading in zip(due, self.model.coarse.read_all(due), strict=True):
            history = self._histories[face.face_id]
            history.coarse, history.frames_since_fine = reading, 0

    def _speed_share(self, face: Face, history: _History, step_s: float) -> float:
        """The pupils' speed since the last frame, over a saccade's."""
        before_m, history.pupils_m = history.pupils_m, _pupils_m(face)
        return math.dist(history.pupils_m, before_m) / step_s / self.settings.saccade_speed_m_s

    def _is_due(self, face: Face, history: _History, speed_share: float) -> bool:
        """Whether this frame's pixels are to be read. Ask once for each frame."""
        history.frames_since_fine += 1
        urgent = self.settings.fine_on_saccade and not face.blinking and (speed_share >= 1 or not history.was_valid)
        return urgent or history.frames_since_fine >= self.settings.fine_period

    def _fines(self, faces: list[Face]) -> dict[Face, Reading]:
        """Eyes that have stayed shut since their mesh have nothing to read: only the head's pose is new."""
        held = {
            face: last.at(face)
            for face in faces
            if face.blinking and face.carried and (last := self._histories[face.face_id].fine)
        }
        return held | self.model.read_all_fine([face for face in faces if face not in held])

    def _with_fine(self, face: Face, history: _History, fine: Reading) -> Features:
        """The fine branch reads every frame. The coarse one reads new meshes of open eyes, and between them follows."""
        coarse, anchor = history.coarse, None
        if coarse is None or history.offset_rad is None or not (face.carried or face.blinking):
            coarse = anchor = self.model.read_coarse(face)
            offset_rad = coarse.angles_rad - fine.angles_rad
            if history.was_valid and history.offset_rad is not None:
                offset_rad = history.offset_rad + _OFFSET_SHARE * (offset_rad - history.offset_rad)
            history.offset_rad = offset_rad
        history.fine = fine
        history.coarse = history.anchor = coarse = replace(
            coarse,
            head_state=fine.head_state,
            optical_from_view=fine.optical_from_view,
            angles_rad=fine.angles_rad + history.offset_rad,
        )
        return self.model.features(face, coarse, fine, anchor if self.settings.blend == "change" else None)

    def _scheduled(self, face: Face, history: _History, step_s: float) -> Features:
        # Carried landmarks say nothing new of the eyes.
        last = history.coarse if face.carried else None
        history.coarse = coarse = last.at(face) if last else self.model.read_coarse(face)
        speed_share = self._speed_share(face, history, step_s)
        # Eyes that moved have left the cached fine reading behind, even once they rest again.
        history.coarse_weight = min(max(history.coarse_weight, speed_share**2), 1.0)
        if self._is_due(face, history, speed_share) or history.anchor is None:
            history.fine, history.anchor = self.model.read_fine(face), coarse
            history.frames_since_fine, history.coarse_weight = 0, 0.0
        anchor = history.anchor if self.settings.blend == "change" and history.fine else None
        return self.model.features(face, coarse, history.fine, anchor, history.coarse_weight)


def _is_same_picture(face: Face, before: Face) -> bool:
    if not (face.carried and before.carried and face.eye_region and before.eye_region):
        return False
    same_place = np.array_equal(face.landmarks_px, before.landmarks_px)
    return same_place and np.array_equal(face.eye_region.rgb, before.eye_region.rgb)


def _pupils_m(face: Face) -> Array:
    """The pupils' mean offset from the eye corners: it moves with the eyes, and hardly with the head."""
    return np.asarray(PUPIL_OFFSET @ face.head.shape_m)[:2]
