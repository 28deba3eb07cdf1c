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
        frames = [frame for look in self._looks.values() for frame in look]
        return fit_profile(model, self.screen, [sample for sample, _ in frames], [features for _, features in frames])
