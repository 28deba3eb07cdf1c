"""Time and memory of `emc-gaze evaluate`, on a bag and on one ten times as long."""

import multiprocessing
import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path

from emc_gaze import Tracker
from emc_gaze.analysis.evaluation import evaluate_bag
from emc_gaze.bags.playback import Playback
from emc_gaze.bags.reader import Bag
from emc_gaze_training.bags import write_demo_bag
from emc_gaze_training.evaluation.document import Table

_KINDS = {"JPEG images, MCAP": ("jpeg", "mcap"), "Faces, SQLite": ("faces", "sqlite3")}


def bags_table(folder: Path) -> Table:
    rows = []
    for name, (content, storage) in _KINDS.items():
        (length_s, short_s, short_mb), (_, long_s, long_mb) = (
            _write_and_evaluate(folder, rounds, content, storage) for rounds in (1, 10)
        )
        times = f"{short_s:.1f} / {long_s:.1f} ({long_s / short_s:.1f}x)"
        sizes = f"{short_mb:.0f} / {long_mb:.0f} ({long_mb / short_mb:.2f}x)"
        rows.append([name, times, sizes, f"{10 * length_s / long_s:.1f}x"])
    return Table(
        "Evaluating a bag",
        "The bundled rendered clip, with its calibration and validation, once / ten times over. All tables are "
        "written. CPU time counts every thread, and leaves out the start of Python and the loading of the models.",
        ["Bag", "CPU time, s", "Peak resident, MB", "Faster than real time"],
        rows,
    )


def _write_and_evaluate(folder: Path, rounds: int, content: str, storage: str) -> tuple[float, float, float]:
    # A new process, whose peak is that of this bag alone.
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory(dir=folder) as scratch, ProcessPoolExecutor(1, spawn) as pool:
        bag = write_demo_bag(Path(scratch) / "bag", rounds=rounds, content=content, storage=storage)
        return pool.submit(_evaluate, bag).result()


def _evaluate(path: Path) -> tuple[float, float, float]:
    """The bag's length and the CPU time in seconds, and the peak in MB."""
    with closing(Bag(path)) as bag:
        playback = Playback(bag, Tracker())
        start_s = time.process_time()
        report = evaluate_bag(playback, path.parent)
        spent_s = time.process_time() - start_s
    [peak_kb] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())  # getrusage counts the parent's
    return report["duration_s"], spent_s, int(peak_kb) * 1024 / 1e6
