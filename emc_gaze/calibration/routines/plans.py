"""Routines as plain data: what to show, for how long, and what to tell the person."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from itertools import pairwise

import numpy as np

from emc_gaze.calibration.fit.touch_up import TOUCH_UP
from emc_gaze.calibration.routines.patterns import POSE_HOLDS, PURSUIT_PATHS, grid, poisson_disk, pursuit_points
from emc_gaze.geometry.screen import Point

DEFAULT_ROUTINE = "grid9"
CALIBRATIONS = ("grid5", "grid9", "grid16", "pursuit", "points")
ROUTINES = (*CALIBRATIONS, "validate", "redo", TOUCH_UP, "record")

CENTER = (0.5, 0.5)
# On no grid and no pursuit line. Half of them lie beyond the grids, where gaze is at its worst.
VALIDATION_POINTS = ((0.3, 0.2), (0.7, 0.05), (0.95, 0.3), (0.7, 0.4), (0.7, 0.8), (0.3, 0.95), (0.05, 0.7), (0.3, 0.6))

_READING_S_PER_WORD = 0.25
_QUERY_SAMPLES = 2
_LOOK = "Look at the centre of each dot."
_FOLLOW = "Follow the dot with your eyes."
_POSES = (
    "Turn your head a little to your left",
    "Turn your head a little to your right",
    "Raise your chin a little",
    "Lower your chin a little",
    "Tilt your head toward your left shoulder",
    "Tilt your head toward your right shoulder",
)


class Task(Enum):
    """What the person does during a step, and so which frames it keeps."""

    REST = "rest"  # a run of steady frames
    MEASURE = "measure"  # every frame, whatever it shows
    FOLLOW = "follow"  # frames along the target's path
    MOVE_HEAD = "move_head"  # frames spread over the step


@dataclass(frozen=True, kw_only=True)
class Step:
    task: Task
    phase: str
    point: Point  # where the target starts
    instruction: str
    index: int = 0
    lead_s: float = 0.5  # the target is shown, but no frame counts yet
    duration_s: float = 0.0  # a resting step has none: it ends once the eyes are steady
    max_samples: int | None = None
    end: Point | None = None  # of a straight line
    path: str | None = None  # one of `PURSUIT_PATHS`

    def point_at(self, progress: float) -> Point:
        progress = min(max(progress, 0.0), 1.0)
        if self.path is not None:
            x, y = pursuit_points(self.path, np.array(progress)).tolist()
        else:
            eased = progress * progress * (3 - 2 * progress)  # eyes lose a target that starts at full speed
            x, y = (
                start + eased * (end - start) for start, end in zip(self.point, self.end or self.point, strict=True)
            )
        return x, y


def calibration(name: str, points: Sequence[Point] = (), *, head_motion: bool = False) -> list[Step]:
    """One of `CALIBRATIONS`. Only "points" reads `points`."""
    if name == "pursuit":
        steps = _anchors_and_lines()
    else:
        steps = _rests(points if name == "points" else grid(int(name.removeprefix("grid"))), "grid", _LOOK)
    if head_motion:
        steps.append(
            Step(
                task=Task.MOVE_HEAD,
                phase="head_motion",
                point=CENTER,
                instruction="Keep looking at the dot, and slowly turn your head: left, right, up and down.",
                duration_s=6.0,
                max_samples=24,
            )
        )
    return _numbered(steps)


def validation(points: Sequence[Point]) -> list[Step]:
    return _numbered(
        [Step(task=Task.MEASURE, phase="validation", point=at, instruction=_LOOK, duration_s=0.6) for at in points]
    )


def touch_up(point: Point) -> list[Step]:
    return _numbered(_rests([point], TOUCH_UP, "Look at the centre of the dot."))


def recording(rng: np.random.Generator) -> list[Step]:
    """EMC-Gaze's protocol: 45 targets, then the five pursuit paths."""
    still = "Keep your head still, and look at each dot."
    steps = _rests(grid(9), "grid", still) + _rests(poisson_disk(12, rng), "still", still, _QUERY_SAMPLES)
    for phase, pose in zip(POSE_HOLDS, _POSES, strict=True):
        steps += _rests(poisson_disk(4, rng), phase, f"{pose}. Hold it there, and look at each dot.", _QUERY_SAMPLES)
    for path in PURSUIT_PATHS:
        x, y = pursuit_points(path, np.array(0.0)).tolist()
        steps.append(
            Step(
                task=Task.FOLLOW,
                phase="pursuit",
                point=(x, y),
                instruction=f"Face the screen. {_FOLLOW}",
                lead_s=1.0,
                duration_s=6.0 if path in ("horizontal", "vertical") else 12.0,
                max_samples=120,
                path=path,
            )
        )
    return _numbered(steps)


def paced(steps: Sequence[Step], time_scale: float) -> list[Step]:
    """Leave time to read each new instruction, and stretch all times by `time_scale`."""
    earlier = [None, *(step.instruction for step in steps)]
    return [
        replace(
            step,
            lead_s=time_scale * (step.lead_s + _reading_s(step.instruction) * (step.instruction != instruction)),
            duration_s=time_scale * step.duration_s,
        )
        for step, instruction in zip(steps, earlier, strict=False)
    ]


def _reading_s(instruction: str) -> float:
    return _READING_S_PER_WORD * len(instruction.split())


def _rests(points: Sequence[Point], phase: str, instruction: str, max_samples: int | None = None) -> list[Step]:
    return [
        Step(task=Task.REST, phase=phase, point=point, instruction=instruction, max_samples=max_samples)
        for point in points
    ]


def _anchors_and_lines() -> list[Step]:
    top_left, top_right, center, bottom_left, bottom_right = grid(5)
    instruction = "Look at the dot, and follow it when it moves."
    # The lines run in opposite directions, so that the eyes' lag cancels out.
    anchors = _rests([top_left, top_right, bottom_right, bottom_left, center], "grid", instruction)
    steps = anchors[:1]
    for start, end in pairwise(anchors):
        line = replace(start, task=Task.FOLLOW, phase="pursuit", lead_s=0.0, duration_s=2.5, max_samples=8)
        steps += [replace(line, end=end.point), replace(end, lead_s=0.0)]
    return steps


def _numbered(steps: Sequence[Step]) -> list[Step]:
    """Moving targets are numbered last, so that a report's targets count up without gaps."""
    order = sorted(range(len(steps)), key=lambda row: steps[row].task is Task.FOLLOW)
    return [replace(step, index=order.index(row)) for row, step in enumerate(steps)]
