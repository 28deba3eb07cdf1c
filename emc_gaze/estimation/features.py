"""What the networks say of a face. It is all that calibration needs to give a gaze, with no state of its own."""

from dataclasses import dataclass, field, replace

from emc_gaze.arrays import Array
from emc_gaze.estimation.tuning import Tuning
from emc_gaze.eyes.state import BOTH_OPEN, EyeState
from emc_gaze.faces.face import Face
from emc_gaze.gaze import Reason


@dataclass(frozen=True, eq=False, kw_only=True)
class Reading:
    """One branch's output on one frame, with the pose that it was taken in."""

    head_state: Array  # (6,) optical frame: eye position in metres, then head yaw, pitch and roll in radians
    optical_from_view: Array  # (3, 3)
    angles_rad: Array  # (2,) uncalibrated yaw and pitch in the view frame
    embedding: Array  # (E,)
    pixels: Array  # (P,) blurred, standardised eye pixels; empty for a branch that sees none
    spread_rad: Array  # (2,) expected error along one axis, before and after calibration
    visibility: float  # 0..1: the belief that open eyes are in view. 0 means that the angles say nothing.

    def at(self, face: Face) -> "Reading":
        """The same reading, at the pose of a later frame."""
        return replace(self, head_state=face.head.state, optical_from_view=face.head.optical_from_view)


@dataclass(frozen=True, eq=False, kw_only=True)
class Features:
    """The gaze is a fixed mix of `fine` and `anchor`, plus `coarse_weight * (coarse - anchor)`.

    Without an anchor `fine` stands in for it, which gives LIPE V2's own blend.
    If the fine branch reads every frame, only a frame with a new mesh of open eyes has an anchor.
    """

    face_id: int
    stamp_s: float
    reason: Reason
    eyes: tuple[EyeState, EyeState] = BOTH_OPEN.states  # the image-left one first
    coarse: Reading  # of this frame
    fine: Reading | None = None  # of the latest fine frame
    anchor: Reading | None = None  # the coarse reading of that frame
    coarse_weight: float = 0.0
    tuning: Tuning = field(default_factory=Tuning)
    model_fingerprint: str = ""

    @property
    def head_only(self) -> bool:
        """Whether the head's direction stands in for the gaze."""
        return self.reason in (Reason.EYES_TOO_SMALL, Reason.HEAD_TURNED) or self.coarse.visibility == 0
