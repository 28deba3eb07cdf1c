"""A calibration in the making. It touches the profile in use only when its owner has it fitted."""

import itertools
from collections.abc import Iterable, Sequence

from emc_gaze.calibration.profiles.one_face import of_one_face
from emc_gaze.calibration.profiles.owners import Owners
from emc_gaze.calibration.profiles.people import Person
from emc_gaze.calibration.profiles.profile import Profile, fit_profile
from emc_gaze.errors import CalibrationError, ErrorCode
from emc_gaze.estimation.features import Features
from emc_gaze.estimation.protocol import GazeModel
from emc_gaze.faces.face import Face
from emc_gaze.geometry.screen import Screen, Target
from emc_gaze.storage.samples import Sample


class Draft:
    """It is of one person: the one given, or the face with `face_id`, or else the largest when collecting begins."""

    def __init__(
        self, screen: Screen, owners: Owners, whose: Person | int | None = None, *, keeps_to_id: bool = False
    ) -> None:
        self.screen = screen
        self.person = owners.subject(whose, keeps_to_id=keeps_to_id) if isinstance(whose, int) else whose
        self._owners, self._keeps_to_id = owners, keeps_to_id
        self._looks: dict[int, list[tuple[Sample, Features]]] = {}
        self._indices = itertools.count()

    @property
    def face_id(self) -> int | None:
        return self.person.face_id if self.person else None

    @property
    def samples(self) -> list[Sample]:
        return [sample for look in self._looks.values() for sample, _ in look]

    def next_index(self) -> int:
        return next(self._indices)

    def subject(self, faces: list[Face]) -> Face | None:
        """The person's face in a frame that the owners have seen. Raises once another has taken their place."""
        if self.person is None and faces:
            self.person = self._owners.subject(faces[0].face_id, keeps_to_id=self._keeps_to_id)
        if self.person is not None and self._owners.room.is_replaced(self.person):
            raise CalibrationError(
                ErrorCode.NO_FACE, "The person has left, and the face in view is not known to be theirs."
            )
        return next((face for face in faces if face.face_id == self.face_id), None)

    def add(self, index: int, target: Target, frames: Iterable[tuple[Face, Features]]) -> tuple[Sample, ...]:
        look = [(Sample(face=face, target=target, target_index=index), features) for face, features in frames]
        self._looks[index] = look
        return tuple(sample for sample, _ in look)

    def discard(self, index: int) -> None:
        if self._looks.pop(index, None) is None:
            collected = ", ".join(map(str, self._looks)) or "none"
            raise CalibrationError(ErrorCode.UNKNOWN_TARGET, f"There is no target {index}. Collected: {collected}.")

    def fit(self, model: GazeModel) -> Profile:
        return fit_frames(model, self.screen, [frame for look in self._looks.values() for frame in look])


def fit_frames(model: GazeModel, screen: Screen, frames: Sequence[tuple[Sample, Features]]) -> Profile:
    features, samples = dict(frames), of_one_face([sample for sample, _ in frames])
    return fit_profile(model, screen, samples, [features[sample] for sample in samples])
