"""Video files and streams, decoded by FFmpeg and shown as a player would show them."""

import struct
from collections.abc import Iterator
from functools import partial
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from emc_gaze.arrays import Array
from emc_gaze.camera.frame import USUAL_RATE_HZ, Frame
from emc_gaze.camera.images import check_size

_MAX_READ_ERRORS = 1000  # in a row
_SAME_DAMAGE_S = 1.0
_SLACK_S = 1.0
# A file's name is no pattern of numbered pictures, and a playlist in it reaches nothing but other files.
_FILE_OPTIONS = {"pattern_type": "none", "protocol_whitelist": "file"}
_STREAM_OPTIONS = {"rtsp_flags": "prefer_tcp"}


def open_container(location: str, timeout_s: float | None = None) -> InputContainer:
    """`location` is an absolute path, or with a timeout a URL."""
    # The times that FFmpeg makes up for an AVI file are one frame late.
    options = {"fflags": "-genpts"} | (_FILE_OPTIONS if timeout_s is None else _STREAM_OPTIONS)
    return av.open(location, container_options=options, metadata_errors="replace", timeout=timeout_s)


def packets_of(container: InputContainer, stream: Any, *, is_live: bool = False) -> Iterator[Any]:
    """Reads on past damage, for which it gives None. The last packet is an empty one, which drains a decoder."""
    errors = 0
    while errors < _MAX_READ_ERRORS:
        try:
            for packet in container.demux(stream):
                errors = 0
                yield packet
            return
        except av.FFmpegError as error:
            if is_live or not isinstance(error, av.InvalidDataError):
                break
            errors += 1
            yield None
    yield av.Packet()


class Decoding:
    """The pictures of one container. It raises FFmpeg's errors only on opening, and they quote the location."""

    def __init__(self, location: str, timeout_s: float | None = None) -> None:
        self.open_again = partial(open_container, location, timeout_s)
        self._container = container = self.open_again()
        try:
            films = [each for each in container.streams.video if not each.disposition & each.disposition.attached_pic]
            if not films or films[0].codec_context is None:
                raise LookupError("it holds no video that FFmpeg reads")
            self._stream = stream = films[0]
            self._pixel_aspect = float(stream.sample_aspect_ratio or 1)
            if stream.codec_context.width:  # a stream may not know yet
                check_size(*self._shown_size_px(stream.codec_context.width, stream.codec_context.height))
        except BaseException:
            container.close()
            raise
        rates_hz = (stream.guessed_rate, stream.average_rate)
        self.rate_hz = next((float(rate) for rate in rates_hz if rate and rate < 1000), USUAL_RATE_HZ)
        self._tick_s = tick_s = float(stream.time_base or 0)
        self.start_s = (stream.start_time or 0) * tick_s  # of the first picture, on the container's clock
        self.duration_s = (stream.duration or 0) * tick_s or (container.duration or 0) / av.time_base
        self.frame_count = stream.frames or round(self.duration_s * self.rate_hz) or None
        self.is_live = timeout_s is not None and self.frame_count is None
        self.damaged_s: list[float] = []
        self.ended_early = False
        self._position_s = -1 / self.rate_hz
        self._first_dts: int | None = None
        self._turn: tuple[int, ...] | None = None
        self._reformatter = VideoReformatter()

    def frames(self) -> Iterator[Frame]:
        for packet in packets_of(self._container, self._stream, is_live=self.is_live):
            try:
                pictures = self._stream.decode(packet) if packet is not None else None
            except av.FFmpegError:
                pictures = None
            if pictures is None or packet.is_corrupt or any(picture.is_corrupt for picture in pictures):
                self._note_damage()
            for picture in pictures or ():
                stated_s = self._stated_s(picture)
                self._position_s = stated_s if stated_s > self._position_s else self._position_s + 1 / self.rate_hz
                self._turn = self._turn or _display_matrix(picture)
                yield Frame(partial(self._rgb, picture), self._position_s)
        # An AVI file's header keeps its count of frames when its end is lost.
        stated_s = max(self.duration_s, self._stream.frames / float(self._stream.average_rate or self.rate_hz))
        self.ended_early = stated_s - self._position_s > _SLACK_S + 1 / self.rate_hz

    def close(self) -> None:
        self._container.close()

    def _stated_s(self, picture: av.VideoFrame) -> float:
        """Phones record at a varying rate, so the file's own times come first. Negative where it has none."""
        if picture.pts is not None:
            return picture.pts * self._tick_s - self.start_s
        if picture.dts is None:
            return -1.0
        self._first_dts = picture.dts if self._first_dts is None else self._first_dts
        return (picture.dts - self._first_dts) * self._tick_s

    def _note_damage(self) -> None:
        if not self.is_live and not (self.damaged_s and self._position_s - self.damaged_s[-1] < _SAME_DAMAGE_S):
            self.damaged_s.append(max(self._position_s, 0.0))

    def _shown_size_px(self, width_px: int, height_px: int) -> tuple[int, int]:
        """With square pixels. The shorter side is stretched, so that no detail is lost."""
        return round(width_px * max(self._pixel_aspect, 1)), round(height_px / min(self._pixel_aspect, 1))

    def _rgb(self, picture: av.VideoFrame) -> Array:
        size_px = self._shown_size_px(picture.width, picture.height)
        check_size(*size_px)
        rgb = self._reformatter.reformat(picture, *size_px, "rgb24", interpolation="BICUBIC", threads=1).to_ndarray()
        x_from_x, y_from_x, x_from_y, y_from_y = self._turn or (1, 0, 0, 1)
        if abs(y_from_x) > abs(x_from_x):
            rgb, x_from_x, y_from_y = rgb.swapaxes(0, 1), x_from_y, y_from_x
        return np.ascontiguousarray(rgb[:: -1 if y_from_y < 0 else 1, :: -1 if x_from_x < 0 else 1])


def _display_matrix(picture: av.VideoFrame) -> tuple[int, ...]:
    """How a player turns and mirrors the picture: phones store an upright video on its side."""
    matrix = picture.side_data.get("DISPLAYMATRIX")
    return (1, 0, 0, 1) if matrix is None else struct.unpack_from("2i4x2i", bytes(matrix))
