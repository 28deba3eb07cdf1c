import os
import shutil
import socket
import struct
import threading
import wave
from fractions import Fraction

import cv2
import numpy as np
import pytest
from clips import DEMO_CLIP, demo_images
from films import greys, write_film

from emc_gaze.camera import sources
from emc_gaze.camera.sources import VideoSource
from emc_gaze.errors import SourceError

NOBODY = 65534


def write_clip(path, count, size_px=(64, 48)):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 10, size_px)
    for _ in range(count):
        writer.write(cv2.resize(demo_images()[0], size_px))
    writer.release()
    return path


def test_a_file_given_by_url_ends_without_an_error():
    source = VideoSource(f"file://{DEMO_CLIP}")
    assert not source.is_live
    assert sum(1 for _ in source) == source.frame_count
    assert not source.ended_early


@pytest.mark.parametrize("name", ["~/mon été.mp4", "~draft.mp4", "12:30.mp4", "100%d.mp4"])
def test_a_files_name_is_only_a_name(tmp_path, monkeypatch, name):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    shutil.copy(DEMO_CLIP, tmp_path / name.removeprefix("~/"))
    assert np.array_equal(VideoSource(name).read().rgb, demo_images()[0])


def test_a_phones_upright_video_is_turned_as_a_player_turns_it(tmp_path):
    one, content = 1 << 16, DEMO_CLIP.read_bytes()
    plain, clockwise = (struct.pack(">5i", *row) for row in ([one, 0, 0, 0, one], [0, one, 0, -one, 0]))
    track_header = content.index(b"tkhd")
    (tmp_path / "phone.mp4").write_bytes(content[:track_header] + content[track_header:].replace(plain, clockwise, 1))
    assert np.array_equal(VideoSource(tmp_path / "phone.mp4").read().rgb, np.rot90(demo_images()[0], -1))


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent.mp4", "does not exist"),
        ("9999", "/dev/video9999 does not exist. Plug a camera in"),
        (os.devnull, "another program is using it, or it is not a camera"),
        (".", "a folder"),
        ("half.mp4", "cut short, or not a video"),
        pytest.param("x" * 300, "name too long", id="long"),
    ],
)
def test_a_source_that_does_not_open_says_why(tmp_path, monkeypatch, name, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "half.mp4").write_bytes(DEMO_CLIP.read_bytes()[:500])
    with pytest.raises(SourceError, match=cause):
        VideoSource(name)


def test_a_source_that_is_not_permitted_says_so(tmp_path):
    write_clip(tmp_path / "clip.avi", 1).chmod(0)
    users = os.getresuid()
    if os.geteuid() == 0:  # root may read anything
        os.setresuid(NOBODY, NOBODY, 0)
    try:
        with pytest.raises(SourceError, match="permission"):
            VideoSource(tmp_path / "clip.avi")
    finally:
        os.setresuid(*users)


def test_a_cut_short_file_gives_what_it_has_and_says_so(tmp_path):
    path = write_clip(tmp_path / "clip.avi", 60)
    os.truncate(path, path.stat().st_size // 2)
    source = VideoSource(path)
    assert 20 < len(list(source)) < 35
    assert source.ended_early


def test_a_video_past_the_size_limit_is_refused_on_opening(tmp_path):
    with pytest.raises(SourceError, match="8208x32 image is too large"):
        VideoSource(write_clip(tmp_path / "wide.avi", 1, (8208, 32)))


def test_a_stream_that_stalls_is_an_error_that_hides_the_password(monkeypatch):
    monkeypatch.setattr(sources, "STREAM_TIMEOUT_S", 1.0)
    jpeg = cv2.imencode(".jpg", demo_images()[0])[1].tobytes()
    part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(jpeg), jpeg)
    over = threading.Event()

    def serve(server):
        with server.accept()[0] as client:
            client.sendall(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n")
            client.sendall(part * 10)
            over.wait(30)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, args=[server], daemon=True).start()
        address = f"127.0.0.1:{server.getsockname()[1]}"
        source = VideoSource(f"http://admin:secret@{address}/video")
        assert source.is_live
        assert source.read().rgb.shape == (480, 640, 3)
        with pytest.raises(SourceError, match=rf"^http://{address}/\*\*\* has stopped"):
            list(source)
        over.set()


def test_non_square_pixels_are_shown_square(tmp_path):
    squeezed = cv2.resize(demo_images()[0], (450, 480), interpolation=cv2.INTER_AREA)
    rgb = VideoSource(write_film(tmp_path / "pal.mp4", [squeezed], pixel_aspect=Fraction(64, 45))).read().rgb
    assert rgb.shape == (480, 640, 3)
    assert cv2.absdiff(rgb, demo_images()[0]).mean() < 4


def test_av1_is_read(tmp_path):
    frames = list(VideoSource(write_film(tmp_path / "clip.mkv", greys(3), encoder="libsvtav1")))
    assert [frame.rgb.mean() for frame in frames] == pytest.approx([rgb.mean() for rgb in greys(3)], abs=3)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".ts"])
def test_reading_goes_on_past_a_damaged_spot_and_keeps_the_times(tmp_path, suffix):
    noise = np.random.default_rng(0).integers(0, 256, (100, 64, 64, 3), np.uint8)
    path = write_film(tmp_path / f"clip{suffix}", noise)
    content = bytearray(path.read_bytes())
    start = len(content) // 3
    content[start : start + 9000] = b"\xff" * 9000
    path.write_bytes(content)
    source = VideoSource(path)
    times_s = [frame.position_s for frame in source]
    assert len(times_s) > 80
    assert times_s[-1] == pytest.approx(99 / 25)
    assert "is damaged at 1." in source.faults[0]


def test_a_sound_file_is_no_video(tmp_path):
    with wave.open(str(tmp_path / "talk.wav"), "w") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(16000))
    with pytest.raises(SourceError, match="holds no video"):
        VideoSource(tmp_path / "talk.wav")
