"""The recipes for rendered sessions. Every plan has its own seeds, so nobody appears in two."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from emc_gaze.calibration.routines.patterns import POSE_HOLDS, PURSUIT_PATHS, grid, poisson_disk
from emc_gaze.errors import SettingsError
from emc_gaze.geometry.camera import Intrinsics
from emc_gaze.geometry.screen import Target
from emc_gaze.settings import refuse_unknown
from emc_gaze_training.simulator.anatomy import LID_SHAPES
from emc_gaze_training.simulator.appearance import SKIN_TONES
from emc_gaze_training.simulator.lighting import Light, make_light
from emc_gaze_training.simulator.person import Person, make_person
from emc_gaze_training.simulator.pose import Expression, Pose
from emc_gaze_training.simulator.randomness import pick, stream
from emc_gaze_training.simulator.scene import make_scene
from emc_gaze_training.simulator.seating import any_desk, keep_in_view, plain_desk, within_eye_range
from emc_gaze_training.simulator.sitting import FRAME_S, Sitting
from emc_gaze_training.simulator.vectors import bearing_deg, facing, head_rotation

_CENTRE = (0.5, 0.5)
# With the 3x3 grid they make 16 points, in an order that keeps every prefix spread out.
_EXTRA_POINTS = [(0.3, 0.3), (0.7, 0.7), (0.7, 0.3), (0.3, 0.7), (0.5, 0.7), (0.3, 0.5), (0.7, 0.5)]
# Yaw, pitch and roll of a hold of one degree. Left and right are the person's own.
_HOLD_AXES = dict(
    zip(POSE_HOLDS, [(1, 0, 0), (-1, 0, 0), (0, 0.75, 0), (0, -0.75, 0), (0, 0, -0.8), (0, 0, 0.8)], strict=True)
)
_IMAGE_SIZES = {(640, 480): 80, (1280, 720): 11, (320, 240): 9}
# A face smaller than this is seldom found.
_LEAST_PX_PER_M = 220
_HALF_BLINK_SHARE = 0.07
WIDE_LOOKS_DEG = {"left": (30, 0), "right": (-30, 0), "up": (0, 30), "down": (0, -30)}  # from the lens


def plan_sitting(plan: str, index: int, *, head: Path | None = None) -> Sitting:
    """Return person `index` of a plan, with all their shots."""
    refuse_unknown("plan", [plan], PLANS)
    if index < 0:
        raise SettingsError(f"People are counted from 0, not {index}.")
    return PLANS[plan](f"{plan}-{index:05d}", index, head)


def _training(seed: str, _index: int, head: Path | None) -> Sitting:
    random = stream(seed, "plan")
    camera = Intrinsics.from_fov(*pick(random, _IMAGE_SIZES), random.uniform(50, 80))
    desk, screen, seat = any_desk(random, camera)
    sitting = Sitting(
        person=make_person(seed, head=head),
        scene=make_scene(seed, camera, screen=screen),
        screen=screen,
        seat=seat,
        random=random,
        traits={"desk": desk},
        camera_known=random.random() < 1 / 3,
        face_only=True,
    )
    points = grid(9) if random.random() < 0.8 else poisson_disk(9, random)
    careless, frames = random.random() < 0.2, 2 if random.random() < 0.3 else 1
    for point in points:
        miss = random.normal(0, 0.2, 2) * (careless and random.random() < 0.15)
        sitting.hold("grid", point, frames, miss=(miss[0], miss[1]), expression=sitting.expression(0.04))
    for _ in range(8):
        sitting.hold("still", sitting.random_point(), expression=sitting.expression(0.12))
    for _ in range(14):
        _add_moved(sitting, reach=1.25)
    for visit in range(2):
        _add_return_visit(sitting, make_light(f"{seed} visit {visit}"))
    for _ in range(10):
        _add_look_around(sitting)
    sitting.pursue(str(random.choice(list(PURSUIT_PATHS))), random.uniform(0, 9.7) + FRAME_S * np.arange(6))
    _add_unseen_eyes(sitting)
    # A frame taken as a person clicks or shifts their gaze often catches the lids on their way down or up.
    for row in np.flatnonzero(random.random(len(sitting.shots)) < _HALF_BLINK_SHARE):
        shot = sitting.shots[row]
        sitting.shots[row] = replace(shot, pose=replace(shot.pose, blink=shot.pose.blink or random.uniform(0.1, 0.5)))
    return sitting


def _add_moved(sitting: Sitting, *, reach: float) -> None:
    light = sitting.scene.light.drifted(sitting.random) if sitting.random.random() < 0.3 else None
    move = sitting.head_move(reach)
    sitting.hold("moved", sitting.random_point(), light=light, expression=sitting.expression(0.25), **move)


def _add_return_visit(sitting: Sitting, other_light: Light) -> None:
    random = sitting.random
    seat = sitting.seat.retaken(random, sitting.scene.intrinsics)
    light = pick(random, {None: 3, sitting.scene.light.drifted(random): 4, other_light: 3})
    # Tiredness or alertness moves the lids for a whole visit.
    lids_mm = random.normal(0, 0.3)
    for _ in range(6):
        sitting.hold(
            "moved",
            sitting.random_point(),
            light=light,
            seat=seat,
            expression=sitting.expression(0.2),
            lid_offset_mm=lids_mm + random.normal(0, 0.25),
            **sitting.head_move(0.35),
        )


def _add_look_around(sitting: Sitting) -> None:
    random, camera = sitting.random, sitting.scene.intrinsics
    farthest_m = min(3.0, camera.fx_px / _LEAST_PX_PER_M)
    low_m, high_m = (0.3, min(1.2, farthest_m)) if random.random() < 0.8 else (min(1.2, farthest_m), farthest_m)
    ray = camera.rays(random.uniform(0, [camera.width_px, camera.height_px], (1, 2)))[0]
    origin_m = keep_in_view(ray * random.uniform(low_m, high_m), camera)

    angle, off_camera_deg = random.uniform(0, 2 * np.pi), 50 * random.random() ** 0.8 * (random.random() > 0.1)
    offset_deg = off_camera_deg * np.array([np.cos(angle), 0.8 * np.sin(angle)])
    to_camera_deg = bearing_deg(-origin_m)
    gaze = head_rotation(*to_camera_deg) @ facing(*offset_deg)
    target_m = origin_m + gaze * np.linalg.norm(origin_m) * (random.uniform(0.7, 1.4) if off_camera_deg else 1)
    head_deg = np.append(to_camera_deg + offset_deg * random.uniform(0.2, 0.85), 0) + random.normal(0, [10, 8, 6])
    pose = Pose(
        origin_m=origin_m,
        looks_at_m=target_m,
        head_rotation=head_rotation(*within_eye_range(head_deg, gaze)),
        lid_offset_mm=random.normal(0, 0.3),
        pupil_scale=random.uniform(0.85, 1.2),
        expression=sitting.expression(0.25),
    )
    light = sitting.scene.light.drifted(random) if random.random() < 0.5 else None
    sitting.add("around", Target(position_m=tuple(target_m)), [pose], light=light)


def _add_unseen_eyes(sitting: Sitting) -> None:
    random = sitting.random
    sitting.hold("hidden", sitting.random_point(), blink=min(random.uniform(0.7, 1.3), 1), **sitting.head_move(0.7))
    for _ in range(random.integers(1, 3)):
        cover = pick(random, {"sunglasses": 5, "hand": 3, "object": 2})
        sitting.hold("hidden", sitting.random_point(), cover=cover, **sitting.head_move(0.7))


def _balanced_person(seed: str, index: int, head: Path | None) -> Person:
    """Any 15 in a row share skin tones and lid shapes evenly, with glasses on a third of each group."""
    lid_shape = list(LID_SHAPES)[(index // 3 + index // 15) % len(LID_SHAPES)]
    skin_tone = SKIN_TONES[index % len(SKIN_TONES)]
    return make_person(seed, head=head, skin_tone=skin_tone, lid_shape=lid_shape, glasses=index % 3 == 2)


def _at_plain_desk(seed: str, index: int, head: Path | None, light: str | None = None) -> Sitting:
    random = stream(seed, "plan")
    screen, seat = plain_desk(random)
    return Sitting(
        person=_balanced_person(seed, index, head),
        scene=make_scene(seed, Intrinsics.from_fov(640, 480, random.uniform(55, 70)), screen=screen, light=light),
        screen=screen,
        seat=seat,
        random=random,
        traits={"desk": "above"},
    )


def _wide(seed: str, index: int, head: Path | None) -> Sitting:
    """Each of the wide looks twice: made mostly by the eyes, and shared evenly with the head."""
    sitting = replace(_at_plain_desk(seed, index, head), camera_known=True, face_only=True)
    origin_m = np.asarray(sitting.seat.origin_m)
    to_camera_deg = bearing_deg(-origin_m)
    for phase, offset_deg in WIDE_LOOKS_DEG.items():
        gaze = head_rotation(*to_camera_deg) @ facing(*offset_deg)
        target_m = origin_m + gaze * np.linalg.norm(origin_m)
        for head_share in (0.2, 0.5):
            head_deg = np.append(to_camera_deg + np.multiply(offset_deg, head_share), 0) + sitting.random.normal(
                0, 4, 3
            )
            pose = Pose(origin_m=origin_m, looks_at_m=target_m, head_rotation=head_rotation(*head_deg))
            sitting.add(phase, Target(position_m=tuple(target_m)), [pose])
    return sitting


def _calibrated_at_plain_desk(seed: str, index: int, head: Path | None, light: str | None = None) -> Sitting:
    sitting = _at_plain_desk(seed, index, head, light)
    for point in grid(9):
        sitting.hold("grid", point, 5)
    return sitting


def _benchmark(seed: str, index: int, head: Path | None, light: str | None = None) -> Sitting:
    sitting = _calibrated_at_plain_desk(seed, index, head, light)
    for point in _EXTRA_POINTS:
        sitting.hold("extra", point, 2)
    for _ in range(15):
        sitting.hold("still", sitting.random_point())
    for _ in range(36):
        _add_moved(sitting, reach=1.0)
    centre_m = sitting.screen.plane.position_m(_CENTRE)
    poses = []
    for angle in np.linspace(0, 2 * np.pi, 12, endpoint=False):
        turn_deg = np.array([18 * np.cos(angle), 13 * np.sin(angle), 4 * np.sin(2 * angle)])
        shift_m = np.array([0.03 * np.cos(angle + 1), -0.015 * np.sin(angle), 0.035 * np.cos(2 * angle)])
        poses.append(sitting.pose(centre_m, turn_deg=turn_deg, shift_m=shift_m))
    sitting.add("head_motion", Target(point=_CENTRE), poses)
    return sitting


def _basic_benchmark(seed: str, index: int, head: Path | None) -> Sitting:
    """The benchmark's recipe with nothing over the eyes, no expressions, and light from the front."""
    sitting = _benchmark(seed, index, head, "even")
    person = sitting.person
    traits = person.traits | {"glasses": "no", "fringe": "no"}
    sitting.person = replace(person, glasses=None, fringe_mm=person.fringe_mm[:0], traits=traits)
    sitting.shots = [replace(shot, pose=replace(shot.pose, expression=Expression())) for shot in sitting.shots]
    return sitting


