"""Eye contact: a gaze within a tolerance of the camera, unless another target explains it better."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from emc_gaze.attention.likelihood import NOTHING, hits_on, weighed
from emc_gaze.attention.spread import Hit, Spread
from emc_gaze.attention.targets import CAMERA, AttentionTarget
from emc_gaze.gaze import Gaze
from emc_gaze.settings import Settings

# Eye contact ends at this many tolerances, so that a gaze on the limit does not start and end it by turns.
_RELEASE = 1.2
# The prior: looks straight at the camera are as common as all other looks into this solid angle around it.
_LENS_WORTH_SR = 0.02


@dataclass(frozen=True)
class Odds:
    """Both are by target's name."""

    probabilities: dict[str, float]
    scores: dict[str, float]  # which target to name


def odds_of(gaze: Gaze, targets: Sequence[AttentionTarget], settings: Settings, *, in_contact: bool) -> Odds:
    """The camera first competes as any target does. Then the tolerance decides what it keeps.

    Its probability is that of a true gaze within the tolerance, and it is named for a measured one.
    """
    spread = Spread(gaze)
    hits = hits_on(spread, targets)
    chances = weighed(hits, settings.attention_elsewhere)
    camera = next((target for target in targets if target.name == CAMERA), None)
    if camera is None:
        return Odds(chances, chances)
    off_rad, half_rad = spread.as_cone(camera)
    tolerance_rad = math.radians(settings.contact_tolerance_deg)
    straight_at = _LENS_WORTH_SR * hits[CAMERA].chance / hits[CAMERA].area_sr
    within = (straight_at + spread.in_cone(off_rad, half_rad + tolerance_rad)) / (straight_at + 1)
    near = chances | {CAMERA: chances[CAMERA] + chances[NOTHING], NOTHING: 0.0}
    far = _without_camera(chances, hits)
    is_near = off_rad <= half_rad + tolerance_rad * (_RELEASE if in_contact else 1)
    return Odds({name: within * near[name] + (1 - within) * far[name] for name in chances}, near if is_near else far)


def _without_camera(chances: dict[str, float], hits: dict[str, Hit]) -> dict[str, float]:
    """The camera's share goes to whatever else the gaze may lie on."""
    shares = {name: hit.chance for name, hit in hits.items() if name not in (CAMERA, NOTHING)}
    shares[NOTHING] = max(1 - sum(shares.values()), 0.0)
    scale = chances[CAMERA] / sum(shares.values())
    return {name: chances[name] + scale * share for name, share in shares.items()} | {CAMERA: 0.0}
