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


@pytest.mark.parametrize("coefficients", [[0.0] * 4, [0.02, -0.005, 0.001, -0.0005]])
def test_a_fisheye_projects_as_opencvs_and_its_rays_undo_that(coefficients):
    camera = Intrinsics.from_matrix(640, 480, MATRIX, [*coefficients, 0], equidistant=True)
    points_m = np.random.default_rng(0).uniform([-2, -2, 0.6], [2, 2, 1], (200, 3))
    points_m[0] = 0, 0, 1
    theirs = cv2.fisheye.projectPoints(points_m[None], np.zeros(3), np.zeros(3), MATRIX, np.array(coefficients))[0][0]
    assert camera.project(points_m) == pytest.approx(theirs + 0.5)
    assert camera.rays(theirs + 0.5) == pytest.approx(points_m / points_m[:, 2:], abs=1e-6)
    assert np.isfinite(camera.rays(np.array([[1e5, -1e5]]))).all()


@pytest.mark.parametrize("lens", [{}, {"distortion": (0.05, -0.01, 0, 0), "equidistant": True}])
def test_a_pixels_angle_is_that_which_the_projection_gives(lens):
    camera, angle, step = Intrinsics.from_matrix(640, 480, np.diag([330, 330, 1]), **lens), 0.8, 1e-6
    ray, along, across = np.array([[np.sin(angle), 0, np.cos(angle)], [np.cos(angle), 0, -np.sin(angle)], [0, 1, 0]])
    here, *stepped = camera.project(np.array([ray, ray + step * along, ray + step * across]))
    stretch = np.linalg.norm(np.array(stepped) - here, axis=1) / step
    assert camera.rad_per_px(np.cos(angle)) == pytest.approx(stretch.prod() ** -0.5, rel=1e-4)


def test_a_fisheye_with_a_pinholes_coefficients_is_refused():
    with pytest.raises(SettingsError, match="takes 4 coefficients"):
        Intrinsics.from_matrix(640, 480, MATRIX, [0.1] * 5, equidistant=True)
