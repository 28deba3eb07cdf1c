"""The screen as a target, and as the place of its areas."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from emc_gaze.attention.targets import MAX_TARGETS, SCREEN, WHOLE_SCREEN, AttentionTarget
from emc_gaze.geometry.screen import Screen
from emc_gaze.geometry.transform import IDENTITY, Transform

_WHOLE = AttentionTarget(name=SCREEN, screen_polygon=WHOLE_SCREEN)


def with_screen(targets: Sequence[AttentionTarget], screen: Screen | None, frame: str = "") -> list[AttentionTarget]:
    """Puts the areas on `screen`, and adds the built-in target for it, unless one has its name.

    `frame` is at the screen's centre, and replaces the screen's own pose.
    """
    if screen is None:
        return [*targets]
    if all(target.name != SCREEN for target in targets):
        targets = [*targets, _WHOLE]
    return [_placed(each, screen, frame) if each.screen_polygon and not each.size_m else each for each in targets]


@lru_cache(2 * MAX_TARGETS)
def _placed(area: AttentionTarget, screen: Screen, frame: str) -> AttentionTarget:
    pose = IDENTITY if frame else Transform.of_screen(screen)
    return replace(
        area, frame=frame, position_m=pose.position_m, orientation_xyzw=pose.orientation_xyzw, size_m=screen.size_m
    )
