"""Scores methods on session files. `run_benchmark` is the whole of `emc-gaze-train evaluate`."""

import multiprocessing
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from emc_gaze.arrays import Array
from emc_gaze.errors import SettingsError, StorageError
from emc_gaze.estimation.model import Model
from emc_gaze.storage.session import load_session
from emc_gaze_training.data.frames import session_paths
from emc_gaze_training.evaluation.baselines import PENALTIES, Linear, tune
from emc_gaze_training.evaluation.methods import CENTRE_NAME, Method, ScreenCentre, Trained
from emc_gaze_training.evaluation.results import new_results, save_results
from emc_gaze_training.evaluation.scoring import score_trial
from emc_gaze_training.evaluation.subjects import refuse_overlap, subjects_in
from emc_gaze_training.evaluation.summary import Json, summarise
from emc_gaze_training.evaluation.trial import Trial


def run_benchmark(
    sessions: Sequence[Path],
    models: Sequence[str | Path],
    out: Path | None = None,
    *,
    tune_on: Sequence[Path] = (),
    jobs: int = 1,
) -> Json:
    """Score models and the screen's centre on session files or folders of them; with `out`, write the report there.

    `tune_on` names sessions of other people. It adds ridge and Elastic Net, with the settings that suit those.
    """
    paths = session_paths(sessions)
    methods: dict[str, Method] = {Model(name).name: Trained(str(name)) for name in models}
    if tune_on:
        tuning = session_paths(tune_on)
        refuse_overlap(subjects_in(paths), subjects_in(tuning))
        methods |= {kind: tune(kind, tuning) for kind in PENALTIES}
    scores = score_sessions(paths, methods | {CENTRE_NAME: ScreenCentre()}, jobs=jobs)
    results = new_results("evaluation", sessions=scores)
    if out is not None:
        from emc_gaze_training.evaluation.report import write_report

        save_results(results, out)
        write_report(results, out)
    return results


@dataclass(frozen=True, eq=False, kw_only=True)
class _Scored:
    subject: str
    rendered: bool
    size_is_known: bool
    frames: int
    frames_lost: int
    columns: dict[str, dict[str, Array]]  # by method; empty for a session that cannot be scored


def score_sessions(paths: Sequence[Path], methods: Mapping[str, Method], *, curves: bool = True, jobs: int = 1) -> Json:
    """Who the people are, and each method's summary."""
    if jobs < 1:
        raise SettingsError(f"jobs must be at least 1, not {jobs}.")
    score = partial(_score_file, methods=methods, curves=curves)
    if min(jobs, len(paths)) > 1:
        with ProcessPoolExecutor(min(jobs, len(paths)), multiprocessing.get_context("spawn")) as pool:
            files = list(pool.map(score, paths))
    else:
        files = [score(path) for path in paths]
    scored = [file for file in files if file.columns]
    if not scored:
        raise StorageError("No session has both a calibration grid and other looks at the screen, so none is scored.")
    kinds = {"rendered" if file.rendered else "real" for file in scored}
    people = {
        "kind": " and ".join(sorted(kinds)),
        "subjects": sorted({file.subject for file in scored}),
        "sessions": len(scored),
        "frames": sum(file.frames for file in files),
        "frames_lost": sum(file.frames_lost for file in files),
        "sizes_guessed": sum(not file.size_is_known for file in scored),
        "unscored": [path.name for path, file in zip(paths, files, strict=True) if not file.columns],
    }
    summaries = {name: summarise([file.columns[name] for file in scored]) for name in methods}
    for name, method in methods.items():
        if isinstance(method, Linear):
            summaries[name]["settings"] = method.settings
    return {"people": people, "methods": summaries}


def _score_file(path: Path, methods: Mapping[str, Method], curves: bool) -> _Scored:
    trial = Trial(session := load_session(path))
    entered = methods.items() if trial.can_be_scored else ()
    with threadpool_limits(1):  # the matrices are tiny, and more threads only wait for each other
        columns = {name: score_trial(trial, method.enter(trial), curves=curves) for name, method in entered}
    return _Scored(
        subject=session.subject,
        rendered=trial.is_rendered,
        size_is_known=session.screen.size_is_known,
        frames=len(session.samples),
        frames_lost=session.traits.get("frames_lost", 0),
        columns=columns,
    )
