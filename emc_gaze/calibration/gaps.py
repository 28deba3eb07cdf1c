"""On video the pixels give the gaze's motion, and the noisier, rarer landmarks a slow correction to it."""

from dataclasses import dataclass

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.calibration.profiles.profile import Profile
from emc_gaze.calibration.ray import branch_gap
from emc_gaze.estimation.features import Features
from emc_gaze.eyes.timing import SETTLING_FRAMES
from emc_gaze.gaze import Reason

_NEW_SHARE = 0.1
_AGREEING_MESHES = 2  # calibration made the branches agree, which outweighs the noise of a face's first mesh


@dataclass(eq=False)
class RunningGap:
    """One face's mean `branch_gap`. It is taken after calibration, as before it the branches' gains differ."""

    profile: Profile | None
    gap: Array | None = None
    _count: int = 0
    _valid_frames: int = SETTLING_FRAMES

    def __post_init__(self) -> None:
        if self.profile is not None:
            self.gap, self._count = np.zeros(3), _AGREEING_MESHES

    def update(self, features: Features) -> Array | None:
        self._valid_frames = self._valid_frames + 1 if features.reason is Reason.OK else 0
        if self._valid_frames > SETTLING_FRAMES and (new := branch_gap(features, self.profile)) is not None:
            self._count += 1
            self.gap = new if self.gap is None else self.gap + max(_NEW_SHARE, 1 / self._count) * (new - self.gap)
        return self.gap