def _protocol(seed: str, index: int, head: Path | None) -> Sitting:
    sitting = _calibrated_at_plain_desk(seed, index, head)
    random = sitting.random
    for point in poisson_disk(12, random):
        sitting.hold("still", point, 2)
    for phase, axes in _HOLD_AXES.items():
        turn_deg = np.multiply(axes, random.uniform(14, 25))
        # A head turns about its neck, which carries the eyes along.
        shift_m = np.radians([turn_deg[0] - turn_deg[2], -turn_deg[1], 0]) * 0.08 + random.normal(0, 0.01, 3)
        held = replace(
            sitting.seat, origin_m=sitting.seat.origin_m + shift_m, head_deg=sitting.seat.head_deg + turn_deg
        )
        for point in poisson_disk(4, random):
            sitting.hold(phase, point, 2, seat=held)
    sitting.pursue(list(PURSUIT_PATHS)[index // 3 % len(PURSUIT_PATHS)], np.arange(60) / 6)
    return sitting


PLANS: dict[str, Callable[[str, int, Path | None], Sitting]] = {
    "training": _training,
    "validation": _benchmark,
    "benchmark": _benchmark,
    "benchmark-basic": _basic_benchmark,
    "protocol": _protocol,
    "protocol-test": _protocol,
    "wide": _wide,
    "wide-test": _wide,
}
