import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from emc_gaze import Screen, Target
from emc_gaze.errors import SettingsError
from emc_gaze.geometry.angles import angles_from_direction, direction_from_angles


def test_the_default_screen_hangs_under_the_camera_with_its_left_on_the_images_right():
    top_left, bottom_right = Screen().plane.position_m(np.array([(0, 0), (1, 1)]))
    assert top_left[0] == pytest.approx(-bottom_right[0]) == pytest.approx(0.155)
    assert 0 < top_left[1] < 0.02 < bottom_right[1]


@pytest.mark.parametrize("seed", range(20))
def test_a_ray_toward_a_point_meets_any_screen_there(seed):
    rng = np.random.default_rng(seed)
    pose = {"center_m": rng.normal(size=3), "orientation_xyzw": Rotation.random(random_state=seed).as_quat()}
    plane = Screen(800, 600, rng.uniform(0.1, 2), **pose).plane
    point, origin_m = rng.uniform(-0.5, 1.5, 2), rng.normal(size=3)
    direction = plane.position_m(point) - origin_m
    assert plane.intersect(origin_m, direction) == pytest.approx(point)
    assert plane.intersect(origin_m, -direction) is None


def test_a_ray_along_the_screen_has_no_point():
    assert Screen().plane.intersect(np.array([0, 0, 0.5]), np.array([1.0, 0, 0])) is None


def test_one_side_in_metres_gives_the_other():
    assert Screen(2000, 1000, height_m=0.25).size_m == (0.5, 0.25)


@pytest.mark.parametrize(
    "fields", [{"width_px": 0}, {"width_m": float("nan")}, {"height_m": "30"}, {"orientation_xyzw": (0, 0, 0, 0)}]
)
def test_an_impossible_screen_names_its_field(fields):
    with pytest.raises(SettingsError, match=next(iter(fields))):
        Screen(**fields)


@pytest.mark.parametrize(("point", "cause"), [((960, 540), "not pixels"), ((0.5, np.inf), "finite"), (None, "either")])
def test_an_impossible_target_names_the_cause(point, cause):
    with pytest.raises(SettingsError, match=cause):
        Target(point=point)


def test_angles_round_trip_with_yaw_to_the_right_and_pitch_up():
    angles_rad = np.random.default_rng(0).uniform(-1.5, 1.5, (100, 2))
    directions = direction_from_angles(angles_rad)
    assert angles_from_direction(directions) == pytest.approx(angles_rad)
    assert np.array_equal(np.sign(directions[:, :2]), np.sign(angles_rad) * (1, -1))
