"""CPU time of the library, beside the peer's in the same run. All threads count."""

import statistics
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from emc_gaze import Face, Target, Tracker
from emc_gaze.arrays import Array
from emc_gaze.calibration.profiles.profile import fit_as_labelled
from emc_gaze.calibration.routines.patterns import grid
from emc_gaze.faces.backends.litert import task_path
from emc_gaze.storage.samples import Sample
from emc_gaze_training.evaluation.document import Table
from tools.bench.footage import RATE_HZ, TIMED_FRAMES, WARM_UP_FRAMES, padded

PEER = "EyeTrax 0.4.0"
_PEER_PACKAGES = ("eyetrax==0.4.0", "mediapipe==0.10.32")
_ROUNDS = 3  # peer and tracker take turns, so that a busy moment does not favour one
_VARIANTS: dict[str, dict[str, Any]] = {
    "default": {},
    "preset full": {"preset": "full"},
    "preset frugal": {"preset": "frugal"},
    "preset lipe": {"preset": "lipe"},
    "model emc": {"model": "emc"},
    "back end litert": {"backend": "litert"},
}


def cpu_ms(work: Callable[[], object], repeats: int) -> float:
    work()
    start_s = time.process_time()
    for _ in range(repeats):
        work()
    return 1000 * (time.process_time() - start_s) / repeats


def stage_times_ms(frames: Iterable[Array], **settings: Any) -> Counter[str]:
    """The cost of `Tracker.process` a frame, calibrated, by stage and as "total"."""
    tracker, spent_s = Tracker(**settings), Counter[str]()

    def timed(name: str, call: Callable[..., Any]) -> Callable[..., Any]:
        def wrapper(*arguments: Any, **options: Any) -> Any:
            start_s = time.process_time()
            result = call(*arguments, **options)
            spent_s[name] += time.process_time() - start_s  # type: ignore[assignment]
            return result

        return wrapper

    for name, stage, method in (
        ("landmarks", tracker.pipeline.finder, "update"),
        ("estimator", tracker.pipeline.estimator, "update"),
        ("calibration", tracker.calibrator, "apply"),
        ("smoother", tracker.pipeline.smoother, "update"),
    ):
        setattr(stage, method, timed(name, getattr(stage, method)))
    process = timed("total", tracker.process)
    seen: list[Face] = []
    for number, rgb in enumerate(frames):
        if number == WARM_UP_FRAMES:
            if seen:  # any targets will do: only the cost of applying a profile is measured
                samples = [
                    Sample(face=face, target=Target(point=point), target_index=index)
                    for index, (face, point) in enumerate(zip(seen, grid(9), strict=False))
                ]
                with threadpool_limits(1):  # or the fit's threads would spin on into the timed frames
                    tracker.use_profile(fit_as_labelled(tracker.model, tracker.screen, samples))
            spent_s.clear()
        process(rgb, number / RATE_HZ)
        seen += tracker.faces[:1] if number < WARM_UP_FRAMES else []
    return Counter({name: 1000 * seconds / TIMED_FRAMES for name, seconds in spent_s.items()})


def peer_ms(frames: Array, folder: Path) -> float:
    environment = folder / "peer"
    if not (environment / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        subprocess.run([environment / "bin/python", "-I", "-m", "pip", "install", "-qq", *_PEER_PACKAGES], check=True)
        (environment / "ready").touch()
    np.save(environment / "frames.npy", frames)
    script, task = Path(__file__).with_name("peer.py"), task_path()
    command = [
        f"{environment}/bin/python",
        "-I",
        str(script),
        f"{environment}/frames.npy",
        str(WARM_UP_FRAMES),
        str(task),
    ]
    try:
        return float(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    finally:
        (environment / "frames.npy").unlink()


def speed_tables(clips: dict[str, Array], folder: Path) -> list[Table]:
    costs: dict[str, list[str]] = {name: [] for name in (PEER, *_VARIANTS)}
    stages: list[Counter[str]] = []
    for frames in clips.values():
        rounds = [
            (
                peer_ms(frames, folder),
                {name: stage_times_ms(frames, **settings) for name, settings in _VARIANTS.items()},
            )
            for _ in range(_ROUNDS)
        ]
        theirs_ms = statistics.median(peer for peer, _ in rounds)
        costs[PEER] += [f"{theirs_ms:.2f}", "1"]
        for name in _VARIANTS:
            middle = sorted((ours[name] for _, ours in rounds), key=lambda times: times["total"])[_ROUNDS // 2]
            costs[name] += [f"{middle['total']:.2f}", f"{middle['total'] / theirs_ms:.3f}"]
            stages += [middle] * (name == "default")
    return [
        Table(
            "CPU time a frame",
            f"Tracker.process at 640x480, all threads, the median of {_ROUNDS} rounds of {TIMED_FRAMES} frames.",
            ["Tracker", *(f"{clip}, {unit}" for clip in clips for unit in ("ms", "share of the peer's"))],
            [[name, *cells] for name, cells in costs.items()],
        ),
        _scenes_table(frames),
        Table("Where the default's time goes", "In ms a frame.", ["Stage", *clips], _stage_rows(stages)),
    ]


def _stage_rows(stages: Sequence[Counter[str]]) -> list[list[str]]:
    return [[name, *(f"{times[name]:.2f}" for times in stages)] for name in stages[0]]


def _scenes_table(frames: Array) -> Table:
    def four(rgb: Array) -> Array:
        return np.tile(rgb, (2, 2, 1))

    scenes: dict[str, Callable[[Array], Array]] = {
        "One face, 640x480": lambda rgb: rgb,
        "One face, 1920x1080": partial(padded, size_px=(1920, 1080)),
        "Four faces, 1280x960": four,
        "Nobody, 640x480": np.zeros_like,
    }
    costs_ms = {name: stage_times_ms(map(scene, frames))["total"] for name, scene in scenes.items()}
    first_ms = next(iter(costs_ms.values()))
    rows = [[name, f"{cost_ms:.2f}", f"{cost_ms / first_ms:.2f}"] for name, cost_ms in costs_ms.items()]
    return Table("Other scenes", "The default, on the last clip.", ["Scene", "ms", "Ratio"], rows)
