from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm

from emc_gaze.arrays import unit
from emc_gaze.attention import AttentionTarget, AttentionTracker
from emc_gaze.gaze import Gaze, Reason
from emc_gaze.geometry.polygon import in_front, normal_mass, solid_angle_sr
from emc_gaze.geometry.screen import Screen

SCREEN = Screen(width_m=0.5)
LEFT = AttentionTarget(name="left", screen_polygon=((0, 0), (0.5, 0), (0.5, 1), (0, 1)))
RIGHT = AttentionTarget(name="right", screen_polygon=((0.5, 0), (0.5, 1), (1, 1), (1, 0)))
U = AttentionTarget(
    name="u", screen_polygon=((0, 0.2), (0.2, 0.2), (0.2, 0.8), (0.8, 0.8), (0.8, 0.2), (1, 0.2), (1, 1), (0, 1))
)


def look(point, radius_deg=3, plane=SCREEN.plane):
    origin = np.array([0, 0.05, 0.6])
    direction = unit(plane.position_m(point) - origin)
    state = {"face_id": 1, "stamp_s": 0, "reason": Reason.OK, "calibrated": True, "point": point}
    return Gaze(
        **state, origin=origin, direction=direction, head_direction=direction, radius_rad=np.radians(radius_deg)
    )


def attend(gaze, targets, screen=SCREEN, trial=""):
    tracker = AttentionTracker(screen=screen)
    return [tracker.update([gaze], frame / 10, targets, trial) for frame in range(4)][-1][0][0]


@pytest.mark.parametrize("screen", [SCREEN, None])
def test_an_area_is_judged_on_the_point_wherever_the_profile_found_the_screen(screen):
    fitted = Screen(width_m=0.45, center_m=(0.2, 0.25, 0.05)).plane
    names = [attend(look((x, 0.5), plane=fitted), [LEFT, RIGHT], screen).target for x in (0.05, 0.47, 0.53, 0.95, 1.4)]
    assert names == ["left", "left", "right", "right", ""]
    assert attend(replace(look((0.2, 0.5)), point=None), [LEFT], screen).target == ""


@pytest.mark.parametrize(("screen", "rest"), [(SCREEN, "screen"), (None, "")])
def test_the_hollow_of_a_concave_area_is_the_rest_of_the_screen(screen, rest):
    points = [(0.1, 0.5), (0.5, 0.9), (0.9, 0.5), (0.5, 0.5), (0.26, 0.5)]
    assert [attend(look(point), [U], screen).target for point in points] == ["u", "u", "u", rest, rest]


def test_a_look_near_a_border_is_as_sure_as_the_gaze():
    sure, unsure = (attend(look((0.45, 0.5), radius_deg), [LEFT, RIGHT]).probability for radius_deg in (2, 8))
    assert 0.6 < unsure < 0.8 < 0.9 < sure


def test_a_rectangle_where_the_screen_is_keeps_its_looks_and_a_wall_behind_it_does_not_take_them():
    center_m = tuple(SCREEN.plane.position_m((0.5, 0.5)))
    tablet = AttentionTarget(name="tablet", position_m=center_m, size_m=SCREEN.size_m)
    wall = AttentionTarget(name="wall", position_m=(0, 0, -1), size_m=(4, 3))
    assert [attend(look((0.3, 0.6)), [target]).target for target in (tablet, wall)] == ["tablet", "screen"]


def test_an_area_is_there_only_in_its_trials():
    targets = [replace(LEFT, name="cat", trials=("a",)), replace(RIGHT, name="cat", trials=("b", "c"))]
    assert [attend(look((0.2, 0.5)), targets, None, trial).target for trial in ("a", "b", "")] == ["cat", "", ""]
    assert attend(look((0.8, 0.5)), targets, None, "c").target == "cat"


@pytest.mark.parametrize("shift", [(0, 0), (1, 1), (1, 0), (0.3, 2.5), (-3, 0.5), (1.5, 1.5)])
def test_the_normal_mass_in_an_l_is_that_of_its_two_rectangles(shift):
    corners = np.array([(0, 0), (2, 0), (2, 1), (1, 1), (1, 3), (0, 3), (0, 0)], float) - shift
    boxes = [((0, 0), (2, 1)), ((0, 1), (1, 3))]
    for sigma in (0.4, 2):
        expected = sum(np.prod(norm.cdf(high, shift, sigma) - norm.cdf(low, shift, sigma)) for low, high in boxes)
        assert [normal_mass(corners / sigma), normal_mass(corners[::-1] / sigma)] == pytest.approx([expected] * 2)


def test_a_cubes_face_fills_a_sixth_of_the_view_and_half_of_it_is_in_front():
    face = np.array([(1, -1, -1), (1, 1, -1), (1, 1, 1), (1, -1, 1)], float)
    assert solid_angle_sr(face) == pytest.approx(4 * np.pi / 6)
    assert solid_angle_sr(in_front(face, 0)) == pytest.approx(4 * np.pi / 12)
    assert in_front(face, 2).shape == (0, 3)
