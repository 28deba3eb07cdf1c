from dataclasses import replace

import numpy as np
import pytest

from emc_gaze.attention import AttentionTarget, AttentionTracker
from emc_gaze.calibration.ray import RADIUS_90
from emc_gaze.gaze import Gaze, Reason
from emc_gaze.geometry.angles import direction_from_angles
from emc_gaze.geometry.screen import Screen
from emc_gaze.settings import Settings

EYES_M = np.array([0, 0, 0.6])
TABLET = Screen(width_m=0.22)
DEFAULT_DEG = Settings().contact_tolerance_deg
NO_LOOK = [reason for reason in Reason if reason not in (Reason.OK, Reason.EYES_TOO_SMALL, Reason.HEAD_TURNED)]


def look(yaw_deg=0, pitch_deg=0, radius_deg=10, reason=Reason.OK):
    direction = direction_from_angles(np.radians([yaw_deg, pitch_deg]))
    state = {"face_id": 1, "stamp_s": 0, "reason": reason, "calibrated": False, "radius_rad": np.radians(radius_deg)}
    point = TABLET.plane.intersect(EYES_M, direction)
    return Gaze(**state, point=point, origin=EYES_M, direction=direction, head_direction=direction)


def attend(*spells, targets=(), screen=None, frames=4, **settings):
    """The attention at the end of each spell of frames."""
    tracker = AttentionTracker(Settings(**settings), screen)
    gazes = [gaze for gaze in spells for _ in range(frames)]
    return [tracker.update([gaze], n / 10, targets)[0][0] for n, gaze in enumerate(gazes)][frames - 1 :: frames]


def names(*spells, **options):
    return [attention.target for attention in attend(*spells, **options)]


@pytest.mark.parametrize("radius_deg", [2, 10, 25])
@pytest.mark.parametrize("tolerance_deg", [2, DEFAULT_DEG, 30])
def test_the_tolerance_decides_however_sure_the_gaze_is(tolerance_deg, radius_deg):
    spells = [look(0, -share * tolerance_deg, radius_deg) for share in (1.05, 0.95, 1.1, 1.3)]
    assert names(*spells, contact_tolerance_deg=tolerance_deg) == ["", "camera", "camera", ""]


def test_by_default_a_look_twelve_degrees_off_is_no_contact_and_zero_turns_contact_off():
    assert names(look(5), look(12)) == ["camera", ""]
    assert [(each.target, each.candidates) for each in attend(look(), contact_tolerance_deg=0)] == [("", ())]


def test_a_given_screen_competes_with_the_camera():
    spells = [look(0, -12), look(0, -6.5), look(), look(0, 6.5), look(30)]
    assert names(*spells, screen=TABLET) == ["screen", "screen", "camera", "camera", ""]
    assert names(*spells) == ["", "camera", "camera", "camera", ""]


def test_a_look_just_past_the_tolerance_is_on_the_screen_that_lies_there():
    wide, gaze = Screen(width_m=0.8), look(0, -DEFAULT_DEG - 0.5, radius_deg=12)
    [attention] = attend(replace(gaze, point=wide.plane.intersect(EYES_M, gaze.direction)), screen=wide)
    assert attention.target == "screen"
    assert sum(dict(attention.candidates).values()) > 0.9


def test_a_look_just_past_the_tolerance_does_not_go_to_a_less_likely_target():
    cup = AttentionTarget(name="cup", position_m=(0.22, 0, 0))
    assert names(look(DEFAULT_DEG + 0.5), look(20), targets=[cup]) == ["", "cup"]


@pytest.mark.parametrize("shape", [{"radius_m": 0.106}, {"size_m": (0.212, 0.02)}], ids=["sphere", "rectangle"])
def test_the_tolerance_counts_from_the_edge_of_a_robots_eyes(shape):
    eyes = [AttentionTarget(name="camera", **shape)]  # 10 degrees to each side
    assert names(look(16), look(14), look(), targets=eyes, contact_tolerance_deg=5) == ["", "camera", "camera"]


@pytest.mark.parametrize("reason", NO_LOOK, ids=lambda reason: reason.name)
def test_closed_or_hidden_eyes_make_no_contact_and_no_head_only_look(reason):
    shut = look(reason=reason, radius_deg=30)
    found = attend(shut, look(), shut, frames=8)
    assert [(each.target, each.head_only) for each in found] == [("", False), ("camera", False), ("", False)]


def test_eyes_that_stay_closed_end_the_contact_however_long_attention_is_held():
    spells = [look(), look(reason=Reason.BLINK), look(reason=Reason.EYES_CLOSED)]
    assert names(*spells, attention_hold_s=5) == ["camera", "camera", ""]


def test_a_head_that_faces_the_camera_is_named_with_little_confidence():
    [head], [eyes] = attend(look(reason=Reason.EYES_TOO_SMALL, radius_deg=30)), attend(look(radius_deg=6))
    assert (head.target, eyes.target) == ("camera", "camera")
    assert head.probability < 0.3 < 0.95 < eyes.probability


def test_the_stated_probability_is_as_often_right_as_it_says():
    rng = np.random.default_rng(0)
    true_deg = rng.uniform(-20, 20, (1500, 2))
    true_deg[:60] = 0
    seen_deg = true_deg + rng.normal(0, 10 / RADIUS_90, true_deg.shape)
    found = [AttentionTracker().update([look(*each)], 0)[0][0] for each in seen_deg]
    stated = np.array([dict(each.candidates).get("camera", 0) for each in found])
    right = np.hypot(*true_deg.T) <= DEFAULT_DEG
    for low, high in ((0, 0.1), (0.1, 0.4), (0.4, 0.7), (0.7, 1)):
        rows = (low <= stated) & (stated < high)
        assert right[rows].mean() == pytest.approx(stated[rows].mean(), abs=0.08)


def test_a_gaze_that_misses_the_screens_plane_is_not_on_an_area_named_camera():
    face = AttentionTarget(name="camera", screen_polygon=((0.4, 0.2), (0.6, 0.2), (0.5, 0.5)))
    assert names(look(0, -5), replace(look(0, -5), point=None), targets=[face], screen=TABLET) == ["camera", ""]
