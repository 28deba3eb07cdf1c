"""Attention targets for recordings, which have no TF."""

from pathlib import Path

from emc_gaze.attention import AttentionTarget, load_targets
from emc_gaze.errors import SettingsError
from emc_gaze.geometry.screen import Screen
from emc_gaze.storage.table import NO_TARGET


def load_fixed_targets(path: str | Path, screen: Screen | None) -> tuple[AttentionTarget, ...]:
    targets = load_targets(path, screen)
    for target in targets:
        if target.frame:
            raise SettingsError(
                f"The target {target.name!r} is in the frame {target.frame!r}, and there is no TF here. "
                "Give it in the camera's optical frame, with no `frame`; or for a bag, record attention/located."
            )
        if target.name == NO_TARGET:
            raise SettingsError(f"In tables, {NO_TARGET!r} stands for no target. Give that target another name.")
    return targets
