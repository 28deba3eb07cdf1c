"""Participants in processes of their own, so that all cores work and a crash costs one participant.

`multiprocessing` would run a user's script again in each process, and its pools end with their first crash.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import IO, TypeAlias

from emc_gaze.analysis.study.participant import Job, analyse
from emc_gaze.analysis.study.result import FAILED, Participant
from emc_gaze.errors import GazeError

News: TypeAlias = float | Participant | Exception  # the share that is done, the result, or what ends the study

# Ctrl-C is the study's to handle. If the study is killed, a worker ends as its pipes close.
_START = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.SIG_IGN)
sys.path[:] = sys.argv[1:]
from {__name__} import serve
serve()
"""
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
_PROGRESS_STEP = 0.01


def run_jobs(jobs: Sequence[Job], processes: int) -> Generator[tuple[Job, float | Participant], None, None]:
    """Each job's progress and then its result, as they come. Closing the iterator ends the processes."""
    waiting, news = deque(jobs), SimpleQueue[tuple[Job, News]]()
    workers = [_Worker(waiting, news.put) for _ in range(min(processes, len(jobs)))]
    try:
        for worker in workers:
            worker.start()
        left = len(jobs)
        while left:
            job, item = news.get()
            if isinstance(item, Exception):
                raise item
            left -= isinstance(item, Participant)
            yield job, item
    finally:
        waiting.clear()
        for worker in workers:
            worker.stop()


class _Worker(threading.Thread):
    """Feeds jobs to one process, and starts another if it dies."""

    def __init__(self, waiting: deque[Job], tell: Callable[[tuple[Job, News]], None]) -> None:
        super().__init__(daemon=True)
        self._waiting, self._tell = waiting, tell
        self._process: subprocess.Popen[bytes] | None = None

    def run(self) -> None:
        with suppress(IndexError):
            while True:
                job = self._waiting.popleft()
                try:
                    self._tell((job, self._result(job)))
                except OSError as error:
                    self._tell((job, error))

    def stop(self) -> None:
        while self.is_alive():
            if process := self._process:
                process.kill()
            self.join(0.1)
        self._end_process()

    def _result(self, job: Job) -> News:
        process = self._process = self._process or subprocess.Popen(
            [sys.executable, "-c", _START, *(str(Path(entry).absolute()) for entry in sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | _ONE_THREAD,
        )
        assert process.stdin
        assert process.stdout
        try:
            _send(job, process.stdin)
            while isinstance(item := pickle.load(process.stdout), float):
                self._tell((job, item))
            return item  # type: ignore[no-any-return]
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            self._end_process()
            reason = f"The analysis crashed, with status {process.returncode}. If memory ran out, use fewer --jobs."
            return Participant(participant=job.files.name, verdict=FAILED, reason=reason)

    def _end_process(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(BrokenPipeError), process:
                process.kill()


def _send(item: object, pipe: IO[bytes]) -> None:
    pickle.dump(item, pipe)
    pipe.flush()


def serve() -> None:
    """A worker process: jobs come on stdin, and news goes to stdout."""
    pipe = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what libraries print must not get into it
    told = 0.0

    def on_progress(share: float) -> None:
        nonlocal told
        if abs(share - told) >= _PROGRESS_STEP:
            told = share
            _send(float(share), pipe)

    with suppress(EOFError, BrokenPipeError):
        while True:
            job = pickle.load(sys.stdin.buffer)
            try:
                _send(analyse(job, on_progress), pipe)
            except GazeError as error:
                _send(GazeError(str(error)), pipe)
