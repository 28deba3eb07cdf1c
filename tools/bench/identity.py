"""The same-face check on real people: who gets a profile or an id that is not theirs, and who loses their own."""

import csv
import itertools
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cv2
import numpy as np

from emc_gaze import Face, Target, Tracker
from emc_gaze.arrays import Array
from emc_gaze.calibration.calibrator import Calibrator
from emc_gaze.calibration.profiles.owners import Owners
from emc_gaze.calibration.profiles.profile import Profile, fit_as_labelled
from emc_gaze.camera.sources import VideoSource
from emc_gaze.faces.continuity import Continuity
from emc_gaze.faces.follower import Follower
from emc_gaze.faces.likeness import Weights
from emc_gaze.geometry.mesh import EYE_CENTERS
from emc_gaze.storage.samples import Sample
from emc_gaze_training.evaluation.document import Table
from tools.bench.footage import RATE_HZ, SIZE_PX, back_and_forth

_NOISE_LEVELS = 3.0
_CALIBRATION_FRAMES = 9
_VISITS_A_RUN = 3
_VISIT_FRAMES = RATE_HZ
_CUTS_A_PAIR = 4
_SEAT_PX = np.array([[285.0, 220.0], [355.0, 220.0]])  # where both people of a cut have their eyes
_CLIP_PEOPLE = {"expressive": "e", "single_face": "s", "face_then_none": "s"}


@dataclass(frozen=True, eq=False)
class _Run:
    """Stills of one sitting. The first nine calibrate."""

    person: str
    images: list[Array]


class _Bench:
    def __init__(self, data: Path) -> None:
        self.tracker, self._random, self._stamps_s = (
            Tracker(),
            np.random.default_rng(0),
            itertools.count(1, 1 / RATE_HZ),
        )
        self.videos = {path: path.stem.partition("_")[0] for path in sorted(data.glob("pursuit/*.mp4"))}
        self.videos |= {next(data.glob(f"clips/{name}.*")): person for name, person in _CLIP_PEOPLE.items()}
        self.runs = [*_dot_runs(data), *(self._video_run(path, person) for path, person in self.videos.items())]
        portraits = [_read(path) for path in sorted(data.glob("portraits/*.jpeg"))]
        self.portraits = [self.seated(rgb) for rgb in portraits if self.tracker.observe(rgb)]

    def noisy(self, rgb: Array) -> Array:
        noise = np.empty(rgb.shape, np.int16)
        cv2.randn(noise, (0,) * 3, (_NOISE_LEVELS,) * 3)  # type: ignore[call-overload]
        return cv2.add(rgb, noise, dtype=cv2.CV_8U)

    def film(self, images: Sequence[Array]) -> list[list[Face]]:
        """The faces of a video that begins after a break."""
        start_s = next(self._stamps_s) * 1e3
        return [
            self.tracker.pipeline.finder.update(self.noisy(rgb), start_s + n / RATE_HZ) for n, rgb in enumerate(images)
        ]

    def profile(self, run: _Run) -> Profile:
        """Only its faces matter here, so its targets are made up."""
        faces = [face for rgb in run.images[:_CALIBRATION_FRAMES] for face in self.tracker.observe(rgb)[:1]]
        samples = [Sample(face=face, target=Target(point=(0.5, 0.5)), target_index=0) for face in faces]
        return fit_as_labelled(self.tracker.model, self.tracker.screen, samples)

    def frames_until_given(
        self, profile: Profile, film: list[list[Face]], after: Sequence[list[Face]] = ()
    ) -> int | None:
        """`after` is a visit of the owner, whose last look then counts too."""
        owners = Owners(self.tracker.settings)
        person = owners.give(profile).person
        for faces in after:
            owners.see(faces)
        left_id = person.face_id
        for number, faces in enumerate(film):
            owners.see(faces)
            if person.face_id != left_id:
                return number + 1
        return None

    def seated(self, rgb: Array) -> Array:
        eyes_px: Array = (EYE_CENTERS @ self.tracker.observe(rgb)[0].landmarks_px)[:, :2].copy()
        warp = cv2.estimateAffinePartial2D(eyes_px, _SEAT_PX.astype(np.float32))[0]
        softened = cv2.GaussianBlur(rgb, (0, 0), max(0.4 / np.hypot(*warp[0, :2]), 0.1))
        return cv2.warpAffine(softened, warp, SIZE_PX, borderMode=cv2.BORDER_REPLICATE)

    def takes_id(self, first: Array, second: Array, empty_frames: int) -> bool:
        film = self.film([first] * 10 + [np.full_like(first, 120)] * empty_frames + [second] * 10)
        before, after = ({face.face_id for faces in part for face in faces} for part in (film[:10], film[10:]))
        return bool(before & after)

    def some_image(self, person: str) -> Array:
        runs = [run for run in self.runs if run.person == person]
        images = runs[self._random.integers(len(runs))].images
        rgb = images[self._random.integers(len(images))]
        return self.seated(rgb) if self.tracker.observe(rgb) else self.some_image(person)

    def _video_run(self, path: Path, person: str) -> _Run:
        step = max(1, (VideoSource(path).frame_count or 0) // 24)
        images = [frame.rgb for frame in itertools.islice(VideoSource(path), 0, None, step)]
        return _Run(person, [rgb for rgb in images if self.tracker.observe(rgb)])


def _dot_runs(data: Path) -> Iterator[_Run]:
    for labels in sorted(data.glob("*/labels.csv")):
        with labels.open() as file:
            for (person, _), rows in itertools.groupby(csv.DictReader(file), lambda row: (row["person"], row["run"])):
                yield _Run(person, [_read(labels.parent / row["image"]) for row in rows])


def _read(path: Path) -> Array:
    return cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB)


