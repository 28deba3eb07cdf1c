"""A built site in headless Chromium, for the tests and the benchmark."""

import shutil
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import cv2

from emc_gaze.arrays import Array

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_ISOLATION = {"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp"}


@contextmanager
def serve(folder: Path, *, isolated: bool) -> Iterator[str]:
    """A plain static host on loopback, and its URL. `isolated` adds the headers that allow threads."""

    class Handler(SimpleHTTPRequestHandler):
        def end_headers(self) -> None:
            for name, value in _ISOLATION.items() if isolated else ():
                self.send_header(name, value)
            super().end_headers()

        def log_message(self, *_: Any, **__: Any) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def write_y4m(path: Path, frames_rgb: Iterable[Array]) -> None:
    """A clip that Chromium plays in a loop as its camera. It is overwritten in place, so a playing camera follows."""
    frames = [cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_I420) for rgb in frames_rgb]
    header = f"YUV4MPEG2 W{frames[0].shape[1]} H{len(frames[0]) * 2 // 3} F30:1 Ip A1:1 C420jpeg\n".encode()
    with path.open("r+b" if path.exists() else "wb") as file:
        file.write(header + b"".join(b"FRAME\n" + frame.tobytes() for frame in frames))


def camera_flags(clip: Path) -> list[str]:
    return ["--use-fake-device-for-media-stream", f"--use-file-for-fake-video-capture={clip}"]
