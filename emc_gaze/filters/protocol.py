"""What a filter must do, and the steps that filters share."""

import math
from dataclasses import replace
from typing import Protocol, runtime_checkable

from emc_gaze.arrays import unit
from emc_gaze.gaze import Gaze


@runtime_checkable
class Filter(Protocol):
    """Smooths one face. It gets valid gazes only, and none of falling lids."""

    def update(self, gaze: Gaze, step_s: float) -> Gaze:
        """`step_s` is the time since the last call, and infinite at the first. Keep the ray and the point in step."""


def low_pass_share(cutoff_hz: float, step_s: float) -> float:
    """The weight of a new value in a first-order low-pass filter."""
    return 1 / (1 + 1 / (2 * math.pi * cutoff_hz * step_s))


def mixed(last: Gaze, new: Gaze, share: float) -> Gaze:
    """`share` of the way from one to the other."""
    point = new.point
    if point is not None and last.point is not None:
        x, y = (old + share * (now - old) for old, now in zip(last.point, point, strict=True))
        point = (x, y)
    return replace(
        new,
        point=point,
        origin=last.origin + share * (new.origin - last.origin),
        direction=unit(last.direction + share * (new.direction - last.direction)),
    )
