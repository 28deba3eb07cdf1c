from dataclasses import replace

import numpy as np
import pytest

from emc_gaze.arrays import unit
from emc_gaze.attention import AttentionTarget, AttentionTracker, BlinkTracker, FixationTracker, JointAttentionTracker
from emc_gaze.attention.likelihood import hits_on, weighed
from emc_gaze.attention.spread import Spread
from emc_gaze.gaze import Gaze, Reason
from emc_gaze.geometry.ray_pose import ray_pose
from emc_gaze.geometry.transform import Transform

EYES_M, OTHER_EYES_M = (0, 0, 1), (0.6, 0, 1)
CUP = AttentionTarget(name="cup", position_m=(0.3, 0.2, 0), radius_m=0.04)
PEN = AttentionTarget(name="pen", position_m=(0.45, 0.2, 0))
WALL = AttentionTarget(name="wall", position_m=(0.5, 0.2, 0), size_m=(0.6, 0.3))


def look(at_m, face_id=1, origin_m=EYES_M, reason=Reason.OK, radius_deg=5):
    direction = unit(np.subtract(at_m, origin_m, dtype=float))
    rays = {"origin": np.array(origin_m, float), "direction": direction, "head_direction": direction}
    state = {"face_id": face_id, "stamp_s": 0, "reason": reason, "calibrated": False, "point": None}
    return Gaze(**state, **rays, radius_rad=np.radians(radius_deg))


def probabilities(gaze, targets, elsewhere):
    return weighed(hits_on(Spread(gaze), targets), elsewhere)


def attend(frames, targets=(CUP, PEN), stamps_s=None):
    tracker = AttentionTracker()
    stamps_s = np.arange(len(frames)) / 10 if stamps_s is None else stamps_s
    answers = [tracker.update(gazes, stamp_s, targets) for gazes, stamp_s in zip(frames, stamps_s, strict=True)]
    events = [(e.target, e.ended, round(e.start_s, 2), round(e.duration_s, 2)) for _, each in answers for e in each]
    return answers[-1][0], events


@pytest.mark.parametrize(
    ("at_m", "name"),
    [
        ((0.3, 0.2, 0), "cup"),
        ((0.75, 0.3, 0), "wall"),
        ((0.5, 0.37, 0), "wall"),
        ((0.5, 0.6, 0), ""),
        ((1.2, 0.6, 0), ""),
        ((-0.5, -0.2, 2), ""),
    ],
)
def test_a_small_target_wins_over_the_rectangle_behind_it_in_any_frame(at_m, name):
    chances = probabilities(look(at_m), [CUP, WALL], 1)
    assert max(chances, key=chances.get) == name
    assert sum(chances.values()) == pytest.approx(1)
    moved = Transform.of_pose((1, 2, 3), (0.3, -0.5, 0.1, 0.8))
    assert probabilities(moved.gaze(look(at_m)), [CUP.located(moved), WALL.located(moved)], 1) == pytest.approx(chances)


def test_a_less_certain_gaze_gives_a_less_certain_target():
    sure, unsure = (probabilities(look(CUP.position_m, radius_deg=each), [CUP, PEN], 1)["cup"] for each in (3, 20))
    assert sure > 0.95
    assert unsure < 0.6


def test_events_are_dated_back_and_a_glance_or_a_blink_makes_none():
    cup, pen, blink = [look(CUP.position_m)], [look(PEN.position_m)], [look((0, 9, 0), reason=Reason.BLINK)]
    [attention], events = attend([cup] * 5 + [pen] + [cup] * 2 + [blink] * 4 + [cup] * 3 + [pen] * 5)
    assert events == [("cup", False, 0, 0.2), ("cup", True, 0, 1.5), ("pen", False, 1.5, 0.2)]
    assert (attention.target, attention.dwell_s) == ("pen", pytest.approx(0.4))


def test_a_gaze_between_two_targets_stays_with_the_one_it_came_from():
    between = min(
        np.linspace(0.3, 0.45, 200), key=lambda x: abs(probabilities(look((x, 0.2, 0)), [CUP, PEN], 1)["pen"] - 0.5)
    )
    for target in (CUP, PEN):
        wavering = [[look((between + side, 0.2, 0))] for side in [0.002] * 5 + [-0.002] * 5]
        assert len(attend([[look(target.position_m)]] * 5 + wavering)[1]) == 1


@pytest.mark.parametrize("stamps_s", [None, [0, 0.1, 0.2, 0.3, *np.arange(10) + 50]], ids=["gone", "time jumps"])
def test_every_start_has_its_end(stamps_s):
    events = attend([[look((0, 0, 0))]] * 4 + [[]] * 10, stamps_s=stamps_s)[1]
    assert events == [("camera", False, 0, 0.2), ("camera", True, 0, 0.3)]


