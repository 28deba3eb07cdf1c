"""Hides the harmless lines that MediaPipe and LiteRT print as they start, which look like faults to a user."""

import os
import subprocess
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

_HARMLESS = (
    "Created TensorFlow Lite XNNPACK delegate for CPU",
    "All log messages before absl::InitializeLog() is called",
    "Feedback manager requires a model with a single signature",
    "Using NORM_RECT without IMAGE_DIMENSIONS is only supported for the square ROI",  # ours is square
)
_STDERR = 2
_FLUSH_WAIT_S = 1.0
_lock = threading.Lock()  # two threads would restore each other's stderr


@contextmanager
def without_chatter() -> Iterator[None]:
    """Filters the whole process's stderr, as the lines come from C++. Keep it short: other lines show at its end.

    The filter is a process of its own, so that the last words before a crash still reach the console.
    """
    command = ["grep", "-avF", *(word for line in _HARMLESS for word in ("-e", line))]
    with _lock, ExitStack() as undo:
        with suppress(OSError):  # without a grep or a stderr, tracking must still start
            console = os.dup(_STDERR)
            undo.callback(os.close, console)
            grep = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=console)
            assert grep.stdin
            undo.callback(_wait_for, grep)
            with grep.stdin as pipe:
                os.dup2(pipe.fileno(), _STDERR)
            undo.callback(os.dup2, console, _STDERR)
        yield


def _wait_for(grep: "subprocess.Popen[bytes]") -> None:
    # A program that another thread started meanwhile holds the pipe open, and grep goes on serving it.
    with suppress(subprocess.TimeoutExpired):
        grep.wait(_FLUSH_WAIT_S)
