"""What a re-aimed sitter does: a calibration grid with a still head, then other looks. They make one episode."""

from dataclasses import dataclass, replace

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.geometry.angles import direction_from_angles
from emc_gaze_training.portraits.light import Light
from emc_gaze_training.portraits.sitter import Pose
from emc_gaze_training.simulator.randomness import Random, pick
from emc_gaze_training.simulator.vectors import head_rotation

PHASES = ["grid"] * 9 + ["still"] * 2 + ["moved"] * 5 + ["around"] * 5 + ["untouched"] * 2 + ["lids"]
_MAX_HEAD_DEG = np.array([28, 20])  # beyond this, one photograph has too little of the face
_EYE_RANGE_DEG = np.array([[-38, -40], [38, 26]])  # in the head
_SHUT = 0.4  # the simulator's limit too


@dataclass(frozen=True, eq=False, kw_only=True)
class Look:
    phase: str
    pose: Pose
    point: Array | None  # on the screen, 0 to 1
    screen_size_rad: Array
    shift_m: Array  # of the head since the calibration. It is not drawn, but the ridge head reads it.

    @property
    def visible(self) -> bool:
        return min(self.pose.closures) < _SHUT


def plan_looks(random: Random) -> list[Look]:
    uniform, normal = random.uniform, random.normal
    size_deg = np.array([1, uniform(0.5, 0.7)]) * uniform(24, 50)
    # From the lens to the screen's middle, in screen sizes: the camera is above it, below it or beside it.
    middle_deg = size_deg * pick(random, {(0, -0.55): 7, (0, 0.55): 1, (0.55, 0): 0.5, (-0.55, 0): 0.5})
    posture_deg, head_share = normal(0, (5, 7)), uniform(0, 0.3)
    first_light, later_light, usual_droop_mm = Light.draw(random), Light.draw(random), normal(0.1, 0.3)
    looks = []
    for index, phase in enumerate(PHASES):
        still = phase in ("grid", "still")
        point: Array | None = np.array(divmod(index, 3))[::-1] * 0.4 + 0.1 if phase == "grid" else uniform(0, 1, 2)
        gaze_deg = middle_deg + (0.5 - np.asarray(point)) * size_deg
        head_deg = posture_deg + head_share * gaze_deg + normal(0, (1, 1) if still else (9, 7))
        if phase == "around":
            point, gaze_deg = None, uniform((-45, -45), (45, 30)) * pick(random, {1.0: 3, 0.25: 1})
            head_deg = uniform(0, 0.6) * gaze_deg + normal(0, (9, 8))
        elif phase == "untouched":
            point, head_deg = None, normal(0, 8, 2)
        head_deg = np.clip(head_deg, -_MAX_HEAD_DEG, _MAX_HEAD_DEG)
        gaze_deg = head_deg + np.clip(gaze_deg - head_deg, *_EYE_RANGE_DEG)
        pose = Pose(
            rotation=head_rotation(*head_deg),
            gaze=None if phase == "untouched" else direction_from_angles(np.radians(gaze_deg)),
            light=first_light if still or random.random() < 0.55 else later_light,
            droop_mm=usual_droop_mm + normal(0, 0.15 if still else 0.35),
        )
        looks.append(
            Look(
                phase=phase,
                pose=_with_lids_in_the_way(pose, random) if phase == "lids" else pose,
                point=point,
                screen_size_rad=np.radians(size_deg),
                shift_m=normal(0, (0.05, 0.03, 0.07)) * (0.05 if still else 1),
            )
        )
    return looks


def _with_lids_in_the_way(pose: Pose, random: Random) -> Pose:
    kind = pick(random, {"blink": 5, "wink": 3, "cover": 2})
    if kind == "cover":
        return replace(pose, covered_eye=int(random.integers(2)))
    if kind == "blink":
        closure = min(random.uniform(0.15, 1.3), 1)
        return replace(pose, closures=(closure, closure))
    shut, narrowed = min(random.uniform(0.7, 1.3), 1), random.uniform(0, 0.2)
    return replace(pose, closures=(shut, narrowed) if random.random() < 0.5 else (narrowed, shut))
