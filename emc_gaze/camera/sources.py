"""Frames from a camera, a video file or a stream."""

import itertools
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import av
import cv2

from emc_gaze.camera.decoding import Decoding
from emc_gaze.camera.frame import USUAL_RATE_HZ, Frame
from emc_gaze.camera.source_names import is_mistyped_url, shown_source
from emc_gaze.errors import ImageError, SourceError
from emc_gaze.paths import user_path

STREAM_TIMEOUT_S = 5.0
VIDEO_SUFFIXES = frozenset(
    {".3gp", ".asf", ".avi", ".dv", ".flv", ".m2ts", ".m4v", ".mjpeg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg"}
    | {".h264", ".hevc", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m"}
)
_NAMED_DAMAGE = 5
_USB2_PIXELS_PER_S = 12e6  # uncompressed


class VideoSource:
    """`source` is a camera index, a device, a file or a URL. Size and rate are wishes that a camera may ignore."""

    def __init__(
        self, source: str | int | Path, *, width_px: int = 640, height_px: int = 480, rate_hz: float = 30.0
    ) -> None:
        self.name = shown_source(source)
        source = str(source)
        if is_mistyped_url(source):
            raise SourceError("Cannot open the source: it is no file, and a URL must start like rtsp:// or http://.")
        path = user_path(f"/dev/video{source}" if source.isdecimal() else source)
        self.decoding: Decoding | None = None  # None for a camera
        if "://" not in source and _is_device(path):
            camera = _open_camera(path, width_px, height_px, rate_hz)
            if not camera.isOpened():
                raise SourceError(f"Cannot open {self.name}: {_why_closed(path, is_camera=True)}.")
            stated_hz = camera.get(cv2.CAP_PROP_FPS)
            self.rate_hz = stated_hz if 0 < stated_hz <= 1000 else USUAL_RATE_HZ
            self._frames, self._release = self._camera_frames(camera), camera.release
        else:
            self.decoding = self._decode(source, path)
            self.rate_hz = self.decoding.rate_hz
            self._frames, self._release = self.decoding.frames(), self.decoding.close
        self.is_live = self.decoding is None or self.decoding.is_live
        self.frame_count = self.decoding.frame_count if self.decoding else None

    @property
    def ended_early(self) -> bool:
        """Whether the file ended well before its stated length."""
        return self.decoding is not None and self.decoding.ended_early

    @property
    def faults(self) -> list[str]:
        """A sentence for each kind of damage in what has been read."""
        faults = []
        if self.decoding and (times_s := self.decoding.damaged_s):
            places = ", ".join(f"{time_s:.1f}" for time_s in times_s[:_NAMED_DAMAGE])
            more = " and later" if len(times_s) > _NAMED_DAMAGE else ""
            faults.append(f"is damaged at {places} s{more}: frames after that may be missing or smeared")
        if self.ended_early:
            faults.append(f"states {self.frame_count} frames: it seems cut short or damaged")
        return [f"{self.name} {fault}." for fault in faults]

    def read(self) -> Frame | None:
        """The next frame, or None at the end of a file. A live source that stops is an error."""
        frame = next(self._frames, None)
        if frame is None and self.is_live:
            raise SourceError(f"{self.name} has stopped sending frames. Is it unplugged?")
        return frame

    def close(self) -> None:
        self._frames = iter(())
        self._release()

    def __iter__(self) -> Iterator[Frame]:
        while (frame := self.read()) is not None:
            yield frame

    def _decode(self, source: str, path: Path) -> Decoding:
        is_url = "://" in source
        try:
            # To FFmpeg, a relative name such as `12:30.mp4` starts with a protocol.
            return Decoding(source, STREAM_TIMEOUT_S) if is_url else Decoding(str(path.absolute()))
        except ImageError as error:
            raise SourceError(f"Cannot use {self.name}. {error}") from error
        except av.FFmpegError:
            cause = "check the address and the network" if is_url else _why_closed(path, is_camera=False)
        except LookupError as error:
            cause = str(error)
        # Raised here, so that no traceback holds FFmpeg's error, which quotes the whole URL.
        raise SourceError(f"Cannot open {self.name}: {cause}.")

    def _camera_frames(self, camera: cv2.VideoCapture) -> Iterator[Frame]:
        for number in itertools.count():
            try:
                found, bgr = camera.read()
            except cv2.error as error:  # a damaged JPEG frame
                raise SourceError(f"{self.name} sent a frame that cannot be read. Check its cable.") from error
            if not found:
                return
            yield Frame(partial(cv2.cvtColor, bgr, cv2.COLOR_BGR2RGB), number / self.rate_hz)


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
    return "it is a folder, not a video" if path.is_dir() else "it is cut short, or not a video that FFmpeg reads"
