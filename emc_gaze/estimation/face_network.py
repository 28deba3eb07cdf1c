"""Someone else's network, which reads the whole face: L2CS-Net, ETH-XGaze or one's own."""

import hashlib
import math
import uuid
from collections.abc import Callable, Sequence
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import ArrayLike

from emc_gaze.arrays import Array
from emc_gaze.errors import ModelError, SettingsError
from emc_gaze.estimation.features import Features, Reading
from emc_gaze.estimation.model import Model
from emc_gaze.estimation.protocol import GazeModel, Priors
from emc_gaze.estimation.tuning import UNTOUCHED
from emc_gaze.faces.crop import CropLayout
from emc_gaze.faces.face import Face, NetworkView

# Nothing is known of the network, so calibration is free to shift and scale its angles.
_PRIORS = Priors(
    bias_rad=0.15,
    gain=0.4,
    embedding_rad=0.0,
    pixels_rad=0.0,
    head_motion_rad=0.03,
    frame_noise_rad=0.03,
    target_noise_rad=0.03,
    pixel_reach=1.0,
    drift_rad=0.04,
)
_MEAN_ERROR = math.sqrt(math.pi / 2)  # of a round normal error, in standard deviations
_CALIBRATED_SHARE = 0.4  # of the error
_SAME_ANSWER_RAD = 0.01  # allows for other hardware
_NOTHING = np.zeros(0, np.float32)


class FaceNetwork(GazeModel):
    """`function` takes RGB face crops, upright in the view frame, as uint8 (N, size_px, size_px, 3).

    It returns yaw (positive toward the image's right) and pitch (upward) in that frame, in radians (N, 2), or NaN for
    a face that it cannot read. `error_deg` is its mean error without calibration, and sets each gaze's radius.
    A profile opens only with the same network: one of the same `name`, or without a name, one that gives the same
    answers for two drawn faces.
    """

    crop: CropLayout

    def __init__(
        self,
        function: Callable[[Array], ArrayLike],
        size_px: int = CropLayout.size_px,
        *,
        width_m: float = CropLayout.width_m,
        eyes_from_top: float = CropLayout.eyes_from_top,
        error_deg: float = 8.0,
        name: str | None = None,
    ) -> None:
        if not callable(function):
            raise SettingsError(f"FaceNetwork takes a function of face crops, not a {type(function).__name__}.")
        if not 0 < error_deg < 90:
            raise SettingsError(f"error_deg must be between 0 and 90, not {error_deg!r}.")
        self.name = name or str(getattr(function, "__name__", type(function).__name__))
        self.crop = CropLayout(size_px=size_px, width_m=width_m, eyes_from_top=eyes_from_top)
        self.fingerprint = _digest(f"{name or uuid.uuid4()} {self.crop}")
        self.lookout = Model("multirate", lazy=True).fine
        self._is_named = bool(name)
        self.tuning, self.priors, self.coarse = UNTOUCHED, _PRIORS, self
        self._function = function
        self._spread_rad = np.array([1, _CALIBRATED_SHARE], np.float32) * (math.radians(error_deg) / _MEAN_ERROR)

    def read_all(self, faces: Sequence[Face]) -> list[Reading]:
        """A calibration's sample has kept its angles in place of its crop."""
        views = [face.network for face in faces if face.network and self.can_use(face)]
        if len(views) < len(faces):
            raise ModelError(
                f"These faces were not cut out for the network {self.name!r}. Give every node the same `model`, "
                "and in place of a bag of faces use one of images."
            )
        crops = [view.crop for view in views if view.crop is not None]
        new_rad = iter(self._angles_rad(np.array(crops)) if crops else ())
        return [
            self._reading(face, next(new_rad) if view.angles_rad is None else view.angles_rad)
            for face, view in zip(faces, views, strict=True)
        ]

    def kept(self, face: Face, features: Features) -> Face:
        if face.network is None or face.network.crop is None:
            return face
        return face.annotated(network=NetworkView(self._identity, angles_rad=features.coarse.angles_rad))

    def can_use(self, face: Face) -> bool:
        if face.network is None:
            return False
        if face.network.crop is not None:
            return face.network.fingerprint == self.crop.fingerprint
        (word, *answers), (own_word, *own) = face.network.fingerprint.split(" "), self._identity.split(" ")
        return (word, len(answers)) == (own_word, len(own)) and np.allclose(
            np.array(answers, float), np.array(own, float), atol=_SAME_ANSWER_RAD, equal_nan=True
        )

    @cached_property
    def _identity(self) -> str:
        """What a profile knows the network by. A function's own name would not tell two checkpoints apart."""
        if self._is_named:
            return self.fingerprint
        try:
            answers_rad = self._angles_rad(_probes(self.crop.size_px))
        except Exception:  # noqa: BLE001 - The user's function may raise anything for what is no real face.
            return _digest(f"{self.name} {self.crop}")
        return " ".join([self.crop.fingerprint, *(f"{angle:.4f}" for angle in answers_rad.ravel())])

    def _angles_rad(self, crops: Array) -> Array:
        answer = self._function(crops)
        try:
            angles_rad = np.array(answer, np.float32)
        except (TypeError, ValueError, RuntimeError) as error:
            raise ModelError(f"The network {self.name!r} must return an array of numbers: {error}") from error
        if angles_rad.shape != (len(crops), 2):
            raise ModelError(
                f"The network {self.name!r} must return a yaw and a pitch for each crop, "
                f"so the shape {(len(crops), 2)}, not {angles_rad.shape}."
            )
        if (np.abs(angles_rad) > math.pi).any():
            raise ModelError(f"The network {self.name!r} returned {angles_rad.tolist()}. Angles must be in radians.")
        return angles_rad

    def _reading(self, face: Face, angles_rad: Array) -> Reading:
        is_read = bool(np.isfinite(angles_rad).all())
        return Reading(
            head_state=face.head.state,
            optical_from_view=face.head.optical_from_view,
            angles_rad=angles_rad if is_read else face.head.view_angles_rad[:2],
            embedding=_NOTHING,
            pixels=_NOTHING,
            spread_rad=self._spread_rad,
            visibility=float(is_read),
        )


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _probes(size_px: int) -> Array:
    """Two drawn faces that look different ways."""
    crops = np.full((2, 224, 224, 3), (190, 150, 130), np.uint8)
    for crop, (right_px, down_px) in zip(crops, ((-7, 2), (6, -3)), strict=True):
        for x_px in (76, 148):
            cv2.ellipse(crop, (x_px, 90), (17, 8), 0, 0, 360, (230, 230, 230), -1)
            cv2.circle(crop, (x_px + right_px, 90 + down_px), 6, (30, 20, 10), -1)
    return np.array([cv2.resize(crop, (size_px, size_px), interpolation=cv2.INTER_AREA) for crop in crops])
