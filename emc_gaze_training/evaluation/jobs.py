"""Runs jobs in processes of their own. One that fails or runs out of time takes only its dependants with it."""

import math
import multiprocessing
import os
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path

from threadpoolctl import threadpool_limits

from emc_gaze.errors import SettingsError

OUT_OF_TIME = "It ran out of time."
_LONGEST_WAIT_S = 60.0


@dataclass(frozen=True, eq=False, kw_only=True)
class Job:
    """`work` writes `output` last, so a job whose output exists is done and is not run again."""

    name: str
    work: Callable[[], None]
    output: Path
    needs: Sequence["Job"] = ()
    trains: bool = False


@dataclass(frozen=True)
class Outcome:
    job: Job
    problem: str = ""  # empty when the job succeeded


def run_jobs(
    jobs: Sequence[Job], logs: Path, *, workers: int, trainers: int | None = None, deadline_s: float = math.inf
) -> Iterator[Outcome]:
    """Start jobs in order as their needs are met, and yield each as it ends. `deadline_s` is on the monotonic clock.

    At most `trainers` of them train at once: many that share one GPU would all finish last.
    """
    trainers = workers if trainers is None else trainers
    if min(workers, trainers) < 1:
        raise SettingsError(f"jobs and trainers must be at least 1, not {workers} and {trainers}.")
    logs.mkdir(parents=True, exist_ok=True)
    waiting = [job for job in jobs if not job.output.exists()]
    running: dict[Job, BaseProcess] = {}
    try:
        while (waiting or running) and time.monotonic() < deadline_s:
            for job in list(waiting):
                unmet = [need for need in job.needs if need in running or not need.output.exists()]
                if failed := [need for need in unmet if need not in running and need not in waiting]:
                    waiting.remove(job)
                    yield Outcome(job, f"It needs {failed[0].name}, which failed.")
                elif not unmet and len(running) < workers and sum(each.trains for each in (*running, job)) <= trainers:
                    waiting.remove(job)
                    running[job] = _start(job, logs)
            if running:
                sentinels = [process.sentinel for process in running.values()]
                wait(sentinels, min(deadline_s - time.monotonic(), _LONGEST_WAIT_S))
            for job in [job for job, process in running.items() if not process.is_alive()]:
                yield _outcome(job, running.pop(job), logs)
    finally:
        for process in running.values():
            process.kill()
        for process in running.values():
            process.join()
    for job in (*running, *waiting):
        yield Outcome(job, "" if job.output.exists() else OUT_OF_TIME)


def _log_path(job: Job, logs: Path) -> Path:
    return logs / f"{job.name}.log"


def _start(job: Job, logs: Path) -> BaseProcess:
    process = multiprocessing.get_context("spawn").Process(target=_work, args=(job.work, _log_path(job, logs)))
    process.start()
    return process


def _work(work: Callable[[], None], log: Path) -> None:
    with log.open("wb") as file:
        os.dup2(file.fileno(), 1)
        os.dup2(file.fileno(), 2)
    with threadpool_limits(1):
        work()


def _outcome(job: Job, process: BaseProcess, logs: Path) -> Outcome:
    if job.output.exists():
        return Outcome(job)
    log = _log_path(job, logs)
    lines = log.read_text(errors="replace").strip().splitlines() if log.exists() else []
    return Outcome(job, f"It ended with code {process.exitcode}. {lines[-1] if lines else ''}".strip())
