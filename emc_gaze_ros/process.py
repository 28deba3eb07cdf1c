"""Runs one node, or the whole graph, in this process."""

import ctypes
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from ament_index_python import get_package_share_path

from emc_gaze_ros.arguments import Launched
from emc_gaze_ros.graph import ALL_NODES, PACKAGE, WHOLE_TRACKER, environment

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_PR_SET_PDEATHSIG = 1


def main(executable: str) -> int:
    # MediaPipe imports pyplot for a drawing helper that no node calls. Empty stand-ins cut the CPU time to load
    # the tracker by a third, from 2.1 s to 1.4 s, and save 28 MB.
    for name in ("matplotlib", "matplotlib.pyplot"):
        sys.modules.setdefault(name, ModuleType(name))
    with node_process() as on_interrupt:
        from emc_gaze_ros.executor import Graph  # After the environment is set: NumPy reads it on import.

        with Graph([spec for spec in ALL_NODES if executable in (spec.name, WHOLE_TRACKER)], sys.argv) as graph:
            on_interrupt(graph.stop)
            return graph.spin()


@contextmanager
def node_process() -> Iterator[Callable[[Callable[[], None]], None]]:
    """Sets the environment, and yields a function that takes what to call on Ctrl-C, SIGTERM or SIGHUP.

    The call comes from a thread of its own, so a signal never raises inside a callback or closes ROS under one.
    """
    os.environ.update(environment(get_package_share_path(PACKAGE)))
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer)
    for number in _STOP_SIGNALS:
        under_nohup = number == signal.SIGHUP and signal.getsignal(number) == signal.SIG_IGN
        if not under_nohup:
            signal.signal(number, lambda *_: None)
    if Launched.read() or _started_by_ros2_run():
        # On SIGTERM or SIGHUP the `ros2` command ends without stopping its nodes, and the camera would stay on.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)

    def wait_then(stop: Callable[[], None]) -> None:
        os.read(reader, 1)
        stop()

    try:
        yield lambda stop: threading.Thread(target=wait_then, args=[stop], daemon=True).start()
    finally:
        # Under `ros2 launch` a second signal can follow the terminal's, while Python is already exiting.
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)


def _started_by_ros2_run() -> bool:
    try:
        return b"/ros2\0run\0" in Path(f"/proc/{os.getppid()}/cmdline").read_bytes()
    except OSError:  # The parent is outside this container, or hidden from this user.
        return False
