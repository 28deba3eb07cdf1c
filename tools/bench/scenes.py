"""Rendered films of people in front of a robot. Each is rendered once and kept."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from rich.progress import track

from emc_gaze.arrays import Array
from emc_gaze.geometry.camera import Intrinsics
from emc_gaze.storage.archive import Format
from emc_gaze_training.corpus import Corpus
from emc_gaze_training.simulator import Look, Person, Pose, Scene, Seat, head_rotation, make_scene, perform, render
from emc_gaze_training.simulator.plans import plan_sitting
from emc_gaze_training.simulator.randomness import Random, stream
from emc_gaze_training.simulator.vectors import bearing_deg, facing

VGA, HD = (640, 480), (1280, 720)
RATE_HZ = 10
CROSSINGS = 10
# Yaw and pitch from the eyes, counted from the camera.
_OBJECTS_DEG = [(yaw, -15) for yaw in (-30, -15, 0, 15, 30)]
_HANDS_DEG = [(0, -10), (-25, 5), (25, -25), (25, 5), (-25, -25)]
CALIBRATION_LOOKS = len(_HANDS_DEG)
_CAMERA_M = np.zeros(3)
_SCENE = Format("scene", version=1, max_unpacked_mb=256)

Cast = list[list[tuple[Person, Pose]]]  # for each frame
Truth = dict[str, Array]


@dataclass(frozen=True, eq=False)
class Film:
    """The empty room is kept once, and of each frame the rectangle that differs from it."""

    camera: Intrinsics
    arrays: dict[str, Array]

    def images(self) -> Iterator[Array]:
        pieces = np.split(self.arrays["jpegs"], self.arrays["jpeg_ends"][:-1])
        for jpeg, (left, top, width, height) in zip(pieces, self.arrays["boxes_px"], strict=True):
            rgb = self.arrays["room"].copy()
            rgb[top : top + height, left : left + width] = cv2.imdecode(jpeg, cv2.IMREAD_COLOR)
            yield rgb


def objects_film(corpus: Corpus, index: int, size_px: tuple[int, int]) -> Film:
    """At 1 m: five looks at a hand, then three at each of five objects."""

    def stage(person: Person, random: Random) -> tuple[Cast, Truth]:
        seat = _seat(random, 1.0, follow=random.uniform(0.2, 0.6))
        objects_m = np.array([_toward(seat, angles_deg, 1.0) for angles_deg in _OBJECTS_DEG])
        order = np.concatenate([random.permutation(len(objects_m)) for _ in range(3)])
        script = [Look(_toward(seat, angles_deg, 0.7), 1.0) for angles_deg in _HANDS_DEG]
        script += [Look(objects_m[each], 1.0, turn_deg=tuple(random.normal(0, [3, 2, 1.5]))) for each in order]
        cast, truth = _performed(person, script, seat)
        return cast, truth | {"objects_m": objects_m, "object": order}

    return _film(corpus, index, "objects", size_px, stage)


def contact_film(corpus: Corpus, index: int, distance_m: float) -> Film:
    """Five looks into the camera, each followed by one 10 to 30 degrees off it. The head turns as it likes."""

    def stage(person: Person, random: Random) -> tuple[Cast, Truth]:
        seat, script = _seat(random, distance_m, follow=random.uniform(0.2, 0.6)), []
        for off_deg in random.permutation([10, 15, 20, 25, 30]):
            around_rad = random.uniform(0, 2 * np.pi)
            away_m = _toward(seat, off_deg * np.array([np.cos(around_rad), np.sin(around_rad)]), distance_m)
            script += [Look(at_m, 1.0, turn_deg=tuple(random.normal(0, [8, 4, 2]))) for at_m in (_CAMERA_M, away_m)]
        return _performed(person, script, seat)

    return _film(corpus, index, f"contact-{distance_m:g}m", HD, stage)


def range_film(corpus: Corpus, index: int, distance_m: float) -> Film:
    """Two seconds of someone who stands anywhere in the view and looks at the camera."""

    def stage(person: Person, random: Random) -> tuple[Cast, Truth]:
        return _performed(person, [Look(_CAMERA_M, 2.0)], _seat(random, distance_m, follow=0, spread=(0.4, 0.15)))

    return _film(corpus, index, f"range-{distance_m:g}m", HD, stage)


def crossing_film(corpus: Corpus, index: int, *, near_m: float, far_m: float, crossing_s: float, rate_hz: int) -> Film:
    """Two people of a height swing from side to side, so that the nearer hides the other each time they cross."""

    def stage(near: Person, random: Random) -> tuple[Cast, Truth]:
        far = plan_sitting(corpus.plan, index + 1, head=corpus.head).person
        phases_rad = np.pi * np.arange(-rate_hz, CROSSINGS * crossing_s * rate_hz).clip(0) / rate_hz / crossing_s
        cast: Cast = [[] for _ in phases_rad]
        for person, depth_m, side in ((near, near_m, 1), (far, far_m, -1)):
            reach_m, height_m = side * 0.3 * depth_m, random.normal(0, 0.015)
            for people, phase_rad in zip(cast, phases_rad, strict=True):
                origin_m = np.array([reach_m * np.cos(phase_rad), height_m, depth_m])
                speed_m_s = -reach_m * np.sin(phase_rad) * np.pi / crossing_s
                turn = head_rotation(*bearing_deg(-origin_m) + np.array([15 * np.tanh(speed_m_s / 0.3), 0]))
                velocity_m_s = np.array([speed_m_s, 0, 0])
                pose = Pose(origin_m=origin_m, looks_at_m=_CAMERA_M, head_rotation=turn, velocity_m_s=velocity_m_s)
                people.append((person, pose))
        return cast, {}

    return _film(corpus, index, f"crossing-{near_m:g}m-{far_m:g}m-{crossing_s:g}s-{rate_hz}hz", VGA, stage)


def _seat(random: Random, distance_m: float, *, follow: float, spread: tuple[float, float] = (0.15, 0.05)) -> Seat:
    ray = np.append(random.uniform(-1, 1, 2) * spread, 1)
    head_deg = np.append(bearing_deg(-ray), 0) + random.normal(0, [3, 4, 2])
    origin_m = distance_m * ray / np.linalg.norm(ray)
    return Seat(origin_m=origin_m, head_deg=head_deg, rest_target_m=_CAMERA_M, follow=(follow, follow))


def _toward(seat: Seat, angles_deg: Array | Sequence[float], distance_m: float) -> Array:
    origin_m = np.asarray(seat.origin_m)
    return np.asarray(origin_m + distance_m * facing(*bearing_deg(-origin_m) + angles_deg))


def _performed(person: Person, script: Sequence[Look], seat: Seat) -> tuple[Cast, Truth]:
    moments = perform(script, seat, seed=person.seed, rate_hz=RATE_HZ)
    return [[(person, moment.pose)] for moment in moments], {
        "look": np.array([moment.look_index for moment in moments]),
        "target_m": np.array([moment.target_m for moment in moments]),
        "fixating": np.array([moment.movement == "fixation" for moment in moments]),
    }


def _film(
    corpus: Corpus,
    index: int,
    name: str,
    size_px: tuple[int, int],
    stage: Callable[[Person, Random], tuple[Cast, Truth]],
) -> Film:
    stem = corpus.path(index).stem
    camera = Intrinsics.from_fov(*size_px, stream(stem, "robot's camera").uniform(55, 70))
    path = corpus.folder / f"{stem}-{name}-{size_px[0]}.scene"
    if not path.exists():
        sitting = plan_sitting(corpus.plan, index, head=corpus.head)
        scene = make_scene(sitting.scene.seed, camera, light=sitting.scene.light.kind)
        cast, truth = stage(sitting.person, stream(stem, name))
        corpus.folder.mkdir(parents=True, exist_ok=True)
        _SCENE.write(path, {}, _shoot(scene, cast, path.stem) | truth)
    with _SCENE.read(path) as (_, arrays):
        return Film(camera, arrays)


def _shoot(scene: Scene, cast: Cast, title: str) -> dict[str, Array]:
    room, jpegs, boxes_px = scene.backdrop(developed=True), [], []
    for number, people in enumerate(track(cast, f"Filming {title}", transient=True)):
        rgb = render(scene, people, index=number, face_only=True).rgb
        left, top, width, height = cv2.boundingRect(cv2.extractChannel(cv2.absdiff(rgb, room), 1))
        boxes_px.append((left, top, width, height))
        piece = rgb[top : top + height, left : left + width]
        jpegs.append(cv2.imencode(".jpg", piece, [cv2.IMWRITE_JPEG_QUALITY, 98])[1])
    return {
        "room": room,
        "jpegs": np.concatenate(jpegs),
        "jpeg_ends": np.cumsum([len(jpeg) for jpeg in jpegs]),
        "boxes_px": np.array(boxes_px),
        "origins_m": np.array([[pose.origin_m for _, pose in people] for people in cast]),
    }
