"""What a calibration stage tells of its work, so that a bag can repeat it."""

from dataclasses import dataclass

from emc_gaze.geometry.screen import Screen, Target
from emc_gaze.storage.samples import Sample

CLICK = "click"
FORGET_CLICKS = "forget_clicks"


@dataclass(frozen=True, eq=False, kw_only=True)
class Event:
    """A look at a target that has just ended, or a click."""

    kind: str  # that of the job which the look was for, CLICK or FORGET_CLICKS
    face_id: int | None
    screen: Screen
    target: Target | None = None
    index: int = 0
    step: int = 0
    step_count: int = 0  # 0 outside a routine
    attempts: int = 1
    lost: int = 0
    samples: tuple[Sample, ...] = ()
    stamp_s: float = 0.0  # of the latest frame; whoever sends the event on sets it
