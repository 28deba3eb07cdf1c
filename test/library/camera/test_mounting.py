import numpy as np
import pytest
from clips import demo_images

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
def test_any_lens_sees_each_point_where_the_upright_picture_has_it(mirrored, quarters):
    rng = np.random.default_rng(quarters)
    camera = Intrinsics.from_matrix(640, 480, [600, 0, 300, 0, 630, 260, 0, 0, 1], rng.normal(0, 0.01, 12))
    points_m = rng.uniform([-0.3, -0.2, 0.8], [0.3, 0.2, 2], (20, 3))
    (x_px, y_px), (x_m, y_m, z_m), (width_px, height_px) = camera.project(points_m).T, points_m.T, (640, 480)
    if mirrored:
        x_px, x_m = width_px - x_px, -x_m
    for _ in range(quarters):
        x_px, y_px, x_m, y_m, width_px, height_px = height_px - y_px, x_px, -y_m, x_m, height_px, width_px
    upright = upright_intrinsics(camera, Settings(mirrored=mirrored, rotation_deg=90 * quarters))
    assert (upright.width_px, upright.height_px) == (width_px, height_px)
    assert upright.project(np.column_stack([x_m, y_m, z_m])) == pytest.approx(np.column_stack([x_px, y_px]))
