import numpy as np
import pytest

from emc_gaze.errors import SettingsError
from emc_gaze_training.simulator import Look, Seat, perform
from emc_gaze_training.simulator.vectors import bearing_deg

CAMERA = np.zeros(3)
# Ten degrees to the image's right of the default seat.
ASIDE = np.array([0.5 * np.tan(np.radians(10)), 0, 0])


def gaze_yaw_deg(moments):
    return np.array([bearing_deg(each.pose.looks_at_m - Seat().origin_m)[0] for each in moments])


def test_a_saccade_comes_after_a_latency_and_is_brief():
    moments = perform([Look(CAMERA, 0.5), Look(ASIDE, 0.5)], rate_hz=1000, blinks_s=[])
    moving_s = [each.stamp_s for each in moments if each.movement == "saccade"]
    assert 0.12 <= moving_s[0] - 0.5 <= 0.29
    assert moving_s[-1] - moving_s[0] == pytest.approx(0.043, abs=0.003)
    yaw_deg = gaze_yaw_deg(moments)
    assert np.abs(yaw_deg[:600]).max() < 0.2
    assert np.abs(yaw_deg[850:] - 10).max() < 0.2
    assert 300 < np.diff(yaw_deg).max() * 1000 < 600


def test_the_head_follows_slowly_by_its_share():
    seat = Seat(head_deg=(0, 0, 0), follow=(0.6, 0))
    moments = perform([Look(CAMERA, 0.5), Look(ASIDE, 2)], seat)
    yaw_deg = np.array([bearing_deg(-each.pose.head_rotation[:, 2])[0] for each in moments])
    assert yaw_deg[-1] == pytest.approx(6, abs=1.2)
    assert np.abs(np.diff(yaw_deg)).max() < 1


def test_the_head_helps_where_the_eyes_cannot_reach():
    pose = Seat(head_deg=(0, 0, 0), follow=(0, 0)).look(np.array([0.5 * np.tan(np.radians(70)), 0, 0]))
    assert bearing_deg(-pose.head_rotation[:, 2])[0] == pytest.approx(28)


def test_pursuit_trails_a_moving_target_slightly():
    moments = perform([Look(lambda elapsed_s: ASIDE * elapsed_s, 1)])
    behind_m = np.mean([each.target_m[0] - each.pose.looks_at_m[0] for each in moments[3:]])
    assert {each.movement for each in moments} == {"pursuit"}
    assert 0.001 < behind_m < 0.005


def test_a_blink_shuts_fully_and_opens_more_slowly():
    shut = np.array([each.pose.blink for each in perform([Look(CAMERA, 1)], rate_hz=200, blinks_s=[0.3])])
    assert shut.max() == 1
    assert not shut[:60].any()
    assert not shut[125:].any()
    assert (np.diff(shut) < -1e-9).sum() > 1.5 * (np.diff(shut) > 1e-9).sum()


def test_people_blink_by_themselves_as_their_seed_has_it():
    first, again, other = (
        np.array([each.pose.blink for each in perform([Look(CAMERA, 40)], seed=seed, rate_hz=20)]) for seed in (1, 1, 2)
    )
    assert 4 <= (np.diff((first > 0.5).astype(int)) == 1).sum() <= 20
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_an_empty_script_or_look_is_refused():
    with pytest.raises(SettingsError, match="at least one look"):
        perform([])
    with pytest.raises(SettingsError, match="positive"):
        Look(CAMERA, 0)
