"""How one model's readings are joined into a gaze: the entry `tuning` of its model.json."""

import math
from dataclasses import astuple, dataclass


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """The defaults are those of a model folder that has no such entry."""

    # The two branches err differently, so their mean is better than either.
    coarse_share: float = 1 / 3
    # Uncalibrated, the fine branch's own radius is too small for that mean.
    coarse_radius_share: float = 0.2
    # Networks trained under noise fall short of a wide look to the side. Without a calibration, yaw grows by this.
    yaw_stretch: float = 0.2

    def __post_init__(self) -> None:
        if not all(0 <= value < math.inf for value in astuple(self)):
            raise ValueError(f"its tuning must be finite and not negative: {self}")


UNTOUCHED = Tuning(coarse_share=0.0, coarse_radius_share=0.0, yaw_stretch=0.0)  # for other people's networks
