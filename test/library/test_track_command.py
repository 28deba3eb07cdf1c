import csv
import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from clips import demo_images

from emc_gaze import Tracker
from emc_gaze.camera.sources import VideoSource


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
