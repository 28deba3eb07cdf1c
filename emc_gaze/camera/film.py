"""Writes a video that browsers play, with its source's timing and sound."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, cast

import av
from av.audio.stream import AudioStream
from av.video.stream import VideoStream

from emc_gaze.arrays import Array
from emc_gaze.camera.decoding import packets_of
from emc_gaze.camera.sources import VideoSource
from emc_gaze.errors import SettingsError

_H264 = "libx264", {"crf": "20", "preset": "veryfast", "bf": "0"}
_VP9 = "libvpx-vp9", {"crf": "30", "b": "0", "deadline": "realtime", "cpu-used": "8"}
# By suffix: the container, the pictures' encoder with its options, and the sound's encoder.
_FORMATS = {
    ".mp4": ("mp4", _H264, "aac"),
    ".mov": ("mov", _H264, "aac"),
    ".mkv": ("matroska", _H264, "aac"),
    ".webm": ("webm", _VP9, "libopus"),
    ".avi": ("avi", _H264, "pcm_s16le"),
}
_TICK_S = Fraction(1, 90_000)
_SOUND_HZ = 48_000
_BT601, _LIMITED_RANGE = 6, 1  # FFmpeg's numbers for how it turns RGB into YUV


def checked_suffix(path: Path) -> str:
    if (suffix := path.suffix.lower()) not in _FORMATS:
        raise SettingsError(f"Cannot write {path}: a video's name must end in one of {', '.join(_FORMATS)}.")
    return suffix


class Film:
    """The first frame gives its size. A failed write raises `OSError`, at the latest in `finish`."""

    def __init__(self, path: Path, suffix: str, source: VideoSource) -> None:
        container, (encoder, options), sound_encoder = _FORMATS[suffix]
        # A live film is written in pieces of a second, so that it plays whatever ends the program.
        flags = "frag_keyframe+empty_moov+default_base_moof" if source.is_live else "+faststart"
        live = {"g": str(round(source.rate_hz) or 1), "tune": "zerolatency"} if source.is_live else {}
        muxing = {"movflags": flags, "flush_packets": str(int(source.is_live))}
        self._file = av.open(str(path.absolute()), "w", container, container_options=muxing)
        rate_hz = Fraction(source.rate_hz).limit_denominator(1001)
        self._tick_s = 1 / rate_hz if container == "avi" else _TICK_S  # AVI has one rate throughout
        options = options | (live if encoder == _H264[0] else {})
        self._video = cast(VideoStream, self._file.add_stream(encoder, rate_hz, options))
        self._video.time_base = self._video.codec_context.time_base = self._tick_s
        self._video.codec_context.colorspace, self._video.codec_context.color_range = _BT601, _LIMITED_RANGE
        self._last_tick = -1
        self._heard = None
        self._sound: AudioStream | None = None
        self._heard_s = 0.0
        if source.decoding and not source.is_live:
            self._heard = source.decoding.open_again()
            if track := next((each for each in self._heard.streams.audio if each.codec_context), None):
                layout = "mono" if track.channels == 1 else "stereo"
                self._sound = cast(AudioStream, self._file.add_stream(sound_encoder, _SOUND_HZ, layout=layout))
                self._sounds = _sounds(self._heard, track, source.decoding.start_s)
        self._frame_s = 1 / source.rate_hz

    def add(self, rgb: Array, position_s: float) -> None:
        if self._last_tick < 0:  # The format that browsers play needs even sides.
            self._video.height, self._video.width = (side // 2 * 2 for side in rgb.shape[:2])
        picture = av.VideoFrame.from_ndarray(rgb, "rgb24")
        picture.pts = self._last_tick = max(round(position_s / self._tick_s), self._last_tick + 1)
        picture.time_base = self._tick_s
        self._file.mux(self._video.encode(picture))
        while self._sound and self._heard_s < position_s + self._frame_s and (sound := next(self._sounds, None)):
            self._heard_s = sound.time + sound.samples / sound.sample_rate
            self._file.mux(self._sound.encode(sound))

    def finish(self) -> None:
        if self._last_tick >= 0:
            self._file.mux(self._video.encode() + (self._sound.encode() if self._sound else []))
        self._file.close()

    def close(self) -> None:
        """Frees the files. After a failure there is nothing more to tell."""
        if self._heard:
            self._heard.close()
        with suppress(av.FFmpegError):
            self._file.close()


def _sounds(container: Any, track: Any, start_s: float) -> Iterator[Any]:
    """From `start_s` on, timed from there. What is damaged, or comes in another format than the first, is silence."""
    first_format, end = None, 0
    for packet in packets_of(container, track):
        sounds: list[Any] = []
        with suppress(av.FFmpegError):
            sounds = track.decode(packet) if packet is not None else []
        for sound in sounds:
            rate_hz = sound.sample_rate
            its_format = sound.format.name, sound.layout.name, rate_hz
            first_format = first_format or its_format
            stated = end if sound.pts is None else round((sound.pts * track.time_base - start_s) * rate_hz)
            if its_format == first_format and stated + sound.samples / 2 > end:
                # A container's clock is coarser than the samples, so only a real gap is kept.
                sound.pts = stated if stated - end > sound.samples / 2 else end
                sound.time_base, end = Fraction(1, rate_hz), sound.pts + sound.samples
                yield sound
