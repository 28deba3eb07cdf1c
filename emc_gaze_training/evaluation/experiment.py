"""A folder in which models are trained and scored as jobs. Running it again does only what is missing."""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from emc_gaze.errors import SettingsError
from emc_gaze.estimation.model import Model
from emc_gaze.estimation.patches import PatchLayout
from emc_gaze_training.config import Config, load_config
from emc_gaze_training.data.frames import session_paths
from emc_gaze_training.data.pack import PACK_SUFFIX, load_frames, save_pack
from emc_gaze_training.evaluation.baselines import PENALTIES, tune
from emc_gaze_training.evaluation.benchmark import score_sessions
from emc_gaze_training.evaluation.jobs import Job, run_jobs
from emc_gaze_training.evaluation.methods import CENTRE_NAME, Method, ScreenCentre, Trained
from emc_gaze_training.evaluation.results import new_results, read_json, save_results, write_json
from emc_gaze_training.evaluation.summary import Json
from emc_gaze_training.evaluation.training import MODEL_NAME, RECORD_NAME, train_model

_SESSIONS_PER_PACK = 12
_CHECKPOINTS = 4


@dataclass(frozen=True, kw_only=True)
class Budget:
    """What each training may use, and how the jobs are run."""

    config: str = "emc"
    steps: int = 260
    episodes: int = 12
    overrides: Sequence[str] = ()
    device: str = "auto"
    jobs: int = 1
    trainers: int | None = None  # how many of the jobs may train at once
    minutes: float | None = None  # then running jobs are stopped, and the results hold what has finished

    def __post_init__(self) -> None:
        if self.minutes is not None and not self.minutes > 0:
            raise SettingsError(f"minutes must be positive, not {self.minutes}.")

    def config_with(self, overrides: Sequence[str] = ()) -> Config:
        size = [
            f"run.steps={self.steps}",
            f"run.checkpoint_steps={math.ceil(self.steps / _CHECKPOINTS)}",
            f"episodes.per_step={self.episodes}",
        ]
        return load_config(self.config, [*size, *self.overrides, *overrides])


