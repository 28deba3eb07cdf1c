"""How a person moves over time while following a script of targets. Optical frame, metres."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from emc_gaze.arrays import Array, unit
from emc_gaze.errors import SettingsError
from emc_gaze.geometry.angles import angle_between_rad
from emc_gaze_training.simulator.pose import Expression, Pose
from emc_gaze_training.simulator.randomness import Random, Seed, stream
from emc_gaze_training.simulator.seating import Seat, within_eye_range
from emc_gaze_training.simulator.vectors import head_rotation

PURSUIT_LAG_S = 0.03
_HEAD_LAG_S = 0.12
_BLINK_CLOSING_S, _BLINK_SHUT_S, _BLINK_OPENING_S = 0.08, 0.05, 0.17
_DRIFT_DEG = 0.04
_SWAY_DEG, _SWAY_M = 0.4, 0.0012
# The head turns about the neck, this far below and behind the eyes.
_NECK_M = np.array([0.0, 0.07, 0.075])


@dataclass(frozen=True, eq=False)
class Look:
    """One step of a script. A target that is a function of the seconds since the step began is pursued."""

    target_m: Array | Callable[[float], Array]
    duration_s: float
    # Where the head goes meanwhile, from its resting posture: yaw, pitch and roll, and x, y and z.
    turn_deg: tuple[float, float, float] = field(default=(0.0, 0.0, 0.0), kw_only=True)
    shift_m: tuple[float, float, float] = field(default=(0.0, 0.0, 0.0), kw_only=True)
    expression: Expression = field(default_factory=Expression, kw_only=True)

    def __post_init__(self) -> None:
        if not 0 < self.duration_s < np.inf:
            raise SettingsError(f"A look must last a positive number of seconds, not {self.duration_s}.")

    def position_m(self, elapsed_s: float) -> Array:
        """Return where the target is."""
        return np.asarray(self.target_m(max(elapsed_s, 0.0)) if callable(self.target_m) else self.target_m, float)


@dataclass(frozen=True, eq=False, kw_only=True)
class Moment:
    """One frame of a performance."""

    stamp_s: float
    # Which step of the script is showing, and where its target is.
    look_index: int
    target_m: Array
    # "latency" (still on the last target), "saccade", "fixation" or "pursuit".
    movement: str
    pose: Pose


def perform(
    script: Sequence[Look],
    seat: Seat | None = None,
    *,
    seed: Seed = 0,
    rate_hz: float = 30.0,
    blinks_s: Sequence[float] | None = None,
) -> list[Moment]:
    """Play a script. Blinks start at `blinks_s`, or by default about every four seconds."""
    if not script or not 0 < rate_hz < np.inf:
        raise SettingsError("A performance needs at least one look and a positive rate.")
    seat = seat or Seat()
    starts_s = np.cumsum([0.0, *(look.duration_s for look in script)])
    stamps_s = np.arange(max(round(starts_s[-1] * rate_hz), 1)) / rate_hz
    shown = np.searchsorted(starts_s[:-1], stamps_s + 1e-9, side="right") - 1
    gaze_m, movements = _move_eyes(
        script, starts_s, stamps_s, shown, np.asarray(seat.origin_m), stream(seed, "saccades")
    )
    sway = stream(seed, "sway")
    drift_m = (
        _wander(sway, stamps_s, 3) * np.radians(_DRIFT_DEG) * np.linalg.norm(gaze_m - seat.origin_m, axis=1)[:, None]
    )

    wanted_deg = [
        within_eye_range(seat.head_deg_for(point) + script[step].turn_deg, point - seat.origin_m)
        for point, step in zip(gaze_m, shown, strict=True)
    ]
    heads_deg = _lag(np.array(wanted_deg), rate_hz) + _SWAY_DEG * _wander(sway, stamps_s, 3)
    rotations = np.array([head_rotation(*angles) for angles in heads_deg])
    origins_m = seat.origin_m + _lag(np.array([script[step].shift_m for step in shown], float), rate_hz)
    origins_m += _SWAY_M * _wander(sway, stamps_s, 3) + (head_rotation(*seat.head_deg) - rotations) @ _NECK_M
    velocities = np.diff(origins_m, axis=0, prepend=origins_m[:1]) * rate_hz
    actions = _lag(np.array([list(vars(script[step].expression).values()) for step in shown], float), rate_hz)

    if blinks_s is None:
        blinks_s = np.cumsum(0.6 + stream(seed, "blinks").exponential(3.4, int(starts_s[-1] / 0.6) + 1)).tolist()
    shut = np.max([np.zeros_like(stamps_s), *(blink_curve(stamps_s - start_s) for start_s in blinks_s)], axis=0)
    lids_mm, pupils = 0.12 * _wander(sway, stamps_s, 1)[:, 0], 1 + 0.03 * _wander(sway, stamps_s, 1)[:, 0]
    return [
        Moment(
            stamp_s=float(stamps_s[frame]),
            look_index=int(step),
            target_m=script[step].position_m(stamps_s[frame] - starts_s[step]),
            movement=movements[frame],
            pose=Pose(
                origin_m=origins_m[frame],
                looks_at_m=gaze_m[frame] + drift_m[frame],
                head_rotation=rotations[frame],
                velocity_m_s=velocities[frame],
                blink=float(shut[frame]),
                lid_offset_mm=float(lids_mm[frame]),
                pupil_scale=float(pupils[frame]),
                expression=Expression(**dict(zip(vars(Expression()), np.clip(actions[frame], 0, 1), strict=True))),
            ),
        )
        for frame, step in enumerate(shown)
    ]


def saccade_duration_s(amplitude_deg: float) -> float:
    """Return how long a saccade takes, by the usual linear main sequence."""
    return 0.021 + 0.0022 * amplitude_deg


def blink_curve(elapsed_s: Array) -> Array:
    """Return how far the lids are shut: they fall fast and rise slowly."""
    closing = _ease(elapsed_s / _BLINK_CLOSING_S)
    opening = np.clip((elapsed_s - _BLINK_CLOSING_S - _BLINK_SHUT_S) / _BLINK_OPENING_S, 0, 1)
    return np.asarray(np.clip(closing * (1 - opening) ** 2, 0, 1))


def _ease(share: Array | float) -> Array:
    """The minimum-jerk path from 0 to 1."""
    x = np.clip(share, 0, 1)
    return np.asarray(x**3 * (10 - 15 * x + 6 * x * x))


def _move_eyes(
    script: Sequence[Look], starts_s: Array, stamps_s: Array, shown: Array, origin_m: Array, random: Random
) -> tuple[Array, list[str]]:
    latencies_s = np.clip(random.normal(0.19, 0.025, len(script)), 0.12, 0.28)
    points: list[Array] = []
    movements = []
    left_m = script[0].position_m(0)
    for frame, (stamp_s, step) in enumerate(zip(stamps_s, shown, strict=True)):
        if frame and step != shown[frame - 1]:
            left_m = points[-1]
        look, elapsed_s = script[step], stamp_s - starts_s[step]
        point = look.position_m(elapsed_s - PURSUIT_LAG_S)
        movement = "pursuit" if callable(look.target_m) else "fixation"
        amplitude_deg = float(np.degrees(angle_between_rad(left_m - origin_m, look.position_m(0) - origin_m)))
        done = (elapsed_s - latencies_s[step]) / saccade_duration_s(amplitude_deg)
        if amplitude_deg > 0.3 and done < 1:
            # Turn evenly, however the two targets differ in distance.
            start, end, share = left_m - origin_m, point - origin_m, _ease(done)
            reach_m = (1 - share) * np.linalg.norm(start) + share * np.linalg.norm(end)
            point = origin_m + unit((1 - share) * unit(start) + share * unit(end)) * reach_m
            movement = "saccade" if done > 0 else "latency"
        points.append(point)
        movements.append(movement)
    return np.array(points), movements


def _lag(wanted: Array, rate_hz: float) -> Array:
    """Follow rows of values as a critically damped mass would."""
    kept = np.exp(-1 / (rate_hz * _HEAD_LAG_S))
    followed = wanted.copy()
    for _ in range(2):
        for row in range(1, len(followed)):
            followed[row] += kept * (followed[row - 1] - followed[row])
    return followed


def _wander(random: Random, stamps_s: Array, columns: int) -> Array:
    """Return slow, smooth noise of about unit size."""
    rates_hz, phases = random.uniform(0.08, 0.7, (4, columns)), random.uniform(0, 2 * np.pi, (4, columns))
    return np.asarray(np.sin(2 * np.pi * rates_hz * stamps_s[:, None, None] + phases).sum(axis=1) / np.sqrt(2))
