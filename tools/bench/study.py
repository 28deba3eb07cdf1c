"""Time and memory of `emc-gaze study`: on one core and on two, and on a video and one ten times as long."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from itertools import islice
from pathlib import Path

from emc_gaze.analysis.study.folder import EXAMPLE_STUDY
from emc_gaze.camera.film import Film
from emc_gaze.camera.sources import VideoSource
from emc_gaze_training.evaluation.document import Table

_PEOPLE = 20
_VIDEO, _LOG = EXAMPLE_STUDY / "p01.mp4", EXAMPLE_STUDY / "p01.events.csv"
_SHORT_FRAMES, _SHORT_ROWS = 124, 5  # the first five dots


def study_table(folder: Path) -> Table:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        rows = [*cores_rows(Path(scratch)), *length_rows(Path(scratch))]
    note = "The whole command, with its report, on the example's first video. Memory is that of the largest process."
    return Table("Running a study", note, ["", "Measured", "Ratio"], rows)


def cores_rows(scratch: Path) -> list[list[str]]:
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        return []
    study = _folder(scratch / "many")
    _write_video(study / "0.mp4", 1, _SHORT_FRAMES)
    for number in range(_PEOPLE):
        (study / f"{number}.events.csv").write_text("\n".join(_LOG.read_text().splitlines()[: _SHORT_ROWS + 1]))
        if number:
            (study / f"{number}.mp4").symlink_to("0.mp4")
    one_s, two_s = (_run(study, cores[:count])[0] for count in (1, 2))
    return [
        [f"{_PEOPLE} participants of 5 s, on one core / two", f"{one_s:.1f} / {two_s:.1f} s", f"{two_s / one_s:.2f}"]
    ]


def length_rows(scratch: Path) -> list[list[str]]:
    measured = []
    for rounds in (1, 10):
        study = _folder(scratch / f"rounds-{rounds}")
        _write_video(study / "p.mp4", rounds)
        (study / "p.events.csv").symlink_to(_LOG)
        measured.append(_run(study, sorted(os.sched_getaffinity(0))[:1]))
    (_, short_s, short_mb), (_, long_s, long_mb) = measured
    return [
        ["22 s of video / 217 s: CPU time", f"{short_s:.1f} / {long_s:.1f} s", f"{long_s / short_s:.1f}"],
        ["The same: peak resident", f"{short_mb:.0f} / {long_mb:.0f} MB", f"{long_mb / short_mb:.2f}"],
    ]


def _folder(path: Path) -> Path:
    path.mkdir()
    for name in ("targets.yaml", "stimuli"):
        (path / name).symlink_to(EXAMPLE_STUDY / name)
    return path


def _write_video(path: Path, rounds: int, frames: int | None = None) -> None:
    number = 0
    with closing(VideoSource(_VIDEO)) as first, closing(Film(path, ".mp4", first)) as film:
        for _ in range(rounds):
            with closing(VideoSource(_VIDEO)) as source:
                for frame in islice(source, frames):
                    film.add(frame.rgb, number / source.rate_hz)
                    number += 1
        film.finish()


def _run(study: Path, cores: list[int]) -> tuple[float, float, float]:
    """The real time and the CPU time in seconds, and the peak in MB."""
    command = ["taskset", "-c", ",".join(map(str, cores)), sys.executable, "-m", "emc_gaze", "study", str(study)]
    command += ["--out", str(study / f"out-{len(cores)}")]
    start_s = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.monotonic() - start_s, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
