"""What the stages need of a model, ours or anyone's."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING, Protocol

from emc_gaze.errors import ModelError
from emc_gaze.estimation.features import Features, Reading
from emc_gaze.estimation.tuning import Tuning
from emc_gaze.faces.crop import CropLayout
from emc_gaze.faces.face import Face
from emc_gaze.gaze import Reason

if TYPE_CHECKING:
    from emc_gaze.estimation.model import Branch


@dataclass(frozen=True, kw_only=True)
class Priors:
    """How far calibration may move each group of weights, as standard deviations. Meta-training learns them."""

    bias_rad: float
    gain: float
    embedding_rad: float
    pixels_rad: float
    head_motion_rad: float
    frame_noise_rad: float
    target_noise_rad: float
    pixel_reach: float  # head motion, in units of `HEAD_SCALES`, over which the pixel term fades
    drift_rad: float  # error added by each such unit of motion

    def __post_init__(self) -> None:
        if not all(0 <= value < math.inf for value in astuple(self)):
            raise ModelError(f"A model's priors must be finite and not negative: {self}. Train or export it again.")


class Reader(Protocol):
    priors: Priors

    def read_all(self, faces: Sequence[Face]) -> list[Reading]:
        """Several faces in one batch."""


class GazeModel:
    """A subclass sets these attributes."""

    name: str
    fingerprint: str  # Ridge heads fit only the weights that they were made with.
    tuning: Tuning
    coarse: Reader  # can read every face by itself
    fine: "Branch | None" = None  # reads eye patches, where a face has its pixels
    crop: CropLayout | None = None  # set if `coarse` reads the whole face's pixels in place of landmarks
    lookout: "Branch | None" = None  # tells whether the eyes can be seen, for a model that cannot
    head: str = "ray"

    def prepare(self) -> None:
        """Load what only the stages that read faces need."""

    def kept(self, face: Face, features: Features) -> Face:
        """The face as a calibration's sample keeps it. Only a face network leaves its reading there."""
        return face if face.network is None else face.annotated(network=None)

    def can_use(self, face: Face) -> bool:
        """Whether a stored sample is for this model."""
        return face.network is None

    @property
    def reads_pixels(self) -> bool:
        return self.fine is not None or self.crop is not None

    def read_coarse(self, face: Face) -> Reading:
        return self.coarse.read_all([face])[0]

    def read_fine(self, face: Face) -> Reading | None:
        return self.read_all_fine([face]).get(face)

    def read_all_fine(self, faces: Sequence[Face]) -> dict[Face, Reading]:
        with_pixels = [face for face in faces if face.eye_region is not None]
        if self.fine is None or not with_pixels:
            return {}
        return dict(zip(with_pixels, self.fine.read_all(with_pixels), strict=True))

    def features(
        self, face: Face, coarse: Reading, fine: Reading | None, anchor: Reading | None, coarse_weight: float = 0.0
    ) -> Features:
        """Its readings of a face, before their validity is judged."""
        return Features(
            face_id=face.face_id,
            stamp_s=face.stamp_s,
            reason=Reason.OK,
            coarse=coarse,
            fine=fine,
            anchor=anchor,
            coarse_weight=coarse_weight,
            tuning=self.tuning,
            model_fingerprint=self.fingerprint,
        )
