import cv2
import numpy as np
import pytest
from clips import degrees_between, demo_images

from emc_gaze import Intrinsics, Settings, Tracker
from emc_gaze.camera.mounting import upright_intrinsics


def as_mounted(rgb, mirrored, rotation_deg):
    turned = np.rot90(rgb, rotation_deg // 90)
    return turned[:, ::-1] if mirrored else turned


def on_video_and_still(tracker, rgb):
    return tracker.process(rgb, 0.0)[0], tracker.estimate(tracker.observe(rgb)[0])


@pytest.mark.parametrize(("mirrored", "rotation_deg"), [(True, 0), (False, 90), (False, 180), (True, 270)])
def test_a_mirrored_or_turned_camera_gives_the_upright_cameras_gaze(mirrored, rotation_deg):
    rgb, tracker = demo_images()[0], Tracker(mirrored=mirrored, rotation_deg=rotation_deg)
    mounted = as_mounted(rgb, mirrored, rotation_deg)
    for gaze, expected in zip(on_video_and_still(tracker, mounted), on_video_and_still(Tracker(), rgb), strict=True):
        assert gaze.point == pytest.approx(expected.point, abs=1e-6)
        assert gaze.origin == pytest.approx(expected.origin)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
@pytest.mark.parametrize("equidistant", [False, True])
def test_any_lens_sees_each_point_where_the_upright_picture_has_it(mirrored, quarters, equidistant):
    rng = np.random.default_rng(quarters)
    distortion = rng.normal(0, 0.01, 4 if equidistant else 12)
    camera = Intrinsics.from_matrix(640, 480, [600, 0, 300, 0, 630, 260, 0, 0, 1], distortion, equidistant=equidistant)
    points_m = rng.uniform([-0.3, -0.2, 0.8], [0.3, 0.2, 2], (20, 3))
    (x_px, y_px), (x_m, y_m, z_m), (width_px, height_px) = camera.project(points_m).T, points_m.T, (640, 480)
    if mirrored:
        x_px, x_m = width_px - x_px, -x_m
    for _ in range(quarters):
        x_px, y_px, x_m, y_m, width_px, height_px = height_px - y_px, x_px, -y_m, x_m, height_px, width_px
    upright = upright_intrinsics(camera, Settings(mirrored=mirrored, rotation_deg=90 * quarters))
    assert (upright.width_px, upright.height_px) == (width_px, height_px)
    assert upright.project(np.column_stack([x_m, y_m, z_m])) == pytest.approx(np.column_stack([x_px, y_px]))


def test_a_fisheye_camera_that_is_turned_aside_gives_the_same_gaze():
    rgb, flat = demo_images()[0], Intrinsics.from_fov(640, 480)
    fisheye = Intrinsics.from_matrix(640, 480, [500, 0, 30, 0, 500, 240, 0, 0, 1], [0.02, 0, 0, 0], equidistant=True)
    turn = cv2.Rodrigues(np.radians([0.0, 35, 0]))[0]
    pixels = np.indices((640, 480)).T.reshape(-1, 2) + 0.5
    lookup = flat.project(fisheye.rays(pixels) @ turn).reshape(480, 640, 2) - 0.5
    bent = cv2.remap(rgb, lookup.astype(np.float32), None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
    [expected], [gaze] = Tracker().process(rgb, 0.0), Tracker(intrinsics=fisheye).process(bent, 0.0)
    assert degrees_between(gaze.direction @ turn, expected.direction) < 2.5
    assert gaze.origin @ turn == pytest.approx(expected.origin, abs=0.025)
