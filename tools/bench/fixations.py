"""Fixations against a coder's, on a laboratory tracker's traces with a webcam's noise added."""

import csv
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from emc_gaze import Gaze, Reason, Settings
from emc_gaze.arrays import Array
from emc_gaze.attention import FixationTracker
from emc_gaze.filters import Smoother
from emc_gaze.geometry.angles import direction_from_angles
from emc_gaze_training.evaluation.document import Table

NOISE_DEG = 1.39  # RMS, of the default model's unsmoothed gaze on rendered video
_RATE_HZ = 30
_SCREEN_PX, _SCREEN_M, _DISTANCE_M = np.array([1024, 768]), np.array([0.38, 0.30]), 0.67
_ORIGIN_M, _AHEAD = np.array([0.0, 0.0, _DISTANCE_M]), np.array([0.0, 0.0, -1.0])
_IDT_THRESHOLDS_DEG = np.arange(1.0, 12.1, 0.5).tolist()


@dataclass(frozen=True, eq=False)
class Trace:
    stimulus: str
    angles_deg: Array  # (N, 2), NaN where the eyes are closed
    events: Array  # (N,) the coder's names


def read_traces(path: Path, noise_deg: float, seed: int = 0) -> list[Trace]:
    rows_by_trace = defaultdict(list)
    with path.open() as file:
        for row in csv.DictReader(file):
            rows_by_trace[row["trace"]].append(row)
    random, traces = np.random.default_rng(seed), []
    for rows in rows_by_trace.values():
        points_px = np.array([(row["x_px"], row["y_px"]) for row in rows], float)
        events = np.array([row["event"] for row in rows])
        angles_deg = np.degrees(np.arctan((0.5 - points_px / _SCREEN_PX) * _SCREEN_M / _DISTANCE_M))
        angles_deg += random.normal(0, noise_deg / math.sqrt(2), angles_deg.shape)
        angles_deg[(events == "blink") | (points_px == 0).all(axis=1)] = np.nan
        traces.append(Trace(rows[0]["stimulus"], angles_deg, events))
    return traces


def ours(trace: Trace, settings: Settings | None = None) -> Array:
    """Which samples lie in a fixation, after the smoother as in the tracker."""
    settings = settings or Settings()
    smoother, tracker, found = Smoother(settings), FixationTracker(settings), []
    for number, angles_deg in enumerate(trace.angles_deg):
        is_closed = bool(np.isnan(angles_deg).any())
        gaze = Gaze(
            face_id=1,
            stamp_s=number / _RATE_HZ,
            reason=Reason.BLINK if is_closed else Reason.OK,
            calibrated=True,
            point=None,
            origin=_ORIGIN_M,
            direction=_AHEAD if is_closed else direction_from_angles(np.radians(angles_deg)),
            head_direction=_AHEAD,
            radius_rad=math.radians(4),
        )
        found += tracker.update(smoother.update([gaze]), gaze.stamp_s)
    inside = np.zeros(len(trace.events), bool)
    for each in filter(lambda each: each.ended, found + tracker.finish()):
        inside[round(each.start_s * _RATE_HZ) : round((each.start_s + each.duration_s) * _RATE_HZ) + 1] = True
    return inside


def idt(trace: Trace, threshold_deg: float) -> Array:
    detect = import_module("pymovements.events").idt
    inside = np.zeros(len(trace.events), bool)
    events = detect(trace.angles_deg, minimum_duration=3, dispersion_threshold=threshold_deg).frame  # in samples
    for onset, offset in events.select("onset", "offset").iter_rows():
        inside[onset : offset + 1] = True
    return inside


def kappa(found: Array, coded: Array) -> float:
    by_chance = found.mean() * coded.mean() + (1 - found.mean()) * (1 - coded.mean())
    return float(((found == coded).mean() - by_chance) / (1 - by_chance))


def scores(traces: Sequence[Trace], method: Callable[[Trace], Array]) -> list[float]:
    """Kappa on all samples, on those of pictures, and on all but pursuit; and the share of pursuit called fixation."""
    found, events = np.concatenate([*map(method, traces)]), np.concatenate([trace.events for trace in traces])
    pictures = np.concatenate([np.full(len(trace.events), trace.stimulus == "img") for trace in traces])
    chosen = (np.ones_like(pictures), pictures, events != "pursuit")
    return [*(kappa(found[rows], events[rows] == "fixation") for rows in chosen), found[events == "pursuit"].mean()]


def fixations_table(shared: Path) -> Table:
    traces = read_traces(shared / "data/events/samples.csv", NOISE_DEG)
    results = {"Ours, default settings": scores(traces, ours)}
    note = f"Cohen's kappa by sample, fixation against all else, on {len(traces)} traces with {NOISE_DEG}° of noise."
    if find_spec("pymovements"):
        tried = np.array([scores(traces, partial(idt, threshold_deg=each)) for each in _IDT_THRESHOLDS_DEG])
        for best in dict.fromkeys(tried[:, :3].argmax(axis=0).tolist()):
            results[f"pymovements I-DT at {_IDT_THRESHOLDS_DEG[best]:g}°"] = tried[best].tolist()
        note += " I-DT is shown at its best threshold for each column."
    else:
        note += " For I-DT, install pymovements."
    rows = [[name, *(f"{value:.2f}" for value in row[:3]), f"{row[3]:.0%}"] for name, row in results.items()]
    return Table("Fixations", note, ["Detector", "All", "Pictures", "Without pursuit", "Pursuit called fixation"], rows)
