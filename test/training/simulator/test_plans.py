from collections import Counter

import numpy as np
import pytest

from emc_gaze.calibration.routines.patterns import POSE_HOLDS
from emc_gaze.errors import SettingsError
from emc_gaze.geometry.camera import Intrinsics
from emc_gaze_training.simulator.plans import PLANS, plan_sitting
from emc_gaze_training.simulator.randomness import stream
from emc_gaze_training.simulator.seating import any_desk


@pytest.fixture(scope="module")
def benchmark(head):
    return [plan_sitting("benchmark", index, head=head) for index in range(15)]


def phases(sitting):
    return Counter(shot.phase for shot in sitting.shots)


def test_no_two_plans_share_a_person(head):
    assert len({plan_sitting(plan, 0, head=head).person.anatomy.vertices_mm.tobytes() for plan in PLANS}) == len(PLANS)


def test_the_benchmark_is_balanced(benchmark):
    for trait in ("skin_tone", "lid_shape"):
        groups = Counter((each.person.traits[trait], each.person.traits["glasses"]) for each in benchmark)
        assert len(groups) == 10
        assert all(count == (1 if glasses == "yes" else 2) for (_, glasses), count in groups.items())


def test_benchmark_people_look_at_their_targets_with_open_eyes(benchmark):
    for sitting in benchmark:
        assert phases(sitting) == {"grid": 45, "extra": 14, "still": 15, "moved": 36, "head_motion": 12}
        assert not sitting.camera_known
        assert 0.28 <= sitting.screen.width_m <= 0.52
        assert 0.4 <= sitting.seat.origin_m[2] <= 0.75
        for shot in sitting.shots:
            assert np.allclose(shot.pose.looks_at_m, shot.target.locate_m(sitting.screen.plane))
            assert (shot.pose.blink, shot.pose.cover) == (0, None)


def test_the_protocol_has_the_papers_frames(head):
    sitting = plan_sitting("protocol", 0, head=head)
    assert phases(sitting) == {"grid": 45, "still": 24, **dict.fromkeys(POSE_HOLDS, 8), "pursuit": 60}
    assert len({shot.target_index for shot in sitting.shots if shot.phase != "pursuit"}) == 45
    forward = {shot.phase: -shot.pose.head_rotation[:, 2] for shot in sitting.shots}
    assert forward["yaw_left"][0] - forward["yaw_right"][0] > 0.4
    assert forward["pitch_down"][1] - forward["pitch_up"][1] > 0.25


def test_training_has_every_phase_and_shuts_or_covers_eyes_only_in_one(head):
    sitting = plan_sitting("training", 0, head=head)
    assert set(phases(sitting)) == {"grid", "still", "moved", "around", "pursuit", "hidden"}
    assert all((shot.phase == "hidden") == bool(shot.pose.blink > 0.5 or shot.pose.cover) for shot in sitting.shots)
    assert np.diff([shot.stamp_s for shot in sitting.shots if shot.phase == "pursuit"]) == pytest.approx([1 / 30] * 5)


def test_at_every_desk_the_person_faces_the_screen_and_is_in_view():
    camera, kinds = Intrinsics.from_fov(640, 480, 50), Counter()
    for seed in range(200):
        kind, screen, seat = any_desk(stream(seed, "test"), camera)
        kinds[kind] += 1
        away_from_viewer = np.cross(*screen.plane.edges_m)
        assert (screen.plane.corner_m - seat.origin_m) @ away_from_viewer > 0
        assert (np.abs(camera.project(seat.origin_m[None]) - (320, 240)) < (320, 240)).all()
        assert kind == "beside" or (screen.center_m[1] < 0) == (kind == "below")
    assert len(kinds) == 4
    assert 80 < kinds["laptop"] < 125


def test_an_unknown_plan_is_refused():
    with pytest.raises(SettingsError, match="Unknown plan"):
        plan_sitting("testing", 0)
