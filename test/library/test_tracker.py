import subprocess
import sys
from functools import cache

import cv2
import numpy as np
import pytest
from clips import degrees_between, demo_faces, demo_images, demo_truth, settled_frames

from emc_gaze import CalibrationError, Screen, Target, Tracker
from emc_gaze.camera.sources import VideoSource
from emc_gaze.geometry.angles import angles_from_direction

tracker_of = cache(lambda model: Tracker(model=model))
MODELS = ["multirate", "lipe", "emc"]


def grid_samples():
    return [(demo_faces()[n], demo_truth()[n]["target"]) for n in settled_frames("grid")]


def mean_miss(tracker, profile):
    """In screen widths and heights, on targets that calibration did not see, with the head moved."""
    frames = settled_frames("moved")
    points = [tracker.estimate(demo_faces()[n], profile).point for n in frames]
    return np.linalg.norm(np.subtract(points, [demo_truth()[n]["point"] for n in frames]), axis=1).mean()


@pytest.mark.parametrize("model", MODELS)
def test_there_is_a_ray_and_a_point_before_any_calibration(model):
    frames = settled_frames("grid")
    gazes = [tracker_of(model).estimate(demo_faces()[n]) for n in frames]
    assert all(gaze.valid and not gaze.calibrated and gaze.point is not None for gaze in gazes)
    assert np.linalg.norm([gaze.direction for gaze in gazes], axis=1) == pytest.approx(1)
    assert degrees_between([g.direction for g in gazes], [demo_truth()[n]["direction"] for n in frames]).mean() < 7


@pytest.mark.parametrize(("model", "bound"), [("multirate", 0.08), ("lipe", 0.12), ("emc", 0.15)])
def test_nine_points_calibrate(model, bound):
    tracker = tracker_of(model)
    assert mean_miss(tracker, tracker.calibrate(grid_samples())) < bound  # the screen's centre misses by 0.27


def test_calibration_absorbs_a_screen_that_is_much_smaller_than_stated():
    tracker = Tracker(Screen(width_m=0.5))
    assert mean_miss(tracker, tracker.calibrate(grid_samples())) < 0.1


def test_points_in_space_correct_the_ray():
    tracker, turn = tracker_of("multirate"), np.array([0.06, 0, 0])  # as if the person looked 7 degrees aside
    plane = tracker.screen.plane
    profile = tracker.calibrate([(f, Target(position_m=plane.position_m(p) + turn)) for f, p in grid_samples()])
    for n in settled_frames("moved"):
        gaze = tracker.estimate(demo_faces()[n], profile)
        assert degrees_between(gaze.direction, plane.position_m(demo_truth()[n]["point"]) + turn - gaze.origin) < 3.5


def test_a_saved_profile_gives_the_same_gaze_and_is_refitted_to_other_weights(tmp_path):
    tracker, other = tracker_of("multirate"), tracker_of("lipe")
    profile = tracker.calibrate(grid_samples())
    profile.save(tmp_path / "me.npz")
    assert mean_miss(tracker, tracker.load_profile(tmp_path / "me.npz")) == pytest.approx(mean_miss(tracker, profile))
    expected = pytest.approx(mean_miss(other, other.calibrate(grid_samples())))
    assert mean_miss(other, other.load_profile(tmp_path / "me.npz")) == expected
    assert mean_miss(other, profile) == expected


def test_the_profile_follows_the_one_user_away_and_back():
    tracker, rgb = Tracker(), demo_images()[0]
    tracker.calibrate(grid_samples())
    (before,) = tracker.process(rgb, 0.0)
    assert tracker.process(np.zeros_like(rgb), 1.0) == []
    (after,) = tracker.process(rgb, 60.0)
    assert after.face_id != before.face_id
    assert before.calibrated
    assert after.calibrated


def test_calibrating_on_nothing_is_an_error():
    with pytest.raises(CalibrationError, match="at least one target"):
        tracker_of("multirate").calibrate([])


def test_with_the_emc_model_no_pixel_gets_past_the_finder():
    assert tracker_of("emc").observe(demo_images()[0])[0].eye_region is None


def test_mirroring_a_real_frame_negates_yaw_and_keeps_pitch(shared):
    tracker, differences_deg, yaws_deg = tracker_of("multirate"), [], []
    for path in sorted((shared / "data/portraits").glob("*.jpeg"))[:60]:
        rgb = cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB)
        gazes = [tracker.estimate(face) for image in (rgb, rgb[:, ::-1]) for face in tracker.observe(image)[:1]]
        if len(gazes) == 2 and all(gaze.valid for gaze in gazes):
            plain, mirrored = np.degrees([angles_from_direction(gaze.direction) for gaze in gazes])
            differences_deg.append(np.abs(plain - mirrored * (-1, 1)))
            yaws_deg.append(plain[0])
    assert len(yaws_deg) > 40
    assert np.std(yaws_deg) > 5
    assert np.median(differences_deg, axis=0).max() < 1.5
    assert np.quantile(differences_deg, 0.9, axis=0).max() < 4


def test_a_real_persons_closed_eyes_are_invalid_and_open_ones_valid(shared):
    tracker, frames = Tracker(), VideoSource(shared / "data/clips/expressive.mp4")
    valid = np.array([tracker.process(frame.rgb, frame.position_s)[0].valid for frame in frames])
    assert not valid[20:135].any()
    assert valid[180:420].mean() > 0.9  # she blinks three times
    assert not valid[440:].any()


def test_the_runtime_imports_neither_ros_nor_torch():
    probe = "import sys, emc_gaze.cli; sys.exit(bool({'rclpy', 'torch', 'emc_gaze_training'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", probe], check=True)
