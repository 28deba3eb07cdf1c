"""Play an hour of visitors and faults through the one-process tracker, and fail on a leak. Linux only."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Annotated, NamedTuple

import numpy as np
import rclpy
import typer
from ament_index_python import get_package_prefix, get_package_share_path

from emc_gaze.storage.profile import ProfileFolder
from emc_gaze_ros.graph import PACKAGE, environment
from tools.soak.app import NAMESPACE, PROFILE, App
from tools.soak.scenes import Fault, Scene, scenes

_PROFILE_FILE = Path(__file__).parents[2] / "test/data/v1.profile.npz"
_STAGES = 10  # the first is the warm-up
_REST_S = 4.0  # for the last faces' topics to go
_MAX_GROWTH = 0.05
_MIN_FOUND_SHARE = 0.95


class Usage(NamedTuple):
    private_mb: float
    publishers: int
    subscriptions: int
    tracked_ids: int
    open_files: int
    threads: int


@contextmanager
def _tracker(log: IO[str]) -> Iterator[subprocess.Popen[bytes]]:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(_PROFILE_FILE, ProfileFolder(folder).path(PROFILE))
        parameters = ["image_topic:=driver/image", "reliable_images:=true", "hri:=true"]
        parameters += [f"humans_namespace:={NAMESPACE}/humans", f"profile_dir:={folder}", f"profile:={PROFILE}"]
        remaps = [f"__ns:={NAMESPACE}", "/tf:=tf", "/diagnostics:=diagnostics"]
        command = [f"{get_package_prefix(PACKAGE)}/lib/{PACKAGE}/tracker", "--ros-args"]
        command += [word for flag, rules in (("-r", remaps), ("-p", parameters)) for r in rules for word in (flag, r)]
        with subprocess.Popen(command, stdout=log, stderr=log) as process:
            try:
                yield process
            finally:
                process.send_signal(signal.SIGINT)


def _play(app: App, scene: Scene, counts: Counter[str], ids: set[int]) -> None:
    app.inject(scene.fault)
    for pixels in scene.images:
        gazes = app.show(pixels, stamped=scene.fault is not Fault.ZERO_STAMPS)
        ids.update(gaze.face_id for gaze in gazes)
        found, ghosts = min(len(gazes), scene.people), max(len(gazes) - scene.people, 0)
        counts.update(frames=1, faces=scene.people, found=found, ghosts=ghosts)
    counts.update(faults=1, visits=scene.people)


def _at_rest(app: App, pid: int) -> Usage:
    app.show(np.zeros((480, 640, 3), np.uint8))
    app.spin(_REST_S)
    status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
    # Not all that is resident: the kernel may drop a library's pages at any time, which would hide a leak.
    private_mb = sum(int(status[name].split()[0]) for name in ("RssAnon", "VmSwap")) / 1024
    open_files = len(list(Path(f"/proc/{pid}/fd").iterdir()))
    return Usage(round(private_mb, 1), *app.endpoints(), len(app.tracked), open_files, int(status["Threads"]))


def main(
    frames: Annotated[int, typer.Option(min=1, help="108,000 are an hour at 30 Hz.")] = 108_000,
    seed: Annotated[int, typer.Option(help="Of the scenes.")] = 0,
) -> None:
    counts: Counter[str] = Counter()
    ids: set[int] = set()
    usages = []
    with tempfile.NamedTemporaryFile("w+", prefix="soak", suffix=".log", delete=False) as log, _tracker(log) as tracker:
        print(f"The tracker's log is {log.name}\n\n| frames | {' | '.join(Usage._fields)} |")
        print("|---:" * (1 + len(Usage._fields)) + "|")
        os.environ.update(environment(get_package_share_path(PACKAGE)), ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST")
        rclpy.init()
        app, script = App(tracker), scenes(seed)
        for stage in range(1, _STAGES + 1):
            while counts["frames"] < frames * stage / _STAGES:
                _play(app, next(script), counts, ids)
            usages.append(_at_rest(app, tracker.pid))
            print(f"| {counts['frames']} | {' | '.join(map(str, usages[-1]))} |", flush=True)
        rclpy.shutdown()
    first, last = usages[0], usages[-1]
    growth = max(usage.private_mb for usage in usages) / first.private_mb - 1
    found_share = counts["found"] / counts["faces"]
    tracebacks = Path(log.name).read_text().count("Traceback")
    checks = {
        f"Memory grew by at most {growth:.1%} after warm-up": growth < _MAX_GROWTH,
        "No publisher, subscription, file or thread was added": all(np.less_equal(last[1:], first[1:])),
        f"{len(ids)} ids served {counts['visits']} visits": len(ids) <= counts["visits"],
        "No id stayed listed in an empty room": not any(usage.tracked_ids for usage in usages),
        f"{found_share:.2%} of faces had a gaze": found_share > _MIN_FOUND_SHARE,
        f"{counts['ghosts']} gazes were of nobody": not counts["ghosts"],
        f"{counts['faults']} faults left {tracebacks} tracebacks": not tracebacks,
    }
    print("", *(f"- {'ok' if passed else 'FAILED'}: {text}." for text, passed in checks.items()), sep="\n")
    print(f"\n{app.repeats} images were sent again, while the tracker started or a node was activated.")
    sys.exit(not all(checks.values()))


if __name__ == "__main__":
    typer.run(main)
