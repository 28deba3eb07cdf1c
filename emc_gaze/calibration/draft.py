"""A calibration in the making. It touches the profile in use only when its owner has it fitted."""

import itertools
from collections.abc import Iterable

from emc_gaze.calibration.profile import Profile, fit_profile
from emc_gaze.errors import CalibrationError, ErrorCode
from emc_gaze.estimation.features import Features
from emc_gaze.estimation.model import Model
from emc_gaze.faces.face import Face
from emc_gaze.geometry.screen import Screen, Target
from emc_gaze.storage.samples import Sample


class Draft:
    def __init__(self, screen: Screen, face_id: int | None) -> None:
        self.screen = screen
        self.face_id = face_id
        self._looks: dict[int, list[tuple[Sample, Features]]] = {}
        self._indices = itertools.count()
        self._in_company = face_id is not None

    @property
    def target_count(self) -> int:
        return len(self._looks)

    def next_index(self) -> int:
        return next(self._indices)

    def subject(self, faces: list[Face]) -> Face | None:
        """The person being calibrated: the largest face at first, then that id, or any face that was always alone."""
        self._in_company |= len(faces) > 1
        if faces and (self.face_id is None or not self._in_company):
            self.face_id = faces[0].face_id
        return next((face for face in faces if face.face_id == self.face_id), None)

    def add(self, index: int, target: Target, frames: Iterable[tuple[Face, Features]], phase: str = "grid") -> None:
        self._looks[index] = [
            (Sample(face=face, target=target, target_index=index, phase=phase), features) for face, features in frames
        ]

    def discard(self, index: int) -> None:
        if self._looks.pop(index, None) is None:
            collected = ", ".join(map(str, self._looks)) or "none"
            raise CalibrationError(ErrorCode.UNKNOWN_TARGET, f"There is no target {index}. Collected: {collected}.")

    def fit(self, model: Model) -> Profile:
        pairs = [pair for look in self._looks.values() for pair in look]
        return fit_profile(model, self.screen, [sample for sample, _ in pairs], [features for _, features in pairs])
