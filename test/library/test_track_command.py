import csv
import json
import resource
import shutil
import socket
import subprocess
import sys
import threading
from pathlib import Path

import cv2
import numpy as np
import pytest
import typer
from clips import DEMO_CLIP, demo_images, settled_frames
from films import greys
from footage import table
from looks import DATA
from PIL import Image

from emc_gaze import GazeError, Screen, Tracker
from emc_gaze.camera.overlay import draw_gaze
from emc_gaze.camera.photographs import read_photograph
from emc_gaze.camera.sources import VideoSource
from emc_gaze.commands import track as command
from emc_gaze.errors import SourceError, StorageError
from emc_gaze.eyes import openness


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def track(*arguments):
    command = [sys.executable, "-m", "emc_gaze", "track", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    """Ten frames with a face, then five without."""
    path = tmp_path_factory.mktemp("clip") / "mon visage.mp4"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 25, (640, 480))
    for rgb in demo_images()[:10] + [np.zeros((480, 640, 3), np.uint8)] * 5:
        writer.write(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))
    writer.release()
    return path


def test_csv_has_a_row_a_frame_and_the_video_shows_the_gaze(clip, tmp_path):
    result = track(clip, "--out", tmp_path / "gaze.csv", "--video", tmp_path / "gaze.mp4")
    assert "15 frames: a face in 10" in result.stderr
    with (tmp_path / "gaze.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["reason"] for row in rows] == ["ok"] * 10 + ["no_face"] * 5
    assert [float(row["stamp_s"]) for row in rows] == pytest.approx(np.arange(15) / 25)
    drawn = [frame.rgb for frame in VideoSource(tmp_path / "gaze.mp4")]
    assert len(drawn) == 15
    assert (cv2.absdiff(drawn[0], demo_images()[0])[150:350, 200:450] > 80).sum() > 100


def test_json_lines_go_to_stdout_and_options_reach_the_tracker(clip, tmp_path):
    tracker = Tracker(model="lipe", preset="full", fov_deg=70, mirrored=True)
    tracker.calibrate([(tracker.observe(VideoSource(clip).read().rgb)[0], (0.1, 0.1))]).save(tmp_path / "ada.npz")
    options = "--model lipe --preset full --backend auto --fov-deg 70 --mirrored --rotation-deg 0"
    screen = "--screen-px 800 600 --screen-width-m 0.5"
    result = track(clip, "--format", "jsonl", "--profile", tmp_path / "ada.npz", *options.split(), *screen.split())
    rows = list(map(json.loads, result.stdout.splitlines()))
    (expected,) = tracker.process(VideoSource(clip).read().rgb, 0.0)
    assert (rows[0]["point_x"], rows[0]["point_y"]) == pytest.approx(expected.point, abs=1e-4)
    assert (rows[0]["valid"], rows[0]["calibrated"]) == (True, True)
    assert f"The profile was applied in {sum(bool(row['calibrated']) for row in rows)} of them." in result.stderr
    assert rows[0]["direction_z"] < -0.9
    assert rows[-1]["point_x"] is None


def test_a_missing_source_is_one_sentence_and_spares_the_output(tmp_path):
    (tmp_path / "gaze.csv").write_text("kept")
    result = track(tmp_path / "absent.mp4", "--out", tmp_path / "gaze.csv")
    assert result.returncode == 1
    assert "does not exist" in result.stderr
    assert "Traceback" not in result.stderr
    assert (tmp_path / "gaze.csv").read_text() == "kept"


def test_the_source_is_never_overwritten(clip):
    size = clip.stat().st_size
    assert "different files" in track(clip, "--video", clip).stderr
    assert clip.stat().st_size == size


def test_rows_have_the_head_the_box_the_pixels_and_the_target_and_each_column_one_type(clip, tmp_path):
    (tmp_path / "areas.yaml").write_text("targets:\n- {name: =left, screen_rect_px: [0, 0, 400, 600]}\n")
    options = {"targets": tmp_path / "areas.yaml", "screen_px": (800, 600), "changes": ["attention_switch_s=0"]}
    command.track([str(clip)], tmp_path / "gaze.jsonl", **options)
    rows = list(map(json.loads, (tmp_path / "gaze.jsonl").read_text().splitlines()))
    tracker = Tracker()
    tracker.process(VideoSource(clip).read().rgb, 0.0)
    first, face = rows[0], tracker.faces[0]
    head_deg = [first[f"head_{angle}_deg"] for angle in ("yaw", "pitch", "roll")]
    assert head_deg == pytest.approx(np.degrees(face.head.state[3:]), abs=1e-3)
    assert first["box_y_px"] + first["box_height_px"] == pytest.approx(face.landmarks_px[:, 1].max(), abs=0.2)
    assert (first["openness_image_left"], first["openness_image_right"]) == pytest.approx(openness(face), abs=1e-4)
    assert first["point_y_px"] == pytest.approx(600 * first["point_y"], abs=0.1)
    assert (rows[9]["target"], rows[-1]["target"], rows[-1]["face_id"]) == ("=left", "none", 0)
    for name in first:
        assert {type(row[name]) for row in rows} in ({int}, {bool}, {str}, {float}, {float, type(None)}), name


def test_each_photograph_is_a_still_with_its_name_and_its_rotation(tmp_path, clip):
    (folder := tmp_path / "pictures").mkdir()
    left, right = (demo_images()[settled_frames("grid")[number]] for number in (0, -1))
    on_its_side = Image.Exif()
    on_its_side[0x0112] = 6
    Image.fromarray(left).save(folder / "1.png")
    Image.fromarray(right).save(folder / "2.png")
    Image.fromarray(np.rot90(left)).save(folder / "10.JPG", exif=on_its_side, quality=95)
    (folder / "11.jpg").write_text("cut")
    (folder / "._1.png").write_text("a Mac's")
    with pytest.raises(typer.Exit):
        command.track([str(folder), str(clip)], tmp_path / "gaze.csv")
    rows = table(tmp_path / "gaze.csv")
    assert [Path(row["file"]).name for row in rows] == ["1.png", "2.png", "10.JPG", "11.jpg", *[clip.name] * 15]
    first, second, turned = (float(row["yaw_deg"]) for row in rows[:3])
    assert abs(first - second) > 10
    assert turned == pytest.approx(first, abs=2)
    assert [row["reason"] for row in rows[2:5]] == ["ok", "unreadable", "ok"]


def test_a_photograph_past_the_size_limit_is_shrunk(tmp_path):
    Image.new("L", (9001, 100), 90).save(tmp_path / "wide.png")
    rgb, shrunk = read_photograph(tmp_path / "wide.png")
    assert (rgb.shape, shrunk, rgb.mean()) == ((50, 4500, 3), 2, 90)


def test_a_profile_goes_only_to_photographs_of_its_own_face(tmp_path):
    tracker = Tracker()
    tracker.calibrate([(tracker.observe(demo_images()[0])[0], (0.1, 0.1))]).save(tmp_path / "ada.npz")
    Image.fromarray(demo_images()[200]).save(tmp_path / "ada.png")
    Image.fromarray(VideoSource(DATA / "stranger.mp4").read().rgb).save(tmp_path / "bob.png")
    command.track([str(tmp_path)], tmp_path / "gaze.csv", profile=tmp_path / "ada.npz")
    assert [row["calibrated"] for row in table(tmp_path / "gaze.csv")] == ["True", "False"]


def test_only_a_screen_that_exists_is_drawn_and_a_target_is_named():
    tracker, rgb = Tracker(), demo_images()[0]
    gazes = tracker.process(rgb, 0.0)
    plain = draw_gaze(rgb, tracker.faces, gazes)
    assert np.array_equal(plain[400:, 500:], rgb[400:, 500:])
    assert not np.array_equal(plain[400:, 500:], draw_gaze(rgb, tracker.faces, gazes, None, Screen())[400:, 500:])
    assert not np.array_equal(plain, draw_gaze(rgb, tracker.faces, gazes, {gazes[0].face_id: "cup"}))


def test_a_refused_run_changes_no_file(clip, tmp_path):
    (tmp_path / "old.csv").write_text("kept")
    (tmp_path / "empty.mp4").write_bytes(DEMO_CLIP.read_bytes().partition(b"mdat")[0] + b"mdat")
    shutil.copy(clip, tmp_path / "other.mp4")
    shutil.copy(clip, tmp_path / "other.backup")
    for name in ("link.csv", "link.mp4"):
        (tmp_path / name).hardlink_to(clip)
    before = contents(tmp_path)
    for source, out, video, cause in [
        (clip, "other.mp4", None, "no table"),
        (clip, "other.backup", None, "no table"),
        (clip, "link.csv", None, "different files"),
        (clip, "old.csv", "link.mp4", "different files"),
        (clip, "old.csv", "drawn.gif", "must end in"),
        (clip, "old.csv", "absent/drawn.mp4", "a folder that exists"),
        (tmp_path / "empty.mp4", "old.csv", "other.mp4", "holds no frame|cut short"),
    ]:
        with pytest.raises(GazeError, match=cause):
            command.track([str(source)], tmp_path / out, video=video and tmp_path / video)
        assert contents(tmp_path) == before


def test_a_full_disk_is_an_error_and_the_old_outputs_stay(clip, tmp_path):
    (tmp_path / "gaze.csv").write_text("kept")
    (tmp_path / "gaze.mp4").write_text("kept")
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (8000, limits[1]))  # The table fits, and the video does not.
    try:
        with pytest.raises(StorageError, match=r"Cannot write .*gaze.mp4"):
            command.track([str(clip)], tmp_path / "gaze.csv", video=tmp_path / "gaze.mp4")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before


