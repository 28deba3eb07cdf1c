import runpy
from pathlib import Path

import cv2
import numpy as np
import pytest
from clips import degrees_between, demo_images, demo_truth
from looks import looks
from networks import SIZE_PX, dark_of_the_eyes, write_folder

from emc_gaze import FaceNetwork, GazeError, Reason, Tracker
from emc_gaze.calibration.conductor import Conductor
from emc_gaze.faces.finder import FaceFinder
from emc_gaze.geometry.angles import direction_from_angles
from emc_gaze.geometry.mesh import EYE_CENTERS
from emc_gaze.storage.profile import read_profile

GRID = [(x, y) for y in (0.1, 0.5, 0.9) for x in (0.1, 0.5, 0.9)]
EXAMPLE = Path(__file__).parents[3] / "examples/intel_network.py"


def image(point=(0.5, 0.5)):
    return looks().images[looks().at(point)]


def constant(yaw_rad, pitch_rad):
    return FaceNetwork(lambda crops: np.tile([yaw_rad, pitch_rad], (len(crops), 1)))


def calibrated(model):
    tracker = Tracker(looks().screen, model)
    rows = [looks().at(point) for point in GRID]
    return tracker, tracker.calibrate([(tracker.observe(looks().images[row])[0], looks().points[row]) for row in rows])


@pytest.mark.parametrize("roll_deg", [0, 35])
def test_the_function_gets_upright_rgb_crops_of_the_size_that_it_asked_for(roll_deg):
    got, rgb = [], cv2.warpAffine(image(), cv2.getRotationMatrix2D((380, 240), roll_deg, 0.9), (640, 480))
    Tracker(model=FaceNetwork(lambda crops: got.append(crops) or np.zeros((1, 2)), size_px=200)).process(rgb, 0.0)
    [crops] = got
    assert (crops.shape, crops.dtype) == ((1, 200, 200, 3), np.uint8)
    assert crops[0, 110, 70, 0] > crops[0, 110, 70, 2]  # skin is redder than blue
    eyes_px = EYE_CENTERS @ FaceFinder().observe(np.pad(crops[0], ((50, 50), (50, 50), (0, 0))))[0].landmarks_px - 50
    assert eyes_px[:, :2] == pytest.approx(np.array([[68, 80], [132, 80]]), abs=5)


@pytest.mark.parametrize("settings", [{}, {"preset": "frugal"}, {"preset": "lipe"}])
def test_its_angles_are_the_gaze_untouched(settings):
    tracker = Tracker(model=constant(0.5, -0.3), smoothing="none", **settings)
    for number in range(12):
        [gaze], [face] = tracker.process(demo_images()[number], number / 30), tracker.faces
        assert gaze.valid
        assert degrees_between(gaze.direction, face.head.optical_from_view @ direction_from_angles([0.5, -0.3])) < 0.01
    assert degrees_between(tracker.estimate(face).direction, gaze.direction) < 0.01


def test_it_can_run_on_every_nth_frame():
    calls = []
    network = FaceNetwork(lambda crops: calls.append(len(crops)) or np.zeros((len(crops), 2)))
    tracker = Tracker(model=network, fine_period=4, fine_on_saccade=False)
    assert all(tracker.process(image(), number / 30)[0].valid for number in range(12))
    assert calls == [1, 1, 1]


def test_closed_eyes_and_a_face_that_it_cannot_read_are_not_valid():
    assert Tracker(model=constant(0, 0)).process(looks().images[looks().closed], 0.0)[0].reason is Reason.BLINK
    [gaze] = Tracker(model=constant(np.nan, 0)).process(image(), 0.0)
    assert gaze.reason is Reason.EYES_HIDDEN
    assert np.isfinite(gaze.direction).all()


@pytest.mark.parametrize(("answer", "cause"), [([0.1, 0.2], "shape"), ([[20, 5]], "radians"), ("left", "numbers")])
def test_a_wrong_answer_is_named(answer, cause):
    with pytest.raises(GazeError, match=cause):
        Tracker(model=FaceNetwork(lambda _: answer)).process(image(), 0.0)


