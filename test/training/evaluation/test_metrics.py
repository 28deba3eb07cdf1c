"""Cases whose answer is known: eyes half a metre in front of the centre of a screen 0.4 m wide and high."""

import math

import numpy as np
import pytest
from looks import face_of

from emc_gaze.arrays import unit
from emc_gaze.calibration.routines.patterns import grid
from emc_gaze.geometry.screen import Screen, Target
from emc_gaze.storage.samples import Sample
from emc_gaze.storage.session import Session
from emc_gaze_training.evaluation.methods import Answers, Entrant, ScreenHead, guess_centre
from emc_gaze_training.evaluation.scoring import score_trial
from emc_gaze_training.evaluation.summary import summarise
from emc_gaze_training.evaluation.trial import Trial, spread_order

SCREEN = Screen(1000, 1000, width_m=0.4, center_m=(0, 0, 0))
EYES_M = np.array([0, 0, 0.5])
CENTRE = (0.5, 0.5)


def right_of_centre(angle_deg):
    return 0.5 + 0.5 * math.tan(math.radians(angle_deg)) / 0.4, 0.5


@pytest.fixture
def trial_of():
    """Takes (phase, point) or (phase, point, look) after a grid."""

    def make(*queries, subject="a", truth=True, **traits):
        shots = [("grid", point) for point in grid(9)] + list(queries)
        face = face_of(0)
        samples = [
            Sample(
                face=type(face)(
                    landmarks_px=face.landmarks_px, intrinsics=face.intrinsics, backend="", stamp_s=row / 9
                ),
                target=Target(point=point),
                target_index=look[0] if look else row,
                phase=phase,
            )
            for row, (phase, point, *look) in enumerate(shots)
        ]
        directions = unit(SCREEN.plane.position_m(np.array([shot[1] for shot in shots])) - EYES_M)
        known = {"origin_m": np.tile(EYES_M, (len(shots), 1)), "direction": directions} if truth else {}
        return Trial(Session(subject=subject, screen=SCREEN, samples=samples, traits=traits, truth=known))

    return make


def answering(points, **more):
    return lambda support, queries: Answers(np.array(points, float), **more)


def summary_of(*pairs):
    return summarise([score_trial(trial, Entrant(predict), curves=False) for trial, predict in pairs])


def test_error_is_the_angle_at_the_eyes_and_not_the_distance_on_the_screen(trial_of):
    trial = trial_of(("still", CENTRE), ("moved", right_of_centre(20)))
    rmse = summary_of((trial, answering([right_of_centre(3), right_of_centre(24)])))["rmse_deg"]
    assert [rmse[name]["mean"] for name in ("still", "moved", "overall")] == pytest.approx([3, 4, 12.5**0.5], abs=1e-3)


def test_people_weigh_the_same_however_many_frames_and_sessions_they_have(trial_of):
    one = ("still", CENTRE)
    rmse = summary_of(
        (trial_of(one, one, one), answering([right_of_centre(1)] * 3)),
        (trial_of(one), answering([right_of_centre(13**0.5)])),
        (trial_of(one, subject="b"), answering([right_of_centre(6)])),
    )["rmse_deg"]
    assert rmse["still"]["each"] == pytest.approx([2, 6], abs=1e-3)
    assert (rmse["still"]["mean"], rmse["still"]["std"]) == pytest.approx((4, 8**0.5), abs=1e-3)
    assert rmse["moved"] is None


def test_a_missing_point_counts_as_the_centre_and_an_invalid_one_as_it_is(trial_of):
    trial = trial_of(("still", right_of_centre(10)), ("moved", CENTRE))
    summary = summary_of((trial, answering([(np.nan, np.nan), right_of_centre(7)], valid=np.array([True, False]))))
    assert [summary["rmse_deg"][name]["mean"] for name in ("still", "moved")] == pytest.approx([10, 7], abs=1e-3)
    assert (summary["missing_share"], summary["invalid_share"]) == (0.5, 0.5)


def test_a_look_in_which_no_face_was_found_counts_as_a_guess_of_the_centre(trial_of):
    trial = trial_of(("moved", right_of_centre(9), 9), ("moved", CENTRE, 11), frames_lost=1)
    summary = summary_of((trial, lambda support, queries: Answers(trial.targets[queries])))
    assert summary["rmse_deg"]["moved"]["mean"] == pytest.approx(9 / 3**0.5, abs=1e-3)
    assert summary["missing_share"] == pytest.approx(1 / 3)


