import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from emc_gaze import Screen
from emc_gaze.geometry.transform import Transform


def random_transform(rng):
    return Transform.of_pose(rng.normal(size=3), rng.normal(size=4))


@pytest.mark.parametrize("seed", range(10))
def test_transforms_compose_invert_and_round_trip_through_a_pose(seed):
    rng = np.random.default_rng(seed)
    c_from_b, b_from_a, points_m = random_transform(rng), random_transform(rng), rng.normal(size=(5, 3))
    c_from_a, moved_m = c_from_b @ b_from_a, c_from_b.points(b_from_a.points(points_m))
    assert c_from_a.points(points_m) == pytest.approx(moved_m)
    assert c_from_a.inverse.points(moved_m) == pytest.approx(points_m)
    assert Transform.of_pose(c_from_a.position_m, c_from_a.orientation_xyzw).points(points_m) == pytest.approx(moved_m)


@pytest.mark.parametrize("seed", range(10))
def test_a_ray_meets_a_screen_at_the_same_point_in_every_frame(seed):
    rng = np.random.default_rng(seed)
    motion, plane, point, origin_m = random_transform(rng), Screen().plane, rng.random(2), rng.normal(size=3)
    direction = motion.rotation @ (plane.position_m(point) - origin_m)
    assert motion.plane(plane).intersect(motion.points(origin_m), direction) == pytest.approx(point)


@pytest.mark.parametrize("xyzw", [(0, 0, 0, 2), (0, 1, 0, 0), (1, 1, 0, 1e-9), (0.3, -0.5, 0.1, 0.8), (0.1, 0, -3, 1)])
def test_quaternions_are_read_and_written_as_scipy_does(xyzw):
    pose, expected = Transform.of_pose((0, 0, 0), xyzw), Rotation.from_quat(xyzw).as_matrix()
    assert pose.rotation == pytest.approx(expected)
    assert pose.orientation_xyzw == pytest.approx(Rotation.from_matrix(expected).as_quat())