def test_time_passes_when_a_driver_leaves_its_stamps_at_zero():
    assert attend([[look((0, 0, 0))]] * 31, stamps_s=[0] * 31)[0][0].dwell_s == pytest.approx(1)


@pytest.mark.parametrize(("other_looks_at_m", "mutual"), [(EYES_M, True), ((0, 0, 0), False)])
def test_gaze_is_mutual_only_when_both_look(other_looks_at_m, mutual):
    (first, second), _ = attend([[look(OTHER_EYES_M), look(other_looks_at_m, 2, OTHER_EYES_M)]] * 5)
    assert (first.target, second.target) == ("face_2", "face_1" if mutual else "camera")
    assert first.mutual == second.mutual == mutual


def test_joint_attention_starts_anew_when_someone_joins_or_leaves_and_outlasts_a_blink():
    spells = {1: (0, 50), 2: (10, 40), 3: (20, 30)}
    attention, joint, found, shared = AttentionTracker(), JointAttentionTracker(), [], {}
    for frame in range(50):
        gazes = [
            look(CUP.position_m if first <= frame < last else (0, -1, 0), face_id, (face_id, 0, 1))
            for face_id, (first, last) in spells.items()
        ]
        if frame in (24, 25):
            gazes[1] = replace(gazes[1], reason=Reason.BLINK)
        attentions, events = attention.update(gazes, frame / 10, [CUP])
        found += joint.update(events, frame / 10)
        shared[frame] = [each.shared_with for each in attentions]
    assert joint.update(attention.finish(), 5) == []
    assert [each.ended for each in found] == [False, True] * 3
    assert [(each.target, each.face_ids, each.start_s, each.duration_s) for each in found[1::2]] == [
        ("cup", (1, 2), 1, 1),
        ("cup", (1, 2, 3), 2, 1),
        ("cup", (1, 2), 3, 1),
    ]
    assert [shared[frame] for frame in (5, 15, 25)] == [[(), (), ()], [(2,), (1,), ()], [(2, 3), (1, 3), (1, 2)]]


@pytest.mark.parametrize("stamps_s", [np.arange(20) / 10, [*np.arange(6) / 10, *np.arange(14) + 50]])
def test_joint_attention_ends_when_the_people_go_or_time_jumps(stamps_s):
    both = [look(CUP.position_m), look(CUP.position_m, 2, OTHER_EYES_M)]
    attention, joint, found = AttentionTracker(), JointAttentionTracker(), []
    for gazes, stamp_s in zip([both] * 6 + [[]] * 14, stamps_s, strict=True):
        found += joint.update(attention.update(gazes, stamp_s, [CUP])[1], stamp_s)
    assert [(each.ended, each.start_s, each.duration_s) for each in found] == [(False, 0, 0.2), (True, 0, 0.5)]


@pytest.mark.parametrize("at_m", [(0, 0, 0), (0.4, 0.3, 0), (-1, -0.5, 1.2)])
def test_a_rays_pose_has_x_along_it_and_z_up(at_m):
    pose = ray_pose(look(at_m))
    along, left, up = Transform.of_pose(pose.position_m, pose.orientation_xyzw).rotation.T
    assert along == pytest.approx(look(at_m).direction)
    assert (pose.position_m, left[1]) == (EYES_M, pytest.approx(0))
    assert up[1] < -0.8


def test_a_target_named_camera_replaces_the_built_in_one_and_a_far_face_says_head_only():
    eyes = [replace(CUP, name="camera")]
    assert attend([[look((0, 0, 0))]] * 5, eyes)[0][0].target == ""
    [far] = attend([[look(CUP.position_m, reason=Reason.EYES_TOO_SMALL, radius_deg=30)]] * 5, eyes)[0]
    assert (far.target, far.head_only) == ("camera", True)


def test_fixations_bridge_a_lost_frame_but_not_a_blink_or_a_saccade():
    cup, pen, shut = [look(CUP.position_m)], [look(PEN.position_m)], [look(PEN.position_m, reason=Reason.BLINK)]
    frames = [cup] * 5 + [[]] + [cup] * 4 + [[look((0.38, 0.2, 0))]] + [pen] * 7 + [shut] * 6 + [pen] * 7
    fixations, blinks = FixationTracker(), BlinkTracker()
    found = [each for n, gazes in enumerate(frames) for each in fixations.update(gazes, n / 30)] + fixations.finish()
    assert [each.ended for each in found] == [False, True] * 3
    assert [(round(30 * each.start_s), round(30 * each.duration_s)) for each in found[1::2]] == [
        (0, 9),
        (11, 6),
        (24, 6),
    ]
    assert found[1].direction == pytest.approx(cup[0].direction)
    closed = [each for n, gazes in enumerate(frames) for each in blinks.update(gazes, n / 30)]
    assert [(each.ended, round(30 * each.start_s), round(30 * each.duration_s)) for each in closed] == [
        (False, 18, 0),
        (True, 18, 6),
    ]
