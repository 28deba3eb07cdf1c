"""Reads a source on a thread of its own, since a read blocks until the next frame."""

import threading
import time
from collections.abc import Callable
from contextlib import closing

from emc_gaze.arrays import Array
from emc_gaze.camera.sources import VideoSource
from emc_gaze.errors import ImageError, SourceError
from emc_gaze_ros.options import Options

_RETRY_S = 1.0
_MAX_LATE_S = 0.5
_JOIN_S = 2.0  # A stream that has stalled can block for much longer.


def check_source(source: str) -> None:
    """A file must be readable now. A camera or a stream may come later."""
    if not (source.isdecimal() or source.startswith("/dev/") or "://" in source):
        VideoSource(source).close()


class Capture(threading.Thread):
    """Plays a file at its own pace, and opens a live source again whenever it fails. Callbacks run on this thread."""

    def __init__(
        self,
        options: Options,
        *,
        # The image, the seconds since it was due, and a file's own time for it.
        on_frame: Callable[[Array, float, float | None], None],
        on_trouble: Callable[[str], None],
        on_end: Callable[[], None],
    ) -> None:
        super().__init__(name="capture", daemon=True)
        self._options = options
        self._on_frame, self._on_trouble, self._on_end = on_frame, on_trouble, on_end
        self._closing = threading.Event()

    def close(self) -> None:
        self._closing.set()
        self.join(_JOIN_S)

    def run(self) -> None:
        options = self._options
        while not self._closing.is_set():
            try:
                source = VideoSource(
                    options.source, width_px=options.width_px, height_px=options.height_px, rate_hz=options.rate_hz
                )
                with closing(source):
                    self._play(source)
            except (SourceError, ImageError) as error:
                self._on_trouble(str(error))
                self._closing.wait(_RETRY_S)
                continue
            if not options.loop and not self._closing.is_set():
                self._on_end()
                return

    def _play(self, source: VideoSource) -> None:
        start_s = None
        for frame in source:
            now_s = time.monotonic()
            if start_s is None or source.is_live or now_s - start_s - frame.position_s > _MAX_LATE_S:
                start_s = now_s - frame.position_s
            due_s = start_s + frame.position_s
            if self._closing.wait(max(0.0, due_s - now_s)):
                return
            self._on_frame(frame.rgb, time.monotonic() - due_s, None if source.is_live else frame.position_s)
        if start_s is None:
            raise SourceError(f"{source.name} holds no frame that can be decoded.")
        self._closing.wait(1 / source.rate_hz)  # The last frame lasts as long as the others.
