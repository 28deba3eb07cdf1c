import json
import subprocess
import sys

import numpy as np
import pytest
from footage import evaluated, messages_of, table, write_messages
from looks import DATA

from emc_gaze.bags import types
from emc_gaze.commands.bags import convert, evaluate
from emc_gaze.errors import SettingsError, StorageError
from emc_gaze.faces.backends.litert import task_path
from emc_gaze.storage.session import load_session

WITHOUT_ROS = "import sys; sys.modules.update(rclpy=None, emc_gaze_msgs=None); from emc_gaze.cli import main; main()"
FRAMES = 120


@pytest.fixture(scope="module")
def results(image_bag, tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    return evaluated(image_bag, folder), folder


def test_a_second_run_without_ros_writes_the_same_bytes(image_bag, results, tmp_path):
    command = [sys.executable, "-c", WITHOUT_ROS, "evaluate", image_bag, "--out", tmp_path]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    first, second = ({file.name: file.read_bytes() for file in folder.iterdir()} for folder in (results[1], tmp_path))
    tables = "gaze fixations saccades blinks visits dwell transitions loss"
    assert set(first) == {"report.json", "report.txt", *(f"{name}.csv" for name in tables.split())}
    assert first == second
    assert printed == first["report.txt"].decode()


def test_the_calibration_is_repeated_at_its_frame_and_helps(results):
    report, folder = results
    [calibration], [validation], truth = report["calibrations"], report["validations"], report["truth"]
    assert (report["frames"], calibration["frame"], len(calibration["targets"])) == (FRAMES, 72, 9)
    assert [row["calibrated"] for row in table(folder / "gaze.csv")] == ["False"] * 72 + ["True"] * 48
    assert len(validation["targets"]) == 5
    assert validation["accuracy_deg"] < min(3, truth["uncalibrated"]["error_deg"])
    assert report["notes"] == []


def test_faces_in_sqlite_give_what_their_images_in_mcap_give(faces_bag, results):
    report = evaluated(faces_bag)
    assert report["topic"] == "/emc_gaze/faces"
    # JPEG is all that differs.
    expected_deg = results[0]["validations"][0]["accuracy_deg"]
    assert report["validations"][0]["accuracy_deg"] == pytest.approx(expected_deg, abs=0.5)


def test_each_trial_has_its_longest_fixation_and_dwell_on_its_own_dot(results):
    report, folder = results
    fixations, dwells = table(folder / "fixations.csv"), table(folder / "dwell.csv")
    for number, shown in enumerate(report["validations"][0]["targets"], 1):
        name = f"dot {number}"
        rests = [row for row in fixations if (row["trial"], row["trial_name"]) == (str(number), name)]
        longest = max(rests, key=lambda row: float(row["duration_s"]))
        assert (float(longest["point_x"]), float(longest["point_y"])) == pytest.approx(shown["point"], abs=0.15)
        assert 0 <= float(longest["start_s"]) <= 1 - float(longest["duration_s"])
        most = max((row for row in dwells if row["trial_name"] == name), key=lambda row: float(row["dwell_s"]))
        assert most["target"] == name


def test_lost_frames_are_counted_by_trial_and_cause_and_names_stay_text(faces_bag, tmp_path):
    frames = [message for message in messages_of(faces_bag) if message[1] == types.FACES][:20]
    for number, broken in [(12, b"\0\1\0\0 cut"), (13, {}), (14, {})]:
        frames[number] = (*frames[number][:3], broken)
    markers = [(10, '=SUM(1,"é")\n'), (16, "no frame"), (16, "")]
    messages = frames + [
        ("/emc_gaze/trial", types.STRING, frames[number][2] - 20_000_000 + order, {"data": name})
        for order, (number, name) in enumerate(markers)
    ]
    report = evaluated(write_messages(tmp_path / "bag", messages), tmp_path)
    rows = table(tmp_path / "loss.csv")
    assert [(row["trial"], row["trial_name"], row["first_frame"], row["frames"]) for row in rows] == [
        ("", "", "0", "10"),
        ("1", '\'=SUM(1,"é")', "10", "6"),
        ("2", "no frame", "16", "0"),
        ("", "", "16", "4"),
    ]
    assert [rows[1][name] for name in ("valid", "unreadable", "no_face", "loss")] == ["3", "1", "2", "0.5"]
    assert ["damaged" in report["notes"][0], "no calibration" in report["notes"][1]] == [True, True]


def test_a_bag_that_began_after_the_calibration_is_calibrated_from_its_first_frame(image_bag, results, tmp_path):
    messages = messages_of(image_bag)
    [fitted_ns] = [time_ns for _, kind, time_ns, _ in messages if kind == types.CALIBRATION_MEMORY]
    report = evaluated(write_messages(tmp_path / "late", [each for each in messages if each[2] >= fitted_ns]))
    assert report["calibrated_frames"] == report["frames"] == 48
    assert report["calibrations"][0]["error_deg"] == pytest.approx(results[0]["calibrations"][0]["error_deg"], abs=0.5)


def test_options_replace_the_bags_profile_targets_and_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("EMC_GAZE_MODEL_DIR", str(task_path().parent))  # which the new home would hide
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "things.yaml").write_text("targets:\n- {name: desk, position_m: [0, 0.1, 0], size_m: [0.4, 0.2]}\n")
    options = {"targets": "~/things.yaml", "profile": DATA / "v1.profile.npz", "model": "emc", "preset": "full"}
    changes = ["smoothing = none", "attention_switch_s=0", "ema_time_s=5e-2", "max_faces=010"]
    evaluate(DATA / "v1.mcap", "~/out", "faces", changes=changes, **options)
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert (report["calibrations"], report["calibrated_frames"]) == ([], 12)
    assert [report["settings"][name] for name in ("model", "mesh_period", "smoothing")] == ["emc", 1, "none"]
    assert (report["settings"]["ema_time_s"], report["settings"]["max_faces"]) == (0.05, 10)
    assert "desk" in {row["target"] for row in table(tmp_path / "out/dwell.csv")}


@pytest.mark.parametrize(
    ("change", "cause"),
    [("fov_deg", "NAME=VALUE"), ("fov_deg=[", "type float"), ("fov=70", "'fov_deg'"), ("fov_deg=nan", "between")],
)
def test_a_bad_setting_is_named(change, cause):
    with pytest.raises(SettingsError, match=cause):
        evaluate(DATA / "v1.mcap", changes=[change])


def test_a_bag_becomes_a_session_with_pixels_only_on_request(faces_bag, tmp_path):
    for eye_pixels in (False, True):
        convert(faces_bag, tmp_path / str(eye_pixels), "p07", eye_pixels)
        [session] = map(load_session, (tmp_path / str(eye_pixels)).iterdir())
        assert {sample.face.eye_region is not None for sample in session.samples} == {eye_pixels}
    looks = {sample.target_index: sample.phase for sample in session.samples}
    assert list(looks.items()) == list(enumerate(["grid"] * 9 + ["validation"] * 5))
    assert (session.subject, session.screen.width_m) == ("p07", 0.31)
    assert np.allclose(session.samples[0].target.point, 0.1)


def test_converting_replaces_no_session(tmp_path):
    convert(DATA / "v1.mcap", tmp_path)
    with pytest.raises(StorageError, match="exists already"):
        convert(DATA / "v1.mcap", tmp_path)
