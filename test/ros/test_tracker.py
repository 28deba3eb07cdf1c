"""The one-process tracker on its own camera node."""

import math
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from ament_index_python import get_package_share_path
from geometry_msgs.msg import Point, Pose, Quaternion
from rcl_interfaces.srv import DescribeParameters, GetParameters

from emc_gaze.camera.sources import VideoSource
from emc_gaze_msgs.msg import AttentionTarget, Faces, Gaze, Gazes, Status
from emc_gaze_msgs.srv import SetTargets
from emc_gaze_ros.graph import EXIT_BAD_SETTINGS, NODES, PACKAGE
from emc_gaze_ros.messages.common import stamp_s


@pytest.fixture(scope="module")
def tracker(open_app, demo_clip):
    with open_app() as app:
        app.gazes = app.record(Gaze, "gaze")
        app.process = app.run("tracker", source=demo_clip, loop=True, latency_s=2, frame_id="eye", smothing="ema")
        app.until(lambda: app.gazes)
        yield app


def test_gaze_is_a_ray_toward_the_screen_stamped_less_the_latency(tracker):
    tracker.until(lambda: tracker.gazes[-1].valid)
    gaze = tracker.gazes[-1]
    assert gaze.header.frame_id == "eye"
    assert stamp_s(gaze.header) <= tracker.node.get_clock().now().nanoseconds * 1e-9 - 2
    assert gaze.has_point
    assert not gaze.calibrated
    assert 0.35 < gaze.origin.z < 0.65
    assert gaze.direction.z < -0.8


def test_the_stages_have_no_subscriptions_to_each_other(tracker):
    tracker.until(lambda: tracker.node.count_publishers("features") == 1)
    assert [tracker.node.count_subscribers(topic) for topic in ("image_raw", "faces", "features")] == [0, 0, 0]
    faces = tracker.record(Faces, "faces")
    tracker.until(lambda: faces and faces[-1].faces)


def test_a_misspelt_parameter_is_named_with_the_right_one(tracker):
    assert "Unknown parameter 'smothing'. Did you mean 'smoothing'?" in tracker.process.log


@pytest.mark.parametrize(
    ("node", "name", "value", "cause"),
    [
        ("smoother", "smoothing", "kalman", "one of ema, fixation, one_euro, none"),
        ("smoother", "min_cutoff_hz", -1, "between"),
        ("estimator", "fine_period", "often", "type int"),
        ("estimator", "model", "other", "clean up"),
        ("camera", "source", "/no/such/clip.mp4", "does not exist"),
        ("calibration", "screen_orientation_xyzw", [0.0, 1.0], "4 finite numbers"),
    ],
)
def test_a_bad_change_is_refused_and_leaves_the_value(tracker, node, name, value, cause):
    before = tracker.call(GetParameters, f"{node}/get_parameters", names=[name])
    result = tracker.set(node, **{name: value})
    assert not result.successful
    assert cause in result.reason
    assert tracker.call(GetParameters, f"{node}/get_parameters", names=[name]) == before


def test_a_good_change_takes_effect(tracker):
    faces = tracker.record(Faces, "faces")
    assert tracker.set("landmarks", fov_deg=90).successful
    tracker.until(lambda: faces and faces[-1].faces and faces[-1].faces[0].intrinsics.fx_px == pytest.approx(320))
    assert tracker.set("landmarks", fov_deg=60.0).successful


def test_parameters_describe_themselves(tracker):
    [described] = tracker.call(DescribeParameters, "estimator/describe_parameters", names=["fine_period"]).descriptors
    assert "fine branch" in described.description
    assert described.integer_range[0].from_value == 1


@pytest.mark.parametrize("node", [spec.name for spec in NODES])
def test_tracking_resumes_after_a_node_is_taken_down_and_brought_up(tracker, node):
    assert tracker.transition(node, "deactivate")
    assert (tracker.calibration("start").status.code == Status.INACTIVE) == (node == "calibration")
    assert all(tracker.transition(node, label) for label in ("cleanup", "configure", "activate"))
    now_s = tracker.node.get_clock().now().nanoseconds * 1e-9
    tracker.until(lambda: stamp_s(tracker.gazes[-1].header) + 2 > now_s)


def test_a_restarted_landmarks_node_gives_new_ids(tracker):
    ids = []
    for _ in range(2):
        assert all(tracker.transition("landmarks", to) for to in ("deactivate", "cleanup", "configure", "activate"))
        now_s = tracker.node.get_clock().now().nanoseconds * 1e-9
        tracker.until(lambda now_s=now_s: stamp_s(tracker.gazes[-1].header) + 2 > now_s)
        ids.append(tracker.gazes[-1].face_id)
    assert ids[0] != ids[1]