def test_covered_eyes_are_not_valid_although_the_network_answers():
    tracker, covered = Tracker(model=constant(0, 0)), image().copy()
    (left, top), (right, bottom) = tracker.observe(covered)[0].landmarks_px[[71, 346], :2].astype(int)
    for half in (covered[top:bottom, left : (left + right) // 2], covered[top:bottom, left : right + 10]):
        half[:] = 25
        assert {gaze.reason for n in range(20) for gaze in tracker.process(covered, n / 30)} == {Reason.EYES_HIDDEN}


def test_a_reading_of_shut_eyes_does_not_outlast_the_blink():
    frames, shut = [image()] * 4 + [looks().images[looks().closed]] * 4 + [image()] * 8, []
    network = FaceNetwork(lambda _: [[0, -0.5 * shut[-1]]])
    tracker, gazes = Tracker(model=network, fine_period=6, fine_on_saccade=False, smoothing="none"), []
    for number, rgb in enumerate(frames):
        shut.append(4 <= number < 8)
        gazes += tracker.process(rgb, number / 30)
    assert gazes[-4].valid
    assert max(degrees_between(gaze.direction, gazes[0].direction) for gaze in gazes if gaze.valid) < 2


def test_closed_eyes_alone_give_no_calibration():
    tracker = Tracker()
    with pytest.raises(GazeError, match="No sample has a valid gaze"):
        tracker.calibrate([(tracker.observe(looks().images[looks().closed])[0], (0.5, 0.5))])


def test_it_is_refused_where_no_pixels_may_flow():
    with pytest.raises(GazeError, match="keep_eye_pixels"):
        Tracker(model=constant(0, 0), keep_eye_pixels=False)


def test_it_is_calibrated_and_its_profile_holds_readings_for_that_network_alone(tmp_path):
    tracker, profile = calibrated(FaceNetwork(dark_of_the_eyes, SIZE_PX))
    profile.save(tmp_path / "me.npz")
    for samples in (profile.samples, read_profile(tmp_path / "me.npz")[1]):
        assert {(sample.face.network.crop, sample.face.network.angles_rad.shape) for sample in samples} == {
            (None, (2,))
        }
    again, row = Tracker(looks().screen, FaceNetwork(dark_of_the_eyes, SIZE_PX)), looks().at((0.7, 0.3))
    again.load_profile(tmp_path / "me.npz")
    gaze = [again.process(looks().images[row], number / 30) for number in range(5)][-1][0]
    assert gaze.calibrated
    assert gaze.point == pytest.approx(looks().points[row], abs=0.15)
    assert Conductor(again.calibrator).click(tuple(looks().points[row]), 0.2)
    for other in (FaceNetwork(lambda crops: dark_of_the_eyes(crops) + 0.1, SIZE_PX), constant(0, 0), "multirate"):
        with pytest.raises(GazeError, match="another face network, and no face crop"):
            Tracker(model=other).load_profile(tmp_path / "me.npz")
    with pytest.raises(GazeError, match="another model, and holds no face crop"):
        tracker.use_profile(calibrated("multirate")[1])


def test_a_folder_in_other_conventions_gives_what_the_function_does(tmp_path):
    folder, function = Tracker(model=write_folder(tmp_path)), Tracker(model=FaceNetwork(dark_of_the_eyes, SIZE_PX))
    for point in GRID[::4]:
        found, wanted = (each.estimate(each.observe(image(point))[0]).direction for each in (folder, function))
        assert degrees_between(found, wanted) < 0.05


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"providers": ["CUDAExecutionProvider"]}, "onnxruntime-gpu"),
        ({"size_px": 64}, "does not take"),
        ({"layout": "nhwc"}, "does not take"),
        ({"outputs": ["yaw", "yaw"]}, "outputs must name"),
        ({"units": "deg"}, "Did you mean 'unit'"),
        ({"kind": "face"}, "Did you mean 'face_network'"),
        ({"file": "other.onnx"}, "No such file"),
    ],
)
def test_a_wrong_manifest_is_named_at_the_start(tmp_path, change, cause):
    with pytest.raises(GazeError, match=cause):
        Tracker(model=write_folder(tmp_path, **change))


def test_the_example_runs_intels_network(shared):
    pytest.importorskip("emc_gaze_training.teachers.intel").import_openvino()
    network = runpy.run_path(str(EXAMPLE))["intel_network"](str(shared / "models/gaze-estimation-adas-0002.xml"))
    tracker, profile = calibrated(network)
    assert profile.error_deg < 4
    errors_deg = [
        degrees_between(tracker.estimate(tracker.observe(demo_images()[n])[0]).direction, demo_truth()[n]["direction"])
        for n in range(15, 216, 24)
    ]
    assert np.median(errors_deg) < 10
