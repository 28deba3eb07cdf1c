"""Wrong labels are refused on every route, and an old profile that has them tells its true error."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from looks import face_of, looks

from emc_gaze import CalibrationError, Screen, Target, Tracker
from emc_gaze.calibration.profiles.profile import fit_profile
from emc_gaze.calibration.routines import plans as routines
from emc_gaze.calibration.routines.patterns import grid, pursuit_points
from emc_gaze.calibration.routines.report import validation_report
from emc_gaze.calibration.runner import Take
from emc_gaze.errors import ErrorCode
from emc_gaze.estimation.stills import read_still
from emc_gaze.storage.profile import write_profile
from emc_gaze.storage.samples import Sample
from emc_gaze.storage.session import load_session

CENTRE = (0.5, 0.5)
ORDERS = {
    "5 dots": grid(5),
    "rows": grid(9),
    "columns": sorted(grid(9)),
    "winding": [grid(9)[index] for index in (0, 1, 2, 5, 4, 3, 6, 7, 8)],
    "16 dots": grid(16),
}
# From the targets to where the eyes were.
FAULTS = {
    "late": lambda points: [CENTRE, *points[:-1]],
    "late, from the first dot": lambda points: [points[0], *points[:-1]],
    "early": lambda points: [*points[1:], points[-1]],
    "shuffled": lambda points: np.random.default_rng(0).permutation(points),
    "mirrored": lambda points: [(1 - x, y) for x, y in points],
    "upside down": lambda points: [(x, 1 - y) for x, y in points],
    "photograph": lambda points: [CENTRE] * len(points),
    "staring": lambda points: CENTRE + np.random.default_rng(0).normal(0, 0.04, (len(points), 2)),
}


@cache
def tracker_of(model="multirate", *, size_known=False):
    return Tracker(looks().screen if size_known else Screen(), model)


def pairs(targets, looked_at):
    return [(face_of(looks().at(point)), target) for target, point in zip(targets, looked_at, strict=True)]


def samples_of(points, looked_at, phase="grid"):
    return [
        Sample(face=face, target=Target(point=point), target_index=index, phase=phase)
        for index, (face, point) in enumerate(pairs(points, looked_at))
    ]


def assert_refused(action):
    with pytest.raises(CalibrationError, match="did not follow") as caught:
        action()
    assert caught.value.code is ErrorCode.NOT_FOLLOWED


@pytest.mark.parametrize("model", ["multirate", "emc"])
@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("fault", FAULTS)
def test_wrong_labels_are_refused_and_right_ones_are_not(model, order, fault):
    tracker, points = tracker_of(model), ORDERS[order]
    assert tracker.calibrate(pairs(points, points)).error_deg < 4.5
    assert_refused(lambda: tracker.calibrate(pairs(points, FAULTS[fault](points))))


@pytest.mark.parametrize("fault", FAULTS)
def test_targets_in_space_are_judged_too(fault):
    tracker, points = tracker_of(), grid(9)
    targets = [Target(position_m=looks().screen.plane.position_m(point)) for point in points]
    assert tracker.calibrate(pairs(targets, points)).error_deg < 2.5
    assert_refused(lambda: tracker.calibrate(pairs(targets, FAULTS[fault](points))))


@pytest.mark.parametrize("one_index", [False, True])
@pytest.mark.parametrize("fault", ["shuffled", "mirrored", "photograph", "staring"])
def test_pursuit_alone_is_judged(fault, one_index):
    points = pursuit_points("figure_eight", np.arange(24) / 24).tolist()

    def fit(looked_at):
        samples = samples_of(points, looked_at, "pursuit")
        samples = [replace(sample, target_index=0) for sample in samples] if one_index else samples
        return fit_profile(tracker_of().model, Screen(), samples)

    assert fit(points).followed
    assert_refused(lambda: fit(FAULTS[fault](points)))


@pytest.mark.parametrize("points", [[(0.1, 0.5), (0.9, 0.5)], [(0.1, 0.1), (0.9, 0.1), (0.5, 0.9)]])
@pytest.mark.parametrize("fault", ["mirrored", "photograph"])
def test_two_or_three_targets_are_judged_if_they_lie_far_apart(points, fault):
    assert tracker_of().calibrate(pairs(points, points)).followed
    assert_refused(lambda: tracker_of().calibrate(pairs(points, FAULTS[fault](points))))


@pytest.mark.parametrize("points", [[CENTRE], [(0.48, 0.5), (0.52, 0.5)]])
def test_targets_too_few_and_too_close_to_judge_give_an_offset_and_no_score(points):
    assert tracker_of().calibrate(pairs(points, [CENTRE] * len(points))).error_deg is None


@pytest.mark.parametrize(("count", "glances"), [(5, [0]), (9, [2]), (9, [0, 5]), (16, [0, 3, 7, 13])])
def test_a_quarter_of_the_looks_may_go_astray(count, glances):
    points = grid(count)
    looked_at = [(0.5, 1 - y) if index in glances else (x, y) for index, (x, y) in enumerate(points)]
    assert tracker_of().calibrate(pairs(points, looked_at)).followed


def test_a_phone_that_is_taken_for_a_laptop_calibrates():
    small = [(0.4 + 0.25 * (x - 0.1), y) for x, y in grid(9)]
    assert Tracker(Screen(700, 1500)).calibrate(pairs(grid(9), small)).followed


def test_a_screen_that_the_fit_shrinks_below_its_given_size_does_not_shrink_the_error():
    tracker, points = tracker_of(size_known=True), grid(16)
    stated, looked_at = tracker.screen, 0.5 + 0.3 * (np.array(points) - 0.5)  # the eyes go a third of the way
    profile = tracker.calibrate(pairs(points, looked_at))
    shrinkage = np.linalg.norm(stated.plane.edges_m) / np.linalg.norm(profile.plane.edges_m)
    in_space = [Target(position_m=profile.plane.position_m(point)) for point in points]
    assert shrinkage > 1.1
    on_the_shrunk_screen_deg = tracker.calibrate(pairs(in_space, looked_at)).error_deg
    assert profile.error_deg == pytest.approx(shrinkage * on_the_shrunk_screen_deg, rel=0.02)


@pytest.mark.parametrize("size_known", [False, True])
@pytest.mark.parametrize("fault", ["late", "shuffled", "mirrored", "photograph"])
def test_an_old_profile_with_wrong_labels_loads_and_does_not_understate_its_error(tmp_path, fault, size_known):
    tracker, points = tracker_of(size_known=size_known), grid(9)
    write_profile(tmp_path / "old.npz", tracker.screen, samples_of(points, FAULTS[fault](points)))
    profile = tracker.load_profile(tmp_path / "old.npz")
    takes = []
    for step in routines.validation(routines.VALIDATION_POINTS):
        (sample,) = samples_of([step.point], [step.point])
        takes.append(Take(step, [(sample, read_still(tracker.model, sample.face))]))
    measured = validation_report(profile, takes)
    assert not profile.followed
    assert measured.screen_size_cm[0] == pytest.approx(31)
    assert profile.error_deg > max(10, 0.8 * measured.accuracy_deg)
    # Another model fits it again, and its radius tells of the error.
    assert np.degrees(tracker_of("emc").estimate(sample.face, profile).radius_rad) > measured.accuracy_deg


@pytest.mark.parametrize("routine", ["grid5", "grid16", "pursuit"])
def test_a_routine_refuses_a_mirrored_image(desk, routine):
    assert_refused(lambda: desk.run(routine, lambda cue: desk.looks.at((1 - cue.point[0], cue.point[1]))))
    assert desk.profile is None


def test_a_still_photograph_is_not_recorded(make_desk, tmp_path):
    desk = make_desk(routine_time_scale=0.05, settle_s=0)
    with pytest.raises(CalibrationError) as caught:
        desk.run("record", lambda _: desk.looks.at(CENTRE), consent=True)
    assert caught.value.code is ErrorCode.NOT_FOLLOWED
    assert "recorded so far" not in str(caught.value)
    assert list(tmp_path.rglob("*.npz")) == []


@pytest.mark.parametrize("steps", [9, 45])
def test_a_recording_keeps_only_the_parts_that_were_followed(make_desk, tmp_path, steps):
    desk = make_desk(routine_time_scale=0.25, settle_s=0)

    def person(cue):
        return desk.looks.at(np.round(np.multiply(cue.point, 4)) / 4 if cue.step < steps else CENTRE)

    with pytest.raises(CalibrationError, match=r"did not follow.*recorded so far"):
        desk.run("record", person, consent=True)
    (session,) = map(load_session, tmp_path.rglob("*.npz"))
    assert session.traits["complete"] is False
    assert len({sample.target_index for sample in session.samples}) == steps