def test_an_inactive_camera_lets_go_of_its_source(tracker, demo_clip):
    def holds_source():
        descriptors = Path(f"/proc/{tracker.process.popen.pid}/fd")
        return any(path.resolve() == demo_clip.resolve() for path in descriptors.iterdir())

    tracker.until(holds_source)
    tracker.transition("camera", "deactivate")
    assert not holds_source()
    tracker.transition("camera", "activate")


@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_an_attention_target_that_is_not_finite_is_refused(tracker, value):
    poses = [Pose(position=Point(y=value)), Pose(orientation=Quaternion(w=value))]
    for fields in [*({"pose": pose} for pose in poses), {"radius_m": value}, {"width_m": value, "height_m": 1.0}]:
        targets = [AttentionTarget(name="cup", **fields)]
        status = tracker.call(SetTargets, "attention/set_targets", targets=targets).status
        assert (status.code, "cup" in status.message) == (Status.BAD_REQUEST, True), (fields, status)


def test_a_missing_camera_is_named_and_waited_for_until_ctrl_c(app):
    config = get_package_share_path(PACKAGE) / "config" / "tracker.yaml"
    process = app.run("tracker", "--params-file", str(config), source=63)
    app.until(lambda: "/dev/video63 does not exist" in process.log)
    assert app.state("camera") == "active"
    assert process.interrupt() == 0


def test_ctrl_c_answers_a_request_that_still_waits(app):
    process = app.run("calibration", collect_timeout_s=120)
    app.calibration("start")
    waiting = app.ask("collect")
    app.until(lambda: app.calibration("fit").status.code == Status.BUSY)
    assert process.interrupt() == 0
    assert app.reply(waiting).status.code == Status.CANCELLED


@pytest.mark.parametrize(
    ("executable", "parameters", "cause"),
    [
        ("tracker", {"fine_period": 0}, "fine_period must be between 1 and 30"),
        ("camera", {"source": "/no/such/clip.mp4"}, "does not exist"),
    ],
)
def test_a_bad_setting_ends_the_process_with_a_sentence(app, executable, parameters, cause):
    process = app.run(executable, **parameters)
    assert process.wait() == EXIT_BAD_SETTINGS
    assert cause in process.log


def test_a_parameter_file_that_ros_cannot_read_ends_the_process_with_a_sentence(app):
    params_file = app.folder / "tabs.yaml"
    params_file.write_text("/**:\n\tros__parameters:\n\t\tloop: true\n")
    process = app.run("smoother", "--params-file", str(params_file))
    assert process.wait() == EXIT_BAD_SETTINGS
    assert "tabs.yaml" in process.log


def test_without_autostart_a_node_waits_and_a_bad_setting_can_be_mended(app):
    params_file = app.folder / "params.yaml"
    text = yaml.safe_dump({"/**": {"ros__parameters": {"autostart": False, "ema_time_s": 99}}})
    params_file.write_text(text, "utf-8-sig", newline="\r\n")  # as Notepad saves it
    app.run("smoother", "--params-file", str(params_file))
    assert not app.transition("smoother", "configure")
    assert app.state("smoother") == "unconfigured"
    assert app.set("smoother", ema_time_s=1).successful
    assert app.transition("smoother", "configure")


def test_the_demo_prints_gaze_and_ends_with_its_clip(app, portrait, write_clip):
    process = app.start(sys.executable, "-m", "emc_gaze_ros.demo", write_clip("a: é #1", [portrait] * 10))
    assert process.wait() == 0
    assert "screen x" in process.log
    assert "To use a webcam" in process.log


def test_a_real_clip_with_no_face_gives_no_gaze_and_says_so(app, shared):
    gazes, frames = app.record(Gaze, "gaze"), app.record(Gazes, "gazes")
    process = app.run("tracker", source=shared / "data/clips/no_face.mp4", loop=True)
    app.until(lambda: len(frames) >= 30)
    assert not gazes
    assert not any(frame.gazes for frame in frames)
    assert "No face is in view" in process.log


def test_a_real_clip_gives_gaze_on_its_own_frame_times_and_closed_eyes_are_invalid(app, shared):
    clip = shared / "data/clips/expressive.mp4"
    gazes = app.record(Gaze, "gaze")
    app.run("tracker", source=clip, loop=True)
    app.until(lambda: sum(gaze.valid for gaze in gazes) > 60 and any(gaze.reason == Gaze.BLINK for gaze in gazes))
    assert all(gaze.valid == (gaze.reason == Gaze.OK) for gaze in gazes)
    # A busy machine drops frames, but those that are left keep their places.
    steps = np.diff([stamp_s(gaze.header) for gaze in gazes]) * VideoSource(clip).rate_hz
    assert np.median(abs(steps - steps.round().clip(1))) < 0.02