def test_coverage_and_uncalibrated_error_are_of_the_direction(trial_of):
    trial = trial_of(*[("still", CENTRE)] * 4)
    directions = unit(SCREEN.plane.position_m(np.array([right_of_centre(deg) for deg in (1, 2, 3, 6)])) - EYES_M)

    def predict(support, queries):
        radii_rad = np.radians([2.5 if len(support) else 4] * 4)
        return Answers(np.tile(CENTRE, (4, 1)), directions=directions, radii_rad=radii_rad)

    summary = summary_of((trial, predict))
    assert summary["uncalibrated_deg"]["mean"] == pytest.approx(3)
    assert (summary["coverage"]["uncalibrated"]["share"], summary["coverage"]["still"]["share"]) == (0.75, 0.5)


def test_a_group_is_given_as_its_ratio_to_everybody(trial_of):
    groups = summary_of(
        (trial_of(("still", CENTRE), glasses="no"), answering([right_of_centre(1)])),
        (trial_of(("still", CENTRE), subject="b", glasses="yes"), answering([right_of_centre(3)])),
    )["groups"]
    assert {label: group["ratio"] for label, group in groups["glasses"].items()} == {"no": 0.5, "yes": 1.5}
    assert list(groups["distance"]) == ["0.5 to 0.6 m"]
    assert "skin_tone" not in groups


def test_pursuit_with_an_offset_has_no_delta_error_and_a_shrunken_one_shows_its_ratio(trial_of):
    path = np.array([(0.4 + 0.05 * step, 0.5) for step in range(5)])
    trial = trial_of(*[("pursuit", tuple(point)) for point in path])
    offset = summary_of((trial, answering(path + 0.1)))["pursuit"]
    assert offset["delta_deg"]["mean"] == pytest.approx(0, abs=1e-3)
    assert offset["rmse_deg"]["mean"] > 6
    shrunken = summary_of((trial, answering(0.5 + (path - 0.5) / 2)))["pursuit"]
    assert shrunken["delta_deg"]["mean"] == pytest.approx(math.degrees(0.01 / 0.5), rel=0.01)
    assert shrunken["amplitude_ratio"][0]["mean"] == pytest.approx(0.5)
    assert shrunken["amplitude_ratio"][1] is None


def test_jitter_is_the_distance_from_the_mean_of_a_look(trial_of):
    trial = trial_of(("still", (0.1, 0.1), 9), ("still", CENTRE, 10), ("still", CENTRE, 10))
    summary = summary_of((trial, answering([CENTRE, right_of_centre(-2), right_of_centre(2)])))
    assert summary["jitter_quantiles_deg"] == pytest.approx([2] * 101, abs=1e-3)


def test_without_truth_the_target_and_the_estimated_eyes_stand_in(trial_of):
    trial = trial_of(("validation", (0.9, 0.5)), truth=False)
    to_centre, to_target = (unit(SCREEN.plane.position_m(at) - face_of(0).head.origin_m) for at in (CENTRE, (0.9, 0.5)))
    expected_deg = math.degrees(math.acos(to_centre @ to_target))
    assert summary_of((trial, guess_centre))["rmse_deg"]["still"]["mean"] == pytest.approx(expected_deg, abs=1e-3)
    assert not trial.is_rendered


def test_the_curve_calibrates_on_the_grid_first_and_never_on_a_query(trial_of):
    trial, supports = trial_of(("extra", (0.3, 0.3)), ("still", (0.2, 0.2))), []

    def predict(support, queries):
        supports.append(sorted(support.tolist()))
        return Answers(np.array([right_of_centre(len(support))]))

    columns = score_trial(trial, Entrant(predict), curves=True)
    assert columns["curve_deg"].shape == (1, 11)
    assert columns["curve_deg"][0, 9] == columns["error_deg"][0]
    assert max(row for support in supports for row in support) == 9


def test_points_are_taken_centre_first_then_opposite_corners():
    assert spread_order(np.array(grid(9)), 5) == [4, 0, 8, 2, 6]


def test_the_papers_head_is_its_equation_1_about_the_pose_residual():
    random = np.random.default_rng(0)
    embeddings, offsets, targets = (random.normal(size=(12, width)) for width in (32, 2, 2))
    inputs = np.column_stack([embeddings, np.ones(12)])
    weights = np.linalg.solve(inputs[:9].T @ inputs[:9] + 0.5 * np.eye(33), inputs[:9].T @ (targets - offsets)[:9])
    answers = ScreenHead(embeddings, offsets, targets, 0.5)(np.arange(9), np.arange(9, 12))
    assert answers.points == pytest.approx(inputs[9:] @ weights + offsets[9:])
