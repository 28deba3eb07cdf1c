import math
from dataclasses import replace

import numpy as np
import pytest

from emc_gaze import CalibrationError, Screen
from emc_gaze.calibration.fit.head import MAX_HEAD_CORRECTION_RAD
from emc_gaze.calibration.runner import PURSUIT_LAG_S
from emc_gaze.errors import ErrorCode
from emc_gaze.estimation.stills import read_still

GOOD_CM = 2.5  # three degrees at the rendered person's distance


def failure(action):
    with pytest.raises(CalibrationError) as caught:
        action()
    return caught.value.code


@pytest.mark.parametrize(("routine", "targets"), [("grid5", 5), ("grid9", 9), ("grid16", 16), ("pursuit", 5)])
def test_each_routine_puts_the_gaze_on_the_truth(desk, routine, targets):
    report = desk.run(routine)
    assert [target.index for target in report.targets] == list(range(targets))
    assert [target.problem for target in report.targets] == [""] * targets
    assert len(desk.profile.samples) == report.samples <= 100
    assert desk.error_cm() < GOOD_CM
    assert report.accuracy_deg == desk.conductor.state().error_deg


def test_the_default_routine_takes_at_most_20_seconds_of_frames(desk):
    began_s = desk.now_s
    desk.run()
    assert desk.now_s - began_s <= 20


def test_frames_that_were_on_their_way_when_a_target_appeared_do_not_count(make_desk):
    desk, latency_s = make_desk(settle_s=0), 1.5
    job, shown = desk.start("grid5"), []
    while not job.done:
        desk.now_s += 1 / 30
        shown.append(desk.attentive(job.runner.cue(desk.now_s)))
        late = shown[max(len(shown) - round(30 * latency_s), 0)]
        desk.conductor.feed([desk.face(late, stamp_s=desk.now_s - latency_s)], desk.now_s)
    assert desk.error_cm() < GOOD_CM


def test_pursuit_frames_are_labelled_with_where_the_target_just_was(desk):
    stamps_s, points = [], []

    def person(cue):
        stamps_s.append(desk.now_s)
        points.append(cue.point)
        return desk.attentive(cue)

    desk.run("pursuit", person)
    moving = [sample for sample in desk.profile.samples if sample.phase == "pursuit"]
    assert len(moving) == 32
    for sample in moving:
        was = [np.interp(sample.face.stamp_s - PURSUIT_LAG_S, stamps_s, axis) for axis in np.transpose(points)]
        assert sample.target.point == pytest.approx(was, abs=0.002)


def test_a_still_head_leaves_the_head_motion_correction_at_zero(desk):
    report = desk.run(person=lambda cue: desk.looks.at(cue.point), head_motion=True)
    assert not desk.profile.fine.motion_weights.any()
    assert not desk.profile.coarse.motion_weights.any()
    assert any("hardly moved" in note for note in report.notes)


def test_the_head_motion_step_lowers_the_error_in_poses_that_it_did_not_see(calibrated):
    desk, seen, unseen = calibrated, calibrated.looks.moving[::2], calibrated.looks.moving[1::2]
    before_cm = desk.error_cm(unseen)

    def person(cue):
        return seen[int(cue.progress * 0.999 * len(seen))] if cue.task == "move_head" else desk.attentive(cue)

    desk.run(person=person, head_motion=True)
    assert desk.profile.fine.motion_weights.any()
    assert desk.error_cm(unseen) < before_cm


def test_the_head_motion_correction_is_bounded(desk):
    desk.run(head_motion=True)
    head = desk.profile.fine
    reading = read_still(desk.calibrator.model, desk.profile.samples[0].face).fine
    far = replace(reading, head_state=reading.head_state + 100)
    without = replace(head, motion_weights=np.zeros((6, 2)))
    assert abs(head.correct(far) - without.correct(far)).max() == pytest.approx(MAX_HEAD_CORRECTION_RAD)


