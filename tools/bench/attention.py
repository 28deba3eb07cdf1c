"""A robot's questions, on rendered people: which object, is it eye contact, how far away, and who is who."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from emc_gaze import Gaze, Target, Tracker
from emc_gaze.arrays import Array
from emc_gaze.attention import CAMERA, Attention, AttentionTarget, AttentionTracker
from emc_gaze.calibration.profiles.profile import Profile, fit_as_labelled
from emc_gaze.estimation.features import Features
from emc_gaze.faces.face import Face
from emc_gaze.geometry.angles import angle_between_rad
from emc_gaze.pipeline import Pipeline
from emc_gaze.storage.samples import Sample
from emc_gaze_training.corpus import Corpus
from emc_gaze_training.evaluation.document import Table
from tools.bench import scenes
from tools.bench.scenes import CALIBRATION_LOOKS, CROSSINGS, HD, RATE_HZ, VGA, Film

_T = TypeVar("_T")

PEOPLE = 10
_OBJECT_RADIUS_M = 0.04
_HEAD_CONE_DEG = 10
_CONTACT_DISTANCES_M = (0.5, 1.0, 2.0)
_RANGES_M = (2.0, 3.0, 4.0)
# The two people's distances, the time from one crossing to the next, and the frame rate.
_CROSSINGS = [(0.8, 1.3, 1.5, 15), (1.0, 1.25, 1.2, 30), (0.7, 1.0, 3.0, 10), (1.2, 1.6, 2.0, 15)]


def attention_tables(corpus: Corpus, people: int = PEOPLE) -> Iterator[Table]:
    yield objects_table(corpus, people)
    yield contact_table(corpus, people)
    yield range_table(corpus, people)
    yield crossing_table(corpus)


class _Run:
    """A film whose faces are found once."""

    def __init__(self, film: Film, rate_hz: float = RATE_HZ) -> None:
        self.truth, self.tracker = film.arrays, Tracker()
        self.faces: list[list[Face]] = [
            self.tracker.pipeline.finder.update(rgb, number / rate_hz, film.camera)
            for number, rgb in enumerate(film.images())
        ]
        pipeline = self._pipeline()
        self._plain = [*map(pipeline.step, self.faces)]
        self.features: list[list[Features]] = [step.features for step in self._plain]

    def gazes(self, profile: Profile | None = None) -> list[list[Gaze]]:
        if profile is None:
            return [step.gazes for step in self._plain]
        pipeline = self._pipeline()
        pipeline.calibrator.owners.give(profile)
        return [pipeline.step(faces).gazes for faces in self.faces]

    def _pipeline(self) -> Pipeline:
        return Pipeline(self.tracker.model, self.tracker.screen, self.tracker.settings)

    def profile(self) -> Profile | None:
        """Never refused: a person whose eyes are read badly must count too."""
        targets_m = self.truth["target_m"]
        samples = [
            Sample(face=self.faces[row][0], target=Target(position_m=tuple(targets_m[row])), target_index=look)
            for look in range(CALIBRATION_LOOKS)
            for row in self.rows(look)[-5:]
            if self.faces[row] and not self.features[row][0].reason
        ]
        return fit_as_labelled(self.tracker.model, self.tracker.screen, samples) if samples else None

    def rows(self, look: int) -> Array:
        return np.flatnonzero((self.truth["look"] == look) & self.truth["fixating"])

    def by_look(self, names: Sequence[_T]) -> list[_T]:
        """The value in the last frame of each look."""
        return list(dict(zip(self.truth["look"].tolist(), names, strict=True)).values())

    def named(self, frames: list[list[Gaze]], targets: Sequence[AttentionTarget] = ()) -> list[str]:
        return [each.target if each else "" for each in self.attended(frames, targets)]

    def attended(self, frames: list[list[Gaze]], targets: Sequence[AttentionTarget] = ()) -> list[Attention | None]:
        attention = AttentionTracker(self.tracker.settings)
        answers = [attention.update(gazes, number / RATE_HZ, targets)[0] for number, gazes in enumerate(frames)]
        return self.by_look([each[0] if each else None for each in answers])

    def nearest(self, frames: list[list[Gaze]], positions_m: Array) -> list[str]:
        return self.by_look([str(_off_deg(gazes[0], positions_m).argmin()) if gazes else "" for gazes in frames])

    def errors_deg(self, frames: list[list[Gaze]], first_look: int = 0) -> list[float]:
        true = self.truth["target_m"] - self.truth["origins_m"][:, 0]
        rows = np.flatnonzero(self.truth["fixating"] & (self.truth["look"] >= first_look))
        found = [(frames[row][0].direction, true[row]) for row in rows if frames[row]]
        return [float(np.degrees(angle_between_rad(*pair))) for pair in found]


def _heads(frames: list[list[Gaze]]) -> list[list[Gaze]]:
    return [[replace(gaze, direction=gaze.head_direction) for gaze in gazes] for gazes in frames]


def _off_deg(gaze: Gaze, positions_m: Array) -> Array:
    return np.asarray(np.degrees(angle_between_rad(gaze.direction, positions_m - gaze.origin)))


def objects_table(corpus: Corpus, people: int) -> Table:
    rows = []
    for size_px in (VGA, HD):
        outcomes: dict[str, Counter[str]] = {}
        errors_deg: dict[str, list[float]] = {}
        for index in range(people):
            run = _Run(scenes.objects_film(corpus, index, size_px))
            objects_m, plain, calibrated = run.truth["objects_m"], run.gazes(), run.gazes(run.profile())
            targets = [
                AttentionTarget(name=str(number), position_m=tuple(position_m), radius_m=_OBJECT_RADIUS_M)
                for number, position_m in enumerate(objects_m)
            ]
            heads = _heads(plain)
            for method, frames, names in (
                ("uncalibrated", plain, run.named(plain, targets)),
                ("after five 3D points", calibrated, run.named(calibrated, targets)),
                ("uncalibrated, nearest object", plain, run.nearest(plain, objects_m)),
                ("head direction alone, nearest object", heads, run.nearest(heads, objects_m)),
            ):
                outcomes.setdefault(method, Counter()).update(
                    "right" if name == str(true) else "wrong" if name else "none"
                    for name, true in zip(names[CALIBRATION_LOOKS:], run.truth["object"], strict=True)
                )
                errors_deg.setdefault(method, []).extend(run.errors_deg(frames, CALIBRATION_LOOKS))
        for method, counts in outcomes.items():
            shares = [f"{counts[kind] / counts.total():.1%}" for kind in ("right", "wrong", "none")]
            rows.append([f"{size_px[0]}x{size_px[1]}, {method}", *shares, f"{np.mean(errors_deg[method]):.1f}"])
    return Table(
        "Which object",
        f"{people} rendered people 1 m from a camera with known intrinsics, at {RATE_HZ} Hz. Each looks three times, "
        "for a second, at each of five 8 cm objects that are 1 m away, 15° apart and 15° below the camera, which is a "
        "sixth target. The head makes 20 to 60% of each turn. A fixation gets the name in its last frame, 0.7 s after "
        "the eyes land. The rows for the nearest object are a forced choice among the five.",
        ["Method", "Right", "Wrong", "None named", "Mean error, °"],
        rows,
    )


def contact_table(corpus: Corpus, people: int) -> Table:
    rows = []
    for distance_m in _CONTACT_DISTANCES_M:
        by_gaze, by_head, stated = [], [], []
        for index in range(people):
            run = _Run(scenes.contact_film(corpus, index, distance_m))
            frames = run.gazes()
            facing = [bool(gazes) and _off_deg(gazes[0], np.zeros(3)) < _HEAD_CONE_DEG for gazes in _heads(frames)]
            by_gaze += run.named(frames)
            stated += [each.probability for each in run.attended(frames) if each and each.target == CAMERA]
            by_head += run.by_look([CAMERA if each else "" for each in facing])
        claimed = f"{np.mean(stated):.0%}" if stated else ""
        rows.append([f"{distance_m:g} m", claimed, *_precision_and_recall(by_gaze), *_precision_and_recall(by_head)])
    return Table(
        "Eye contact",
        f"{people} rendered people, uncalibrated, at 1280x720 and {RATE_HZ} Hz. At each distance each looks five times "
        "into the camera and five times 10 to 30° off it, with the head turned at random by about 8°. Head direction "
        f"counts as contact within {_HEAD_CONE_DEG}°.",
        ["Distance", "Stated probability", "Precision", "Recall", "Head alone: precision", "Head alone: recall"],
        rows,
    )


def _precision_and_recall(names: Sequence[str]) -> list[str]:
    said = np.equal(names, CAMERA)  # Every other look is truly at the camera.
    return [f"{said[::2].sum() / max(said.sum(), 1):.0%}", f"{said[::2].mean():.0%}"]


def range_table(corpus: Corpus, people: int) -> Table:
    rows = []
    for distance_m in _RANGES_M:
        found, valid, errors_deg = 0, [], []
        for index in range(people):
            run = _Run(scenes.range_film(corpus, index, distance_m))
            frames = run.gazes()
            found += bool(frames[-1])
            valid += [gazes[0].valid for gazes in frames if gazes]
            errors_deg += run.errors_deg([[gaze for gaze in gazes if gaze.valid] for gazes in frames])
        figures = [f"{np.mean(valid):.0%}", f"{np.mean(errors_deg):.1f}"] if errors_deg else ["", ""]
        rows.append([f"{distance_m:g} m", f"{found} of {people}", *figures])
    return Table(
        "Range",
        "Rendered people who stand anywhere in a 1280x720 view of 55 to 70° and look at the camera, uncalibrated.",
        ["Distance", "Found within 2 s", "Their frames with valid eyes", "Mean error of those, °"],
        rows,
    )


def crossing_table(corpus: Corpus) -> Table:
    rows = []
    for pair, (near_m, far_m, crossing_s, rate_hz) in enumerate(_CROSSINGS):
        film = scenes.crossing_film(
            corpus, 2 * pair, near_m=near_m, far_m=far_m, crossing_s=crossing_s, rate_hz=rate_hz
        )
        owners: dict[int, int] = {}
        swaps, seen = 0, np.zeros(2)
        for faces, origins_m in zip(_Run(film, rate_hz).faces, film.arrays["origins_m"], strict=True):
            bearings = origins_m[:, 0] / origins_m[:, 2]
            if np.ptp(bearings) < 0.15 / near_m:  # While the heads overlap, nobody can say whose a face is.
                continue
            seen += len(faces), 2
            for face in faces:
                person = int(np.argmin(abs(bearings - face.head.origin_m[0] / face.head.origin_m[2])))
                swaps += owners.get(face.face_id, person) != person
                owners[face.face_id] = person
        scene = f"{near_m:g} and {far_m:g} m, every {crossing_s:g} s, {rate_hz} Hz"
        rows.append([scene, str(swaps), str(len(owners)), f"{seen[0] / seen[1]:.0%}"])
    return Table(
        "Crossing",
        f"Two rendered people of a height cross {CROSSINGS} times at 640x480, the nearer hiding the other. "
        "Frames in which the heads overlap are not scored.",
        ["Scene", "Id swaps", "Ids used", "Faces tracked while apart"],
        rows,
    )
