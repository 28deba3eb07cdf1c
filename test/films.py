"""Video files as cameras and phones write them."""

from fractions import Fraction

import av
import numpy as np

SOUND_HZ = 44_100


def greys(count):
    return [np.full((64, 64, 3), 40 + 20 * (number % 10), np.uint8) for number in range(count)]


def write_film(path, images, times_s=None, *, encoder="libx264", pixel_aspect=None, beep_s=None):
    """By default at 25 Hz. With `beep_s` it has sound, which is silence until then."""
    times_s = np.arange(len(images)) / 25 if times_s is None else times_s
    options = {"preset": "ultrafast", "crf": "16", "g": "10"} if encoder == "libx264" else {}
    with av.open(str(path), "w") as file:
        video = file.add_stream(encoder, 25, options)
        video.height, video.width = images[0].shape[:2]
        video.codec_context.time_base = Fraction(1, 1000)
        if pixel_aspect:
            video.codec_context.sample_aspect_ratio = pixel_aspect
        if beep_s is not None:
            track = file.add_stream("aac", SOUND_HZ, layout="mono")
            clock_s = np.arange(round(SOUND_HZ * times_s[-1])) / SOUND_HZ
            samples = (np.sin(2 * np.pi * 440 * clock_s) * (clock_s >= beep_s)).astype(np.float32)
            sound = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
            sound.sample_rate, sound.pts, sound.time_base = SOUND_HZ, 0, Fraction(1, SOUND_HZ)
            file.mux(track.encode(sound) + track.encode())
        for rgb, time_s in zip(images, times_s, strict=True):
            picture = av.VideoFrame.from_ndarray(rgb, "rgb24")
            picture.pts, picture.time_base = round(1000 * time_s), Fraction(1, 1000)
            file.mux(video.encode(picture))
        file.mux(video.encode())
    return path


def beep_s(path):
    """When the sound begins, from the first picture."""
    with av.open(str(path)) as file:
        start_s = file.streams.video[0].start_time * file.streams.video[0].time_base
        for sound in file.decode(audio=0):
            samples = np.abs(sound.to_ndarray()[0]) / (32768 if sound.format.name.startswith("s16") else 1)
            if samples.max() > 0.3:
                return sound.time + np.argmax(samples > 0.3) / sound.sample_rate - start_s
    return None
