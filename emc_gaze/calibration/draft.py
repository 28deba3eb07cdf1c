"""A calibration in the making. It touches the profile in use only when its owner has it fitted."""

import itertools
from collections.abc import Iterable, Sequence

import numpy as np

from emc_gaze.arrays import unit
from emc_gaze.calibration.profile import Profile, fit_profile
from emc_gaze.calibration.ray import gaze_from_features
from emc_gaze.errors import CalibrationError, ErrorCode
from emc_gaze.estimation.features import Features
from emc_gaze.estimation.model import Model
from emc_gaze.faces.face import Face
from emc_gaze.geometry.screen import Screen, Target
from emc_gaze.storage.samples import Sample

_MIN_TARGETS_TO_JUDGE = 4
_MIN_CORRELATION = 0.6


class Draft:
    """It is of one person. Until it is `pinned` to an id, a lone face is taken for the one that was alone before."""

    def __init__(self, screen: Screen, face_id: int | None, *, pinned: bool = False) -> None:
        self.screen = screen
        self.face_id = face_id
        self.pinned = pinned or face_id is not None
        self._looks: dict[int, list[tuple[Sample, Features]]] = {}
        self._indices = itertools.count()

    def next_index(self) -> int:
        return next(self._indices)

    def see(self, faces: list[Face]) -> None:
        """Note one frame's faces, collected or not. Company pins the draft."""
        self.pinned |= len(faces) > 1
        if faces and self.face_id is not None and not self.pinned:
            self.face_id = faces[0].face_id

    def subject(self, faces: list[Face]) -> Face | None:
        """The person to collect from, who at first is the largest face."""
        self.see(faces)
        if faces and self.face_id is None:
            self.face_id = faces[0].face_id
        return next((face for face in faces if face.face_id == self.face_id), None)

    def add(self, index: int, target: Target, frames: Iterable[tuple[Face, Features]]) -> tuple[Sample, ...]:
        look = [(Sample(face=face, target=target, target_index=index), features) for face, features in frames]
        self._looks[index] = look
        return tuple(sample for sample, _ in look)

    def discard(self, index: int) -> None:
        if self._looks.pop(index, None) is None:
            collected = ", ".join(map(str, self._looks)) or "none"
            raise CalibrationError(ErrorCode.UNKNOWN_TARGET, f"There is no target {index}. Collected: {collected}.")

    def fit(self, model: Model) -> Profile:
        return fit_followed(model, self.screen, [pair for look in self._looks.values() for pair in look])


def fit_followed(model: Model, screen: Screen, frames: Sequence[tuple[Sample, Features]]) -> Profile:
    """Fit, if the eyes followed the targets. Steady eyes are easy to come by: the app to show them may have died."""
    profile = fit_profile(model, screen, [sample for sample, _ in frames], [features for _, features in frames])
    trusted = {fit.index for fit in profile.targets if not fit.suspect}
    rests = {sample.target_index: (sample.target, features) for sample, features in frames if sample.phase == "grid"}
    looks = [look for index, look in rests.items() if index in trusted]
    if len({target for target, _ in looks}) < _MIN_TARGETS_TO_JUDGE:
        return profile
    gazes = [gaze_from_features(features, screen, None) for _, features in looks]
    seen = np.array([gaze.direction for gaze in gazes])
    shown = unit(np.array([target.locate_m(screen.plane) for target, _ in looks]) - [gaze.origin for gaze in gazes])
    seen, shown = seen - seen.mean(axis=0), shown - shown.mean(axis=0)
    if (seen * shown).sum() <= _MIN_CORRELATION * np.linalg.norm(seen) * np.linalg.norm(shown):
        raise CalibrationError(
            ErrorCode.NOT_FOLLOWED,
            "The eyes did not follow the targets. Check that they are shown, and that the image is not mirrored.",
        )
    return profile