def test_sigterm_leaves_a_playable_part_beside_the_old_video(tmp_path):
    (tmp_path / "gaze.mp4").write_text("kept")
    arguments = [sys.executable, "-m", "emc_gaze", "track", "demo", "--video", tmp_path / "gaze.mp4"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        lines = [process.stdout.readline() for _ in range(4)]
        process.terminate()
        lines += process.stdout.readlines()
    assert process.returncode == 143
    assert (tmp_path / "gaze.mp4").read_text() == "kept"
    assert len(list(VideoSource(tmp_path / "gaze.partial1.mp4"))) == len(lines) - 1


def test_a_live_source_that_fails_keeps_what_it_has_written(tmp_path):
    jpeg = cv2.imencode(".jpg", greys(1)[0])[1].tobytes()
    part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(jpeg), jpeg)

    def serve(server):
        with server.accept()[0] as client:
            client.recv(4096)
            client.sendall(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace; boundary=frame\r\n\r\n")
            client.sendall(part * 10)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, args=[server], daemon=True).start()
        url = f"http://127.0.0.1:{server.getsockname()[1]}/video"
        with pytest.raises(SourceError, match="has stopped"):
            command.track([url], tmp_path / "gaze.csv", video=tmp_path / "gaze.mp4")
    assert len(table(tmp_path / "gaze.csv")) == len(list(VideoSource(tmp_path / "gaze.mp4"))) == 10
