"""Frames from a camera, a video file or a stream."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2

from emc_gaze.arrays import Array
from emc_gaze.camera.images import check_size
from emc_gaze.errors import ImageError, SourceError
from emc_gaze.paths import user_path

STREAM_TIMEOUT_MS = 5000  # OpenCV's own is 30 s
_USUAL_RATE_HZ = 30.0
_SLACK_S = 1.0
_USB2_PIXELS_PER_S = 12e6  # uncompressed
_URL = re.compile(
    r"(?P<scheme>[a-z][a-z\d+.-]*://)(?:[^/?#]*@)?(?P<host>(?:[\w.-]+|\[[\w:.%]+\])(?::\d+)?)(?P<rest>[/?#][^@]*)?",
    re.IGNORECASE,
)
_URL_WITHOUT_SCHEME = re.compile(r":.*@|[?&].*=|^(?:https?|rt[sm]ps?)\W*[:/]", re.IGNORECASE)

# FFmpeg's own errors quote whole URLs. OpenCV reads this once, at the process's first video, so it is set on import.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")


@dataclass(frozen=True, eq=False)
class Frame:
    rgb: Array
    position_s: float  # within a file; a live source is stamped by its reader


def shown_source(source: str | int | Path) -> str:
    """A source's name for logs and messages. Of a URL only the host is shown: cameras put passwords in all the rest."""
    name = str(source)
    if url := _URL.fullmatch(name):
        return url["scheme"] + url["host"] + ("/***" if url["rest"] else "")
    # With an @ after a slash, say, there is no telling the host from the password.
    return "<hidden URL>" if "://" in name or _is_mistyped_url(name) else name


def _is_mistyped_url(name: str) -> bool:
    if "://" in name or name.startswith("/dev/") or os.access(user_path(name), os.F_OK):
        return False
    return bool(_URL_WITHOUT_SCHEME.search(name))


class VideoSource:
    """`source` is a camera index, a device, a file or a URL. Size and rate are wishes that a camera may ignore."""

    def __init__(
        self, source: str | int | Path, *, width_px: int = 640, height_px: int = 480, rate_hz: float = 30.0
    ) -> None:
        self.name = shown_source(source)
        source = str(source)
        if _is_mistyped_url(source):
            raise SourceError("Cannot open the source: it is no file, and a URL must start like rtsp:// or http://.")
        path = user_path(f"/dev/video{source}" if source.isdecimal() else source)
        is_url = "://" in source
        is_camera = not is_url and _is_device(path)
        if is_url:
            self._capture = _open_stream(source)
        else:
            self._capture = _open_camera(path, width_px, height_px, rate_hz) if is_camera else _open_file(path)
        if not self._capture.isOpened():
            cause = "check the address and the network" if is_url else _why_closed(path, is_camera=is_camera)
            raise SourceError(f"Cannot open {self.name}: {cause}.")
        self._check_size()
        # Phones store an upright video on its side. OpenCV turns it by default, except in version 4.11.
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        stated_hz = self._capture.get(cv2.CAP_PROP_FPS)
        self.rate_hz = stated_hz if 0 < stated_hz <= 1000 else _USUAL_RATE_HZ
        stated_count = int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT))
        self.is_live = is_camera or (is_url and stated_count <= 0)
        self.frame_count = stated_count if stated_count > 0 and not self.is_live else None
        self.ended_early = False  # whether the file ended well before its stated length
        self._position_s = -1 / self.rate_hz

    def read(self) -> Frame | None:
        """The next frame, or None at the end of a file. A live source that stops is an error."""
        try:
            found, bgr = self._capture.read()
        except cv2.error as error:  # a camera's damaged JPEG frame
            raise SourceError(f"{self.name} sent a frame that cannot be read. Check its cable.") from error
        if not found:
            if self.is_live:
                raise SourceError(f"{self.name} has stopped sending frames. Is it unplugged?")
            # By time, since the stated count is often only the length times a nominal rate.
            self.ended_early = (self.frame_count or 0) / self.rate_hz - self._position_s > _SLACK_S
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

    def _check_size(self) -> None:
        size_px = [int(self._capture.get(side)) for side in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)]
        try:
            if any(size_px):  # a stream may not know yet
                check_size(*size_px)
        except ImageError as error:
            self.close()
            raise SourceError(f"Cannot use {self.name}. {error}") from error


# Each names its back end: OpenCV would try them all, and one reads `1.png` in place of a missing `0.png`.
def _open_file(path: Path) -> cv2.VideoCapture:
    # To FFmpeg, a relative name such as `12:30.mp4` starts with a protocol.
    return cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)


def _open_stream(url: str) -> cv2.VideoCapture:
    timeouts = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, STREAM_TIMEOUT_MS, cv2.CAP_PROP_READ_TIMEOUT_MSEC, STREAM_TIMEOUT_MS]
    return cv2.VideoCapture(url, cv2.CAP_FFMPEG, timeouts)


def _open_camera(path: Path, width_px: int, height_px: int, rate_hz: float) -> cv2.VideoCapture:
    capture = cv2.VideoCapture(str(path), cv2.CAP_V4L2)
    # OpenCV prefers uncompressed frames, even where the cable then carries only a few a second.
    if width_px * height_px * rate_hz > _USB2_PIXELS_PER_S:
        capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, width_px)
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, height_px)
    capture.set(cv2.CAP_PROP_FPS, rate_hz)
    return capture


def _is_device(path: Path) -> bool:
    # `Path.is_char_device` raises on a name that is too long, or in a closed folder.
    return str(path).startswith(("/dev/video", "/dev/v4l/")) or (os.access(path, os.F_OK) and path.is_char_device())


def _why_closed(path: Path, *, is_camera: bool) -> str:
    try:
        path.stat()
    except FileNotFoundError:
        return f"{path} does not exist" + (". Plug a camera in, or name another source" if is_camera else "")
    except OSError as error:
        return str(error.strerror).lower()
    if not os.access(path, os.R_OK | os.W_OK if is_camera else os.R_OK):
        return f"no permission to use {path}" + (". Add yourself to the `video` group" if is_camera else "")
    if is_camera:
        return "another program is using it, or it is not a camera"
    return "it is a folder, not a video" if path.is_dir() else "it is cut short, or not a video that OpenCV reads"