def _row(case: str, outcomes: Sequence[bool]) -> list[str]:
    return [case, f"{sum(outcomes)} of {len(outcomes)}", f"{np.mean(outcomes):.1%}"]


def _profile_rows(bench: _Bench) -> Iterator[list[str]]:
    visits = [(run, bench.film([rgb] * _VISIT_FRAMES)) for run in bench.runs for rgb in run.images[-_VISITS_A_RUN:]]
    portraits = [bench.film([rgb] * _VISIT_FRAMES) for rgb in bench.portraits]
    same_run, other_run, strangers, unknown = [], [], [], []
    for run in bench.runs:
        profile = bench.profile(run)
        seated = next(film for visited, film in visits if visited is run)
        unknown += [bench.frames_until_given(profile, film, seated) is not None for film in portraits]
        for visited, film in visits:
            frames = bench.frames_until_given(profile, film, seated if visited.person != run.person else ())
            if visited.person != run.person:
                strangers.append(frames is not None)
            elif visited is not run:
                other_run.append(frames is not None and frames <= RATE_HZ / 2)
            elif len(run.images) >= _CALIBRATION_FRAMES + _VISITS_A_RUN:
                same_run.append(frames is not None and frames <= RATE_HZ / 2)
    yield _row("The owner has their profile within 0.5 s, in the same sitting", same_run)
    yield _row("The same, in another sitting", other_run)
    yield _row("Another of these people gets it", strangers)
    yield _row("Someone in a portrait gets it", unknown)


def _id_rows(bench: _Bench) -> Iterator[list[str]]:
    people = sorted({run.person for run in bench.runs})
    pairs = [*itertools.permutations(people, 2)] * _CUTS_A_PAIR
    for case, empty_frames in (("at a cut", 0), ("after 0.3 s of an empty seat", 10)):
        taken = [bench.takes_id(bench.some_image(one), bench.some_image(other), empty_frames) for one, other in pairs]
        taken += [bench.takes_id(*pair, empty_frames) for pair in itertools.pairwise(bench.portraits)]
        yield _row(f"A stranger gets the id, {case}", taken)
    lost = []
    for path in bench.videos:
        finder, frames = Tracker().pipeline.finder, enumerate(VideoSource(path))
        ids = {face.face_id for n, frame in frames for face in finder.update(bench.noisy(frame.rgb), n / RATE_HZ)}
        lost.append(len(ids) != 1)
    yield _row("Videos whose person loses their id", lost)


def _cost_row(bench: _Bench, path: Path) -> list[str]:
    """On the wall clock, as reading the CPU clock can take as long as these calls do. So keep the machine idle."""
    tracker, spent_s, depth = Tracker(), Counter[str](), [0]
    tracker.use_profile(bench.profile(bench.runs[len(bench.runs) - len(bench.videos) + [*bench.videos].index(path)]))

    def timed(call: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*arguments: Any, **options: Any) -> Any:
            depth[0] += 1
            start_s = time.perf_counter()
            result = call(*arguments, **options)
            depth[0] -= 1
            if not depth[0]:
                spent_s["check"] += time.perf_counter() - start_s  # type: ignore[assignment]
            return result

        return wrapper

    parts = {Face: ["flattened", "annotated"], Weights: ["signature"], Continuity: ["allows", "likeness", "note"]}
    parts |= {Follower: ["sees_same_skin"], Calibrator: ["feed", "age"]}
    frames = back_and_forth(path)
    tracker.process(frames[0], 0.0)
    with ExitStack() as patches:
        for owner, name in ((owner, name) for owner, names in parts.items() for name in names):
            patches.enter_context(patch.object(owner, name, timed(getattr(owner, name))))
        start_s = time.perf_counter()
        for number, rgb in enumerate(frames[1:], 1):
            tracker.process(rgb, number / RATE_HZ)
        total_s = time.perf_counter() - start_s
    return [f"The check's share of the CPU time, {path.name}", "", f"{spent_s['check'] / total_s:.1%}"]


def identity_table(shared: Path) -> Table:
    bench = _Bench(shared / "data")
    timed = [path for path in bench.videos if path.stem in ("v1_vertical", "single_face", "expressive")]
    return Table(
        "Whose face it is",
        f"{len({run.person for run in bench.runs})} real people in {len(bench.runs)} sittings, and "
        f"{len(bench.portraits)} portraits. A profile has nine frames of one sitting. A visit is one still for a "
        f"second, as video with fresh noise of {_NOISE_LEVELS:g} grey levels in each frame. Strangers come after "
        "the owner has left. For ids, both people's eyes are put in the same place, and one frame under the "
        "first id counts as a mix-up.",
        ["Case", "Count", "Share"],
        [*_profile_rows(bench), *_id_rows(bench), *(_cost_row(bench, path) for path in timed)],
    )
