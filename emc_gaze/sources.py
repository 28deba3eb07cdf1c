"""Frames from a camera, a video file or a stream."""

import math
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2

from emc_gaze.arrays import Array
from emc_gaze.errors import SourceError

_USUAL_RATE_HZ = 30.0


@dataclass(frozen=True, eq=False)
class Frame:
    rgb: Array
    position_s: float  # within a file; a live source is stamped by its reader


class VideoSource:
    """`source` is a camera index, a device, a file or a URL. Size and rate are wishes that a camera may ignore."""

    def __init__(self, source: str | int, *, width_px: int = 640, height_px: int = 480, rate_hz: float = 30.0) -> None:
        self.name = str(source)
        is_index, is_url = self.name.isdecimal(), "://" in self.name
        path = Path(f"/dev/video{self.name}" if is_index else self.name).expanduser()
        is_camera = is_index or path.is_char_device()
        self._capture = cv2.VideoCapture(int(self.name) if is_index else self.name if is_url else str(path))
        if not self._capture.isOpened():
            cause = "check the address and the network" if is_url else _why_closed(path, is_camera=is_camera)
            raise SourceError(f"Cannot open {self.name}: {cause}.")
        if is_camera:
            self._capture.set(cv2.CAP_PROP_FRAME_WIDTH, width_px)
            self._capture.set(cv2.CAP_PROP_FRAME_HEIGHT, height_px)
            self._capture.set(cv2.CAP_PROP_FPS, rate_hz)
        stated_hz = self._capture.get(cv2.CAP_PROP_FPS)
        self.rate_hz = stated_hz if 0 < stated_hz <= 1000 else _USUAL_RATE_HZ
        stated_count = int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT))
        self.is_live = is_camera or (is_url and stated_count <= 0)
        self.frame_count = stated_count if stated_count > 0 and not self.is_live else None
        self._position_s = -math.inf

    def read(self) -> Frame | None:
        """The next frame, or None at the end of a file. A live source that stops is an error."""
        found, bgr = self._capture.read()
        if not found:
            if self.is_live:
                raise SourceError(f"{self.name} has stopped sending frames. Is it unplugged?")
            return None
        # Phones record at a varying rate, so the file's own times come first. Some containers have none.
        stated_s = self._capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        self._position_s = stated_s if stated_s > self._position_s else self._position_s + 1 / self.rate_hz
        return Frame(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), self._position_s)

    def close(self) -> None:
        self._capture.release()

    def __iter__(self) -> Iterator[Frame]:
        while (frame := self.read()) is not None:
            yield frame


def _why_closed(path: Path, *, is_camera: bool) -> str:
    if not path.exists():
        return f"{path} does not exist" + (". Plug a camera in, or name another source" if is_camera else "")
    if not os.access(path, os.R_OK):
        return f"no permission to read {path}" + (". Add yourself to the `video` group" if is_camera else "")
    return "another program is using it, or it is not a camera" if is_camera else "it is not a video that OpenCV reads"
