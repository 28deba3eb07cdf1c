"""One person's sitting as a list of shots, and the moves from which plans compose it."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.calibration.routines.patterns import pursuit_points
from emc_gaze.geometry.screen import Point, Screen, Target
from emc_gaze_training.simulator.behaviour import PURSUIT_LAG_S
from emc_gaze_training.simulator.lighting import Light
from emc_gaze_training.simulator.person import Person
from emc_gaze_training.simulator.pose import Expression, Pose
from emc_gaze_training.simulator.randomness import Random, pick
from emc_gaze_training.simulator.scene import Scene
from emc_gaze_training.simulator.seating import Seat, keep_in_view

FRAME_S = 1 / 30
_BETWEEN_LOOKS_S = 1.0
_PURSUIT_S = 10.0


@dataclass(frozen=True, eq=False, kw_only=True)
class Shot:
    """One frame to render. `target` is what the person was asked to look at; `pose` is what they do."""

    phase: str
    target_index: int
    target: Target
    stamp_s: float
    pose: Pose
    light: Light


@dataclass(eq=False, kw_only=True)
class Sitting:
    """A person at a screen. Its methods add shots."""

    person: Person
    scene: Scene
    screen: Screen
    seat: Seat
    random: Random
    traits: dict[str, Any] = field(default_factory=dict)
    # Whether the face finder is given the true intrinsics.
    camera_known: bool = False
    # Whether to render the head's region alone.
    face_only: bool = False
    shots: list[Shot] = field(default_factory=list)

    def add(
        self,
        phase: str,
        target: Target,
        poses: list[Pose],
        *,
        light: Light | None = None,
        gap_s: float = _BETWEEN_LOOKS_S,
    ) -> None:
        """Add the frames of one look."""
        index, start_s = (self.shots[-1].target_index + 1, self.shots[-1].stamp_s + gap_s) if self.shots else (0, 0.0)
        self.shots += [
            Shot(
                phase=phase,
                target_index=index,
                target=target,
                stamp_s=start_s + frame * FRAME_S,
                pose=pose,
                light=light or self.scene.light,
            )
            for frame, pose in enumerate(poses)
        ]

    def pose(self, looks_at_m: Array, *, seat: Seat | None = None, **details: Any) -> Pose:
        """Return a look by someone who tries to hold still. `details` go to `Seat.look`."""
        seat, random = seat or self.seat, self.random
        turn_deg = details.pop("turn_deg", 0) + random.normal(0, 1.2, 3)
        origin_m = seat.origin_m + random.normal(0, 0.003, 3) + details.pop("shift_m", 0)
        shift_m = keep_in_view(origin_m, self.scene.intrinsics) - seat.origin_m
        eyes = {"lid_offset_mm": random.normal(0, 0.3), "pupil_scale": random.uniform(0.85, 1.2)}
        return seat.look(looks_at_m, turn_deg=turn_deg, shift_m=shift_m, **(eyes | details))

    def hold(
        self,
        phase: str,
        point: Point,
        frames: int = 1,
        *,
        light: Light | None = None,
        miss: Point = (0, 0),
        **details: Any,
    ) -> None:
        """Add a steady look at a point of the screen, which lands `miss` away from it."""
        first = self.pose(self.screen.plane.position_m(np.add(point, miss)), **details)
        later = [
            replace(
                first,
                origin_m=first.origin_m + self.random.normal(0, 0.0005, 3),
                lid_offset_mm=first.lid_offset_mm + self.random.normal(0, 0.1),
            )
            for _ in range(frames - 1)
        ]
        self.add(phase, Target(point=point), [first, *later], light=light)

    def pursue(self, path: str, stamps_s: Array) -> None:
        """Add frames of a pursuit that takes ten seconds for the whole path. Each has its own target."""
        steady = self.pose(np.asarray(self.seat.rest_target_m))
        turn_deg, gaps_s = self.random.normal(0, 1.2, 3), np.diff(stamps_s, prepend=stamps_s[0] - _BETWEEN_LOOKS_S)
        for stamp_s, gap_s in zip(stamps_s, gaps_s, strict=True):
            shown, seen = pursuit_points(path, np.clip([stamp_s, stamp_s - PURSUIT_LAG_S], 0, None) / _PURSUIT_S)
            pose = self.seat.look(
                self.screen.plane.position_m(seen),
                turn_deg=turn_deg,
                shift_m=steady.origin_m - self.seat.origin_m,
                lid_offset_mm=steady.lid_offset_mm,
                pupil_scale=steady.pupil_scale,
            )
            self.add("pursuit", Target(point=tuple(shown)), [pose], gap_s=float(gap_s))
        self.traits["pursuit_path"] = path

    def random_point(self) -> Point:
        """Draw a point of the screen."""
        x, y = self.random.uniform(0.02, 0.98, 2).tolist()
        return x, y

    def head_move(self, reach: float = 1.0) -> dict[str, Any]:
        """Draw a move away from the seat. At a `reach` of 1, yaw goes to 25 degrees and pitch to 20."""
        random = self.random
        size = random.uniform(0.2, 1) * reach
        return {
            "turn_deg": size * np.array([random.uniform(-25, 25), random.uniform(-20, 20), random.normal(0, 7)]),
            "shift_m": size * random.normal(0, [0.045, 0.03, 0.06]),
            "velocity_m_s": random.normal(0, [0.07, 0.04, 0.03]) * (random.random() < 0.3),
        }

    def expression(self, chance: float) -> Expression:
        """Draw one or two facial actions with the given chance, else none."""
        odds = {"smile": 4, "squint": 2, "brow_raise": 2, "frown": 1.5, "mouth_open": 2}
        count = int(self.random.integers(1, 3)) if self.random.random() < chance else 0
        return Expression(**{pick(self.random, odds): self.random.uniform(0.15, 1) for _ in range(count)})
