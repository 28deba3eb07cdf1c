import math

import numpy as np
import pytest

from emc_gaze import CalibrationError
from emc_gaze.errors import ErrorCode

SPOTS = [(x, y) for x in (0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9) for y in (0.1, 0.2, 0.5, 0.6, 0.8, 0.9)]


def click_around(desk, seed, count=20, wrong=()):
    """The eyes are at least a fifth of the screen's width from a `wrong` click."""
    rng = np.random.default_rng(seed)
    for number in range(count):
        point = SPOTS[rng.integers(len(SPOTS))]
        far = [spot for spot in SPOTS if math.hypot(spot[0] - point[0], (spot[1] - point[1]) * 9 / 16) > 0.2]
        desk.click(point, far[rng.integers(len(far))] if number in wrong else point)


def removed_share(desk, bump, seed, wrong):
    before_cm = desk.error_cm()
    desk.bump = bump
    bumped_cm = desk.error_cm()
    assert bumped_cm > before_cm + 1
    click_around(desk, seed, wrong=wrong)
    return (bumped_cm - desk.error_cm()) / (bumped_cm - before_cm)


@pytest.mark.parametrize("bump", ["slide", "roll"])
@pytest.mark.parametrize(("seed", "wrong"), list(enumerate([(0, 1, 2), (3, 9, 15), (17, 18, 19)])))
def test_20_clicks_of_which_3_are_wrong_remove_most_of_a_camera_bump(calibrated, bump, seed, wrong):
    assert removed_share(calibrated, bump, seed, wrong) >= 0.7


def test_a_bump_is_followed_after_a_long_history_of_clicks(calibrated):
    click_around(calibrated, 7, count=60)
    assert removed_share(calibrated, "slide", 8, (4, 10, 16)) >= 0.7


@pytest.mark.parametrize(("bump", "count"), [(None, 300), ("slide", 10_000)])
def test_clicks_on_one_spot_leave_the_rest_of_the_screen_alone(calibrated, bump, count):
    """The eyes rest beside the spot, as on a button's label. After a bump, what earlier clicks taught must stay too."""
    desk, rng = calibrated, np.random.default_rng(0)
    desk.bump = bump
    click_around(desk, 1, count=20 if bump else 0)
    before_cm = desk.error_cm()
    desk.click((0.85, 0.9), looking_at=(0.8, 0.9))
    for jitter in rng.uniform(-0.02, 0.02, (count, 2)):
        desk.conductor.click(tuple(jitter + np.array((0.85, 0.9))), desk.now_s)
    assert desk.error_cm() <= 1.2 * before_cm


def test_the_explicit_head_is_blended_away_as_evidence_grows_and_can_be_had_back(calibrated, nine_point_profile):
    desk, blends = calibrated, []
    desk.calibrator.save("ada")
    for point in SPOTS[::6]:
        assert desk.click(point)
        blends.append(desk.conductor.state().click_blend)
    assert blends == [0, 0, 0.25, 0.5, 0.75, 1, 1]
    assert not desk.click((0.5, 0.5), looking_at=(0.1, 0.9))
    assert (desk.conductor.state().clicks, desk.conductor.state().profile_name) == (7, "ada")
    desk.conductor.forget_clicks()
    assert desk.profile is nine_point_profile


def test_a_click_needs_a_finite_point_open_eyes_just_before_it_and_a_calibration(calibrated):
    desk = calibrated

    def code(row, point=(0.5, 0.5), delay_s=0):
        for _ in range(3):
            desk.show(row)
        with pytest.raises(CalibrationError) as caught:
            desk.conductor.click(point, desk.now_s + delay_s)
        return caught.value.code

    centre = desk.looks.at((0.5, 0.5))
    assert code(centre, point=(math.inf, 0)) is ErrorCode.BAD_REQUEST
    assert code(desk.looks.closed) is code(None) is code(centre, delay_s=5) is ErrorCode.NO_FACE
    desk.calibrator.reset()
    assert code(centre) is ErrorCode.NO_PROFILE
