"""Eye contact: a gaze within a tolerance of the camera, unless another target explains it better."""

import math
from dataclasses import dataclass

from emc_gaze.attention.likelihood import NOTHING
from emc_gaze.attention.spread import Spread
from emc_gaze.attention.targets import CAMERA, AttentionTarget
from emc_gaze.gaze import Gaze

# Eye contact ends at this many tolerances, so that a gaze on the limit does not start and end it by turns.
_RELEASE = 1.2
# The prior: looks straight at the camera are as common as all other looks into this solid angle around it.
_LENS_WORTH_SR = 0.02


@dataclass(frozen=True)
class Odds:
    """Both are by target's name. They differ only in how they divide what the camera and `NOTHING` have together."""

    probabilities: dict[str, float]
    scores: dict[str, float]  # which target to name


def with_contact(
    chances: dict[str, float], gaze: Gaze, camera: AttentionTarget, tolerance_deg: float, *, in_contact: bool
) -> Odds:
    """`chances` are those of `probabilities`, where the camera is a target like any other.

    The camera's probability becomes that of a true gaze within the tolerance. It is named by the measured gaze.
    """
    spread, pooled = Spread(gaze), chances[CAMERA] + chances[NOTHING]
    off_rad, half_rad = spread.as_cone(camera)
    tolerance_rad = math.radians(tolerance_deg)
    on_camera, area_sr = spread.on(camera)
    straight_at = _LENS_WORTH_SR * on_camera / area_sr
    within = (straight_at + spread.in_cone(off_rad, half_rad + tolerance_rad)) / (straight_at + 1)
    is_near = off_rad <= half_rad + tolerance_rad * (_RELEASE if in_contact else 1)
    return Odds(
        chances | {CAMERA: pooled * within, NOTHING: pooled * (1 - within)},
        chances | ({CAMERA: pooled, NOTHING: 0.0} if is_near else {CAMERA: 0.0, NOTHING: pooled}),
    )
