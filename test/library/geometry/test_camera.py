import cv2
import numpy as np
import pytest

from emc_gaze import Intrinsics
from emc_gaze.errors import SettingsError

MATRIX = np.array([[600.0, 0, 330], [0, 610, 235], [0, 0, 1]])
DISTORTION = [-0.2, 0.05, 0.001, -0.002, 0]


@pytest.mark.parametrize("distortion", [(), DISTORTION])
def test_rays_undo_projection(distortion):
    camera = Intrinsics.from_matrix(640, 480, MATRIX, distortion)
    points_m = np.random.default_rng(0).uniform([-0.3, -0.2, 0.8], [0.3, 0.2, 2], (200, 3))
    assert camera.rays(camera.project(points_m)) == pytest.approx(points_m / points_m[:, 2:], abs=1e-5)


@pytest.mark.parametrize("seed", range(10))
def test_any_camera_sees_the_same_rays_at_any_scale_and_in_a_centred_crop(seed):
    rng = np.random.default_rng(seed)
    matrix = MATRIX + np.triu(rng.uniform(-50, 50, (3, 3)))
    camera = Intrinsics.from_matrix(640, 480, matrix, rng.normal(size=5) * (0.03, 0.01, 0.002, 0.002, 0))
    pixels, scale = rng.uniform((0, 60), (640, 420), (50, 2)), int(rng.integers(1, 5))
    assert camera.project(camera.rays(pixels)) == pytest.approx(pixels, abs=0.01)
    wide = camera.resized(640 * scale, 360 * scale)
    assert wide.rays((pixels - (0, 60)) * scale) == pytest.approx(camera.rays(pixels))


def test_projection_is_opencvs_moved_by_half_a_pixel():
    points_m = np.array([[0.2, -0.1, 0.7]])
    theirs = cv2.projectPoints(points_m, np.zeros(3), np.zeros(3), MATRIX, np.array(DISTORTION))[0][:, 0]
    assert Intrinsics.from_matrix(640, 480, MATRIX, DISTORTION).project(points_m) == pytest.approx(theirs + 0.5)


def test_the_field_of_view_spans_the_longer_side():
    assert Intrinsics.from_fov(640, 480, 90).rays(np.array([[640, 240]]))[0] == pytest.approx([1, 0, 1])
    assert Intrinsics.from_fov(480, 640, 90).rays(np.array([[240, 640]]))[0] == pytest.approx([0, 1, 1])


@pytest.mark.parametrize("matrix", [np.zeros(9), MATRIX * np.nan])
def test_an_uncalibrated_matrix_is_refused(matrix):
    with pytest.raises(SettingsError, match="focal length"):
        Intrinsics.from_matrix(640, 480, matrix)


def test_a_projection_matrix_is_not_taken_for_a_camera_matrix():
    with pytest.raises(SettingsError, match="3x3 numbers, not 12"):
        Intrinsics.from_matrix(640, 480, np.eye(3, 4))
