"""A profile is used only with the camera settings that it was made with."""

import pytest
from looks import looks

from emc_gaze import CalibrationError, Intrinsics, Tracker
from emc_gaze.calibration.routines.patterns import grid

CASES = [
    ({"mirrored": True}, "mirrored true, and the camera has mirrored false"),
    ({"rotation_deg": 180}, "rotation_deg 180, and the camera has rotation_deg 0"),
    ({"fov_deg": 78.0}, "fov_deg 78.0, and the camera has fov_deg 60.0"),
    ({"intrinsics": Intrinsics.from_fov(640, 480, 50)}, "fov_deg 50.0, and the camera has fov_deg 60.0"),
]


def image(point, settings):
    rgb = looks().images[looks().at(point)]
    return (rgb[:, ::-1] if "mirrored" in settings else rgb[::-1, ::-1] if "rotation_deg" in settings else rgb).copy()


def saved(path, settings):
    tracker = Tracker(**settings)
    profile = tracker.calibrate([(tracker.observe(image(point, settings))[0], point) for point in grid(5)])
    profile.save(path)
    return profile


@pytest.mark.parametrize(("settings", "difference"), CASES)
def test_other_settings_are_refused_by_name_on_every_route(tmp_path, settings, difference):
    path, plain, rgb = tmp_path / "ada.npz", Tracker(), image((0.5, 0.5), {})
    profile = saved(path, settings)
    with pytest.raises(CalibrationError, match=difference):
        plain.load_profile(path)
    with pytest.raises(CalibrationError, match=difference):
        plain.estimate(plain.observe(rgb)[0], profile)
    plain.calibrator.load(str(path))  # A node knows no camera until a face is in view.
    assert not plain.process(rgb, 0.0)[0].calibrated
    assert plain.standing()[0] == "other_camera"
    assert difference in plain.standing()[1]
    with pytest.raises(CalibrationError, match=difference):
        plain.calibrator.load(str(path))
    same = Tracker(**settings)
    same.load_profile(path)
    assert same.process(image((0.5, 0.5), settings), 0.0)[0].calibrated


def test_the_same_camera_at_another_size_or_shape_is_no_other_camera(tmp_path):
    camera = Intrinsics.from_fov(640, 480)
    saved(tmp_path / "ada.npz", {"intrinsics": camera})
    for same in (camera.resized(1280, 960), camera.resized(1280, 720)):
        assert Tracker(intrinsics=same).load_profile(tmp_path / "ada.npz").targets