class Experiment:
    """Its results hold `sections`: for each set of people, the scores of every method that has finished."""

    def __init__(self, kind: str, folder: Path, budget: Budget, tell: Callable[[str], None]) -> None:
        self.kind, self.folder, self.budget, self._tell = kind, folder, budget, tell
        self.extras: dict[str, Job] = {}  # further parts of the results, by name
        self._start_s = time.monotonic()
        self._planned: list[Job] = []
        self._trainings: dict[str, Job] = {}
        self._sections: dict[str, list[Job]] = {}
        self._problems: dict[str, str] = {}

    def claim(self, inputs: Json) -> None:
        """Refuse to mix the results of other settings or other sessions into this folder."""
        path, plan = self.folder / "plan.json", {"config": self.budget.config_with().to_dict(), **inputs}
        if path.exists() and read_json(path) != plan:
            raise SettingsError(f"{self.folder} holds a run with other settings or sessions. Name a new folder.")
        write_json(plan, path)

    def add(
        self, name: str, work: Callable[[], None], output: Path, needs: Sequence[Job] = (), *, trains: bool = False
    ) -> Job:
        self._planned.append(job := Job(name=name, work=work, output=output, needs=needs, trains=trains))
        return job

    def pack(self, places: Sequence[Path]) -> list[Job]:
        """Cut the training data down once, in parts, so that no training has to read sessions."""
        paths, layout = session_paths(places), self.budget.config_with().layout
        sessions = [path for path in paths if path.suffix != PACK_SUFFIX]
        parts = [sessions[first : first + _SESSIONS_PER_PACK] for first in range(0, len(sessions), _SESSIONS_PER_PACK)]
        parts += [[path] for path in paths if path.suffix == PACK_SUFFIX]
        outputs = [self.folder / "packs" / f"{number}{PACK_SUFFIX}" for number in range(len(parts))]
        return [
            self.add(f"pack-{output.stem}", partial(_pack, part, layout, output), output)
            for part, output in zip(parts, outputs, strict=True)
        ]

    def train(
        self, key: str, config: Config, packs: Sequence[Job], subjects: Sequence[str], start: Path | None = None
    ) -> Job:
        folder, data = self.folder / "runs" / key, [pack.output for pack in packs]
        work = partial(train_model, config, data, subjects, folder, self.budget.device, start)
        self._trainings[key] = self.add(f"train-{key}", work, folder / RECORD_NAME, packs, trains=True)
        return self._trainings[key]

    def score_trained(self, section: str, paths: Sequence[Path], label: str, training: Job, *, curves: bool) -> None:
        methods = {label: Trained(str(model_folder(training)))}
        self._score(section, training.output.parent.name, partial(_score, paths, methods, curves), [training])

    def score_models(self, section: str, paths: Sequence[Path], names: Sequence[str]) -> None:
        """Models that are trained already. Changed weights are scored again."""
        for number, name in enumerate(names):
            key = f"model-{number}-{Model(name).fingerprint}"
            self._score(section, key, partial(_score, paths, {name: Trained(name)}, True))

    def score_baselines(self, section: str, paths: Sequence[Path], tune_on: Sequence[Path], *, curves: bool) -> None:
        self._score(section, "baselines", partial(_score_baselines, paths, tune_on, curves))

    def _score(self, section: str, key: str, work: Callable[[Path], None], needs: Sequence[Job] = ()) -> None:
        output = self.folder / "scores" / section / f"{key}.json"
        job = self.add(f"score-{section}-{key}", partial(work, output), output, needs)
        self._sections.setdefault(section, []).append(job)

    def run(self, *, timed: bool = True) -> Json:
        """Run the jobs added since the last call. The results are saved after each, in case the process is killed."""
        minutes = self.budget.minutes if timed else None
        jobs, self._planned = self._planned, []
        deadline_s = self._start_s + 60 * (minutes or math.inf)
        workers, trainers = self.budget.jobs, self.budget.trainers
        for outcome in run_jobs(jobs, self.folder / "logs", workers=workers, trainers=trainers, deadline_s=deadline_s):
            self._tell(f"{time.monotonic() - self._start_s:5.0f} s  {outcome.job.name}: {outcome.problem or 'done'}")
            if outcome.problem:
                self._problems[outcome.job.name] = outcome.problem
            elif outcome.job.output.suffix != PACK_SUFFIX:
                self._save()
        return self._save()

    def _save(self) -> Json:
        sections = {}
        for name, jobs in self._sections.items():
            if parts := [read_json(job.output) for job in jobs if job.output.exists()]:
                methods = {label: summary for part in parts for label, summary in part["methods"].items()}
                sections[name] = {"people": parts[0]["people"], "methods": methods}
        results = new_results(
            self.kind,
            config=self.budget.config_with().to_dict(),
            trainings=_finished(self._trainings),
            sections=sections,
            problems=self._problems,
            **_finished(self.extras),
        )
        save_results(results, self.folder)
        return results


def model_folder(training: Job) -> Path:
    return training.output.parent / MODEL_NAME


def _finished(jobs: Mapping[str, Job]) -> Json:
    return {name: read_json(job.output) for name, job in jobs.items() if job.output.exists()}


def _pack(places: Sequence[Path], layout: PatchLayout | None, output: Path) -> None:
    save_pack(load_frames(places, layout), output, small=False)


def _score(paths: Sequence[Path], methods: Mapping[str, Method], curves: bool, output: Path) -> None:
    write_json(score_sessions(paths, methods, curves=curves), output)


def _score_baselines(paths: Sequence[Path], tune_on: Sequence[Path], curves: bool, output: Path) -> None:
    _score(paths, {kind: tune(kind, tune_on) for kind in PENALTIES} | {CENTRE_NAME: ScreenCentre()}, curves, output)