@pytest.mark.parametrize(
    ("points", "note"),
    [([(0.5, 0.5)], "too few"), ([(x, 0.5) for x in (0.1, 0.3, 0.5, 0.7, 0.9)], "on a line")],
)
def test_one_target_or_a_line_gives_a_sensible_fit_and_says_what_it_lacks(desk, points, note):
    uncalibrated_cm = desk.error_cm()
    report = desk.run("points", points=points)
    assert desk.error_cm() < max(uncalibrated_cm, GOOD_CM)
    assert note in report.notes[0]


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"routine": "points"}, ErrorCode.NO_SAMPLES),
        ({"routine": "gird9"}, ErrorCode.BAD_REQUEST),
        ({"routine": "points", "points": [(math.nan, 0.5)]}, ErrorCode.BAD_REQUEST),
        ({"routine": "points", "points": [(960, 540)]}, ErrorCode.BAD_REQUEST),
        ({"routine": "points", "points": [(0.5, 0.5)] * 65}, ErrorCode.BAD_REQUEST),
        ({"routine": "validate", "points": [(0.5, 0.5)]}, ErrorCode.BAD_REQUEST),
        ({"routine": "validate", "screen": Screen(600, 800)}, ErrorCode.BAD_REQUEST),
        ({"routine": "redo"}, ErrorCode.NOT_STARTED),
        ({"person": lambda _: None}, ErrorCode.NO_FACE),
    ],
)
def test_a_routine_that_fails_names_why_and_leaves_the_calibration(calibrated, nine_point_profile, options, code):
    assert failure(lambda: calibrated.run(**options)) is code
    assert calibrated.profile is nine_point_profile
    assert calibrated.conductor.state().routine == ""


def test_closed_or_staring_eyes_do_not_replace_the_calibration(calibrated, nine_point_profile):
    desk = calibrated
    assert failure(lambda: desk.run(person=lambda _: desk.looks.closed)) is ErrorCode.TIMED_OUT
    near_centre = [desk.looks.at((x, 0.5)) for x in (0.5, 0.45, 0.55, 0.55, 0.5, 0.45, 0.45, 0.55, 0.5)]
    assert failure(lambda: desk.run(person=lambda cue: near_centre[cue.step])) is ErrorCode.NOT_FOLLOWED
    assert desk.profile is nine_point_profile


def test_a_routine_ends_when_frames_stop_altogether(desk):
    job = desk.start()
    desk.conductor.tick(desk.now_s + 3)
    assert "camera has stopped" in job.runner.cue(desk.now_s + 3).obstacle
    desk.conductor.tick(desk.now_s + 60)
    assert job.error.code is ErrorCode.NO_FACE
    assert "camera has stopped" in str(job.error)


def test_closed_eyes_are_named_while_a_target_waits(desk):
    obstacles = set()

    def shut_until_told(cue):
        obstacles.add(cue.obstacle)
        return desk.looks.at(cue.point) if any(obstacles) else desk.looks.closed

    assert desk.run("grid5", person=shut_until_told).samples == 25
    assert "The eyes are closed." in obstacles


def test_a_clock_that_runs_back_restarts_the_step(desk):
    job = desk.start("grid5")
    desk.now_s -= 500
    for _ in range(20 * 30):
        desk.show(desk.attentive(job.runner.cue(desk.now_s)))
    assert job.report is not None


@pytest.mark.parametrize("routine", ["validate", "touch_up", "redo"])
def test_routines_that_need_a_calibration_say_so(desk, routine):
    assert failure(lambda: desk.start(routine)) is ErrorCode.NO_PROFILE


def test_while_a_routine_runs_nobody_else_changes_the_calibration(calibrated, nine_point_profile):
    desk, calibrator = calibrated, calibrated.calibrator
    calibrator.save("old")
    job = desk.start()
    while len(job.runner.takes) < 3:
        desk.show(desk.attentive(job.runner.cue(desk.now_s)))
    others = [desk.start, calibrator.start, calibrator.fit, calibrator.reset, lambda: calibrator.load("old")]
    assert {failure(other) for other in [*others, lambda: desk.click((0.5, 0.5))]} == {ErrorCode.BUSY}
    desk.conductor.cancel()
    assert job.error.code is ErrorCode.CANCELLED
    assert desk.profile is nine_point_profile


def test_a_named_client_keeps_its_draft_until_it_falls_silent(desk):
    calibrator = desk.calibrator
    calibrator.claim("arm", 0, to_start=True)
    calibrator.start()
    assert failure(lambda: calibrator.claim("tablet", 10, to_start=True)) is ErrorCode.BUSY
    assert failure(lambda: calibrator.claim("tablet", 100)) is ErrorCode.BUSY
    calibrator.claim("tablet", 100, to_start=True)
    calibrator.start()
    assert failure(lambda: calibrator.claim("arm", 101)) is ErrorCode.BUSY


def test_a_client_that_knows_only_its_pixels_gets_the_size_that_the_tracker_was_told(desk):
    desk.run("grid5", screen=Screen(1280, 720))
    assert (desk.profile.screen.width_px, desk.profile.screen.size_m) == (1280, desk.looks.screen.size_m)
