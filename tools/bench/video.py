"""Jitter, saccade lag and blinks, on rendered video at 30 Hz with natural head motion."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from rich.progress import track
from scipy.ndimage import binary_dilation, label

from emc_gaze import Tracker
from emc_gaze.arrays import Array, unit
from emc_gaze.calibration.profiles.profile import fit_as_labelled
from emc_gaze.geometry.angles import angles_from_direction
from emc_gaze.storage.archive import Format
from emc_gaze.storage.session import Session, load_session
from emc_gaze_training.corpus import Corpus
from emc_gaze_training.evaluation.document import Table
from emc_gaze_training.simulator import Look, perform, render
from emc_gaze_training.simulator.plans import plan_sitting
from emc_gaze_training.simulator.randomness import stream
from tools.bench.footage import RATE_HZ

PEOPLE = 30
_FILM = Format("film", version=1, max_unpacked_mb=256)
_LOOKS = 9
_LOOK_S = 1.1
_SACCADE_RAD = np.radians(10)
_BLINKS_S = (2.75, 7.15)  # in the middle of two fixations
_SETTLE_FRAMES = 8
_VARIANTS: dict[str, dict[str, Any]] = {
    "default": {},
    "default, no smoothing": {"smoothing": "none"},
    "preset full": {"preset": "full"},
    "preset full, fine every third frame": {"preset": "full", "fine_period": 3},
    "the same, published blend": {"preset": "full", "fine_period": 3, "blend": "mix", "fine_on_saccade": False},
    "preset frugal": {"preset": "frugal"},
    "preset lipe": {"preset": "lipe"},
    "model emc": {"model": "emc"},
}


@dataclass(frozen=True, eq=False)
class Film:
    """One of the benchmark's people, filmed after their calibration."""

    session: Session
    images: list[Array]
    truth: dict[str, Array]


def load_film(corpus: Corpus, index: int) -> Film:
    path = corpus.path(index).with_suffix(".take")
    if not path.exists():
        _render_film(corpus, index, path)
    with _FILM.read(path) as (_, truth):
        jpegs = np.split(truth.pop("jpegs"), truth.pop("jpeg_ends")[:-1])
    return Film(
        load_session(corpus.path(index)), [np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)) for jpeg in jpegs], truth
    )


def _render_film(corpus: Corpus, index: int, path: Path) -> None:
    sitting, random = plan_sitting(corpus.plan, index, head=corpus.head), stream(path.stem, "film")
    plane, step_m = sitting.screen.plane, np.linalg.norm(sitting.seat.origin_m) * np.tan(_SACCADE_RAD)
    points = [np.array([0.5, 0.5])]
    while len(points) < _LOOKS:
        point = points[-1] + unit(random.normal(size=2)) * step_m / sitting.screen.size_m
        points += [point] * bool((np.abs(point - 0.5) < 0.47).all())
    script = [
        Look(
            plane.position_m(point),
            _LOOK_S,
            turn_deg=tuple(random.normal(0, [3, 2, 1.5])),
            shift_m=tuple(random.normal(0, 0.006, 3)),
        )
        for point in points
    ]
    # How far the lids have fallen in a blink's first frame decides whether it is noticed, so each has its own phase.
    blinks_s = [start_s + (index + number / 2) / PEOPLE / RATE_HZ for number, start_s in enumerate(_BLINKS_S)]
    moments = perform(script, sitting.seat, seed=path.stem, rate_hz=RATE_HZ, blinks_s=blinks_s)
    jpegs = []
    for number, moment in enumerate(track(moments, f"Filming {path.stem}")):
        rgb = render(sitting.scene, [(sitting.person, moment.pose)], index=1000 + number).rgb
        jpegs.append(cv2.imencode(".jpg", rgb, [cv2.IMWRITE_JPEG_QUALITY, 98])[1])
    arrays = {
        "jpegs": np.concatenate(jpegs),
        "jpeg_ends": np.cumsum([len(jpeg) for jpeg in jpegs]),
        "origin_m": np.array([moment.pose.origin_m for moment in moments]),
        "looks_at_m": np.array([moment.pose.looks_at_m for moment in moments]),
        "blinking": np.array([moment.pose.blink > 0 for moment in moments]),
    }
    _FILM.write(path, {}, arrays, compress=False)


