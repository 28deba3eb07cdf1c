"""What a person does in one frame, and the truth that follows from it. Optical frame, metres."""

from dataclasses import dataclass, field

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.errors import SettingsError

COVERS = ("sunglasses", "hand", "object")


@dataclass(frozen=True, kw_only=True)
class Expression:
    """Facial actions, each from 0 to 1."""

    smile: float = 0.0
    squint: float = 0.0
    brow_raise: float = 0.0
    frown: float = 0.0
    mouth_open: float = 0.0

    def __post_init__(self) -> None:
        if not all(0 <= strength <= 1 for strength in vars(self).values()):
            raise SettingsError(f"Facial actions run from 0 to 1: {self}.")


@dataclass(frozen=True, eq=False, kw_only=True)
class Pose:
    """Where a person is and what they look at."""

    # Midway between the eyeball centres.
    origin_m: Array
    looks_at_m: Array
    head_rotation: Array = field(default_factory=lambda: np.eye(3))
    # Blurs the face by the camera's exposure time.
    velocity_m_s: Array = field(default_factory=lambda: np.zeros(3))
    # From 0, open, to 1, shut.
    blink: float = 0.0
    # Lifts the upper lids from where gaze alone would put them.
    lid_offset_mm: float = 0.0
    pupil_scale: float = 1.0
    expression: Expression = field(default_factory=Expression)
    # One of COVERS, over both eyes.
    cover: str | None = None

    def __post_init__(self) -> None:
        for name, shape in (
            ("origin_m", (3,)),
            ("looks_at_m", (3,)),
            ("head_rotation", (3, 3)),
            ("velocity_m_s", (3,)),
        ):
            value = np.asarray(getattr(self, name), dtype=float)
            if value.shape != shape or not np.isfinite(value).all():
                raise SettingsError(f"{name} must be finite and of shape {shape}, not {value.tolist()}.")
            object.__setattr__(self, name, value)
        if self.origin_m[2] < 0.15:
            raise SettingsError(
                f"The eyes must be at least 0.15 m in front of the camera, not {self.origin_m[2]:.2f} m."
            )
        if not np.allclose(self.head_rotation @ self.head_rotation.T, np.eye(3), atol=1e-4):
            raise SettingsError("head_rotation is not a rotation matrix.")
        if np.linalg.norm(self.looks_at_m - self.origin_m) < 0.05:
            raise SettingsError("looks_at_m must be at least 0.05 m from the eyes.")
        if not 0 <= self.blink <= 1:
            raise SettingsError(f"blink must be from 0 to 1, not {self.blink}.")
        if self.cover is not None and self.cover not in COVERS:
            raise SettingsError(f"cover must be None or one of {', '.join(COVERS)}, not {self.cover!r}.")


@dataclass(frozen=True, eq=False, kw_only=True)
class Truth:
    """What is true of one person in one frame. Pairs hold the person's right eye, then their left."""

    origin_m: Array
    direction: Array
    head_rotation: Array
    # False in a blink, under a cover, behind another head, turned away, or with an iris outside the image.
    eyes_visible: bool
    # Where the centre of each limbus appears, through the lenses if there are any.
    iris_px: Array
    eye_centres_m: Array
    # dlib's 68 points on the mesh, hidden ones included.
    landmarks_px: Array
