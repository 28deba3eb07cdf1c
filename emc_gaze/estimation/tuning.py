"""How one model's readings are joined into a gaze: the entry `tuning` of its model.json."""

import math
from dataclasses import astuple, dataclass


@dataclass(frozen=True, kw_only=True)
class Tuning:
    """The defaults are those of a model folder that has no such entry. `emc-gaze-train tune` sets them."""

    # The two branches err differently, so their mean is better than either. The coarse one's share of yaw and pitch:
    coarse_share: float = 1 / 3
    coarse_pitch_share: float = 1 / 3
    # Uncalibrated, the fine branch's own radius is too small for that mean.
    coarse_radius_share: float = 0.2
    # Networks trained under noise fall short of a wide look. Without a calibration, a wide angle grows by these.
    # A look down is measured from the head's direction, not the lens, as the lids hide how far the eyes have dropped.
    yaw_stretch: float = 0.2
    up_stretch: float = 0.0
    down_stretch: float = 0.0
    # Uncalibrated, it also takes in these multiples of the angle by which the branches disagree on each axis.
    yaw_gap_radius: float = 0.0
    pitch_gap_radius: float = 0.0
    # The networks learn their uncertainty on made frames. These fit the radius to real ones.
    radius_scale: float = 1.0
    calibrated_radius_scale: float = 1.0

    def __post_init__(self) -> None:
        if not all(0 <= value < math.inf for value in astuple(self)):
            raise ValueError(f"its tuning must be finite and not negative: {self}")


# For other people's networks.
UNTOUCHED = Tuning(coarse_share=0.0, coarse_pitch_share=0.0, coarse_radius_share=0.0, yaw_stretch=0.0)