def track_film(film: Film, tracker: Tracker) -> tuple[Array, Array]:
    """The screen point of each frame, and whether it was valid. A frame with none counts as the centre."""
    grid = [sample for sample in film.session.samples if sample.phase == "grid"]
    tracker.use_profile(fit_as_labelled(tracker.model, film.session.screen, grid))
    frames = [tracker.process(rgb, number / RATE_HZ) for number, rgb in enumerate(film.images)]
    points = [(gazes and gazes[0].point) or (0.5, 0.5) for gazes in frames]
    return np.array(points), np.array([bool(gazes) and gazes[0].valid for gazes in frames])


def measure(film: Film, points: Array, valid: Array) -> dict[str, list[float]]:
    truth = film.truth
    found_deg, true_deg = (
        np.degrees(angles_from_direction(position_m - truth["origin_m"].mean(axis=0)))
        for position_m in (film.session.screen.plane.position_m(points), truth["looks_at_m"])
    )
    errors_deg = found_deg - true_deg
    moving = np.linalg.norm(np.diff(true_deg, axis=0, prepend=true_deg[:1]), axis=1) > 0.5
    settled = ~_and_after(moving | truth["blinking"] | (np.arange(len(points)) == 0))
    results = {
        "error": [_rms(errors_deg[~truth["blinking"]])],
        "valid": [float(valid[~truth["blinking"]].mean())],
        "jitter": [_rms(errors_deg[run] - errors_deg[run].mean(axis=0)) for run in _runs(settled) if len(run) > 5],
        "lag": [],
        "blink": [],
    }
    for start, *_ in _runs(moving):
        before_deg, after_deg = (found_deg[start + first : start + first + 4].mean(axis=0) for first in (-4, 7))
        step_deg = after_deg - before_deg
        made = (found_deg[start : start + 11] - before_deg) @ step_deg > 0.9 * (step_deg @ step_deg)
        # An output that never moves is late by the whole window.
        results["lag"].append(float(np.argmax([*made, True]) + 1))
    for run in _runs(truth["blinking"]):
        shown = np.arange(run[0], run[-1] + 5)
        jumps_deg = np.linalg.norm(errors_deg[shown] - errors_deg[run[0] - 3 : run[0]].mean(axis=0), axis=1)
        results["blink"].append(float(jumps_deg[valid[shown]].max(initial=0)))
    return results


def _and_after(flags: Array) -> Array:
    return np.asarray(binary_dilation(flags, np.arange(2 * _SETTLE_FRAMES + 1) >= _SETTLE_FRAMES))


def _runs(flags: Array) -> list[Array]:
    labels, count = label(flags)
    return [np.flatnonzero(labels == number + 1) for number in range(count)]


def _rms(errors_deg: Array) -> float:
    return float(np.sqrt((errors_deg**2).sum(axis=1).mean()))


def summary(results: Sequence[dict[str, list[float]]]) -> list[str]:
    error, valid, jitter, lag, blink = (np.concatenate([each[name] for each in results]) for name in results[0])
    return [
        f"{error.mean():.2f}",
        f"{jitter.mean():.2f}",
        f"{lag.mean():.2f}",
        f"{(lag <= 3).mean():.0%}",
        f"{np.median(blink):.2f} / {blink.max():.2f}",
        f"{valid.mean():.1%}",
    ]


def video_table(corpus: Corpus) -> Table:
    results: dict[str, list[dict[str, list[float]]]] = {name: [] for name in _VARIANTS}
    for index in range(PEOPLE):
        film = load_film(corpus, index)
        for name, settings in _VARIANTS.items():
            results[name].append(measure(film, *track_film(film, Tracker(**settings))))
    return Table(
        "On video",
        f"{PEOPLE} rendered people at 30 Hz after nine points, each with eight 10° saccades, two blinks and a moving "
        "head. Jitter is the RMS distance from a fixation's own mean. Lag counts frames from the first in which the "
        "eye has moved until 90% of the output's step is made. The blink figure is the largest valid excursion "
        "during and just after one.",
        ["Tracker", "RMSE, °", "Jitter, °", "Lag, frames", "Within 3 frames", "Blink, median / worst, °", "Valid"],
        [[name, *summary(each)] for name, each in results.items()],
    )
