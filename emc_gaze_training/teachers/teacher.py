"""What a teacher is given, and what it must say: a gaze in the view frame, as an angle and as a distribution."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.estimation.patches import PatchLayout
from emc_gaze.faces.face import Face
from emc_gaze_training.data.frames import Frames
from emc_gaze_training.data.labelled import BIN_CENTERS_RAD, BIN_WIDTH_RAD


@dataclass(frozen=True, eq=False)
class Picture:
    face: Face
    rgb: Array | None = None  # the whole image; sessions keep only the eyes


class Labels(NamedTuple):
    angles_rad: Array  # (N, 2): yaw and pitch
    logits: Array  # (N, 2, bins), over `BIN_CENTERS_RAD`


class Teacher(Protocol):
    layout: PatchLayout | None  # the patches that it needs in `frames`

    def label(self, frames: Frames, pictures: Sequence[Picture]) -> Labels:
        """`pictures` has an entry for each frame, or none when the frames come from a pack."""


def normal_labels(angles_rad: Array, spread_rad: Array) -> Labels:
    """For a teacher that gives no distribution: a normal one about its angles. `spread_rad` is (N, 1) or (N, 2)."""
    deviations = (BIN_CENTERS_RAD - angles_rad[..., None]) / np.hypot(spread_rad, BIN_WIDTH_RAD)[..., None]
    return Labels(angles_rad, -(deviations**2) / 2)
