"""A touch-up: one look that takes out the offset a profile has gained since it was made."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.calibration.fit.head import RidgeHead
from emc_gaze.estimation.features import Reading
from emc_gaze.geometry.angles import angles_from_direction
from emc_gaze.geometry.screen import Plane, Target

TOUCH_UP = "touch_up"  # the phase of its samples, which a profile keeps beside the others
_DRIFT_RAD = math.radians(4)


def residual_rad(head: RidgeHead, plane: Plane, target: Target, reading: Reading) -> Array:
    """The yaw and pitch (2,) that `head` lacks to hit `target`."""
    offset_m = reading.optical_from_view.T @ (target.locate_m(plane) - reading.head_state[:3])
    lacking_rad: Array = angles_from_direction(offset_m) - head.correct(reading)
    return lacking_rad


def touched_up(head: RidgeHead, plane: Plane, looks: Sequence[tuple[Target, Reading]]) -> RidgeHead:
    if not looks:
        return head
    offset_rad = np.mean([residual_rad(head, plane, target, reading) for target, reading in looks], axis=0)
    # Part of the offset belongs to this one look, not to the whole screen.
    share = _DRIFT_RAD**2 / (_DRIFT_RAD**2 + head.priors.target_noise_rad**2)
    return replace(head, bias_rad=head.bias_rad + share * offset_rad)
