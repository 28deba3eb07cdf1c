"""How probable each target is, given one gaze and its uncertainty."""

from collections.abc import Sequence

from emc_gaze.attention.spread import Hit, Spread
from emc_gaze.attention.targets import CAMERA, SCREEN, WHOLE_SCREEN, AttentionTarget

NOTHING = ""
_ELSEWHERE_SR = 1.5  # a look at no target is spread over a field of about 80 by 60 degrees
_ON_SCREEN_RATIO = 2.0  # a target that looks this many times as large as the screen is behind it, as a wall is
_GUESSED_SCREEN = AttentionTarget(name=SCREEN, screen_polygon=WHOLE_SCREEN)


def hits_on(spread: Spread, targets: Sequence[AttentionTarget]) -> dict[str, Hit]:
    """By name. The whole screen has only what other targets leave of it."""
    hits = {target.name: spread.on(target) for target in targets}
    areas = {target.name: target.screen_polygon for target in targets if target.screen_polygon}
    if areas.get(SCREEN) == WHOLE_SCREEN:
        whole = hits.pop(SCREEN)
        largest_sr = _ON_SCREEN_RATIO * whole.area_sr
        hits[SCREEN] = _less(whole, [hit for name, hit in hits.items() if name != CAMERA and hit.area_sr < largest_sr])
    elif areas and SCREEN not in hits:
        # Where there are areas there is a screen, even if it has no name. Else an area would take the looks around it.
        hits[NOTHING] = _less(spread.on(_GUESSED_SCREEN), [hits[name] for name in areas])
    return hits


def weighed(hits: dict[str, Hit], elsewhere: float) -> dict[str, float]:
    """Probabilities by name. Each target has a prior weight of 1, and `NOTHING`, for none of them, of `elsewhere`.

    A look at a target falls anywhere on it, so a small one explains a hit better than a large one.
    """
    weights = {NOTHING: 0.0} | {name: chance / area_sr for name, (chance, area_sr) in hits.items()}
    uncovered = max(1 - sum(chance for chance, _ in hits.values()), 0.0)
    weights[NOTHING] += uncovered * elsewhere / _ELSEWHERE_SR
    total = sum(weights.values())
    return {name: weight / total for name, weight in weights.items()}


def _less(whole: Hit, parts: Sequence[Hit]) -> Hit:
    return Hit(max(whole.chance - sum(part.chance for part in parts), 0.0), whole.area_sr)
