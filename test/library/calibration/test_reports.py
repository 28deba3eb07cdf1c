import math

import numpy as np
import pytest

from emc_gaze import CalibrationError
from emc_gaze.errors import ErrorCode


def distracted(desk, step, row):
    return lambda cue: row if cue.step == step else desk.attentive(cue)


def bad(report):
    return [(target.index, target.name) for target in report.targets if target.problem]


@pytest.mark.parametrize(
    ("step", "name", "elsewhere"), [(2, "top right", (0.5, 0.4)), (4, "centre", (0.2, 0.7)), (7, "bottom", (0.5, 0.3))]
)
def test_a_target_that_was_not_looked_at_is_named_ignored_and_can_be_redone(calibrated, step, name, elsewhere):
    desk, attentive_cm = calibrated, calibrated.error_cm()
    assert bad(desk.run(person=distracted(desk, step, desk.looks.at(elsewhere)))) == [(step, name)]
    assert desk.error_cm() < attentive_cm + 0.5
    report = desk.run("redo")
    assert bad(report) == []
    assert [target.attempts for target in report.targets] == [1 + (index == step) for index in range(9)]
    assert desk.error_cm() == pytest.approx(attentive_cm)


def test_a_target_behind_closed_eyes_is_missed_and_can_be_redone(desk):
    report = desk.run(person=distracted(desk, 6, desk.looks.closed))
    assert bad(report) == [(6, "bottom left")]
    assert report.targets[6].accuracy_deg is None
    assert desk.run("redo", redo=[6]).targets[6].samples == 5


@pytest.mark.parametrize("redo", [[], [9]])
def test_redo_needs_a_target_of_the_last_report(desk, redo):
    desk.run()
    with pytest.raises(CalibrationError) as caught:
        desk.start("redo", redo=redo)
    assert caught.value.code is ErrorCode.UNKNOWN_TARGET


def test_validation_measures_the_true_error_on_new_points_and_changes_nothing(calibrated, nine_point_profile):
    desk = calibrated
    points = [(0.25, 0.2), (0.75, 0.3), (0.6, 1.0), (0.0, 0.7)]
    report = desk.run("validate", points=points)
    assert desk.profile is nine_point_profile
    assert report.accuracy_cm == pytest.approx(desk.error_cm([desk.looks.at(point) for point in points]))
    assert report.accuracy_deg == pytest.approx(math.degrees(report.accuracy_cm / 50), rel=0.25)


def test_validation_drops_neither_a_glance_away_nor_a_bad_target_and_counts_blinks(calibrated):
    desk, away = calibrated, calibrated.looks.at((1.0, 1.0))
    attentive = desk.run("validate")

    def person(cue):
        lapse = 0.4 < cue.progress < 0.6
        return {0: away, 1: away if lapse else None, 2: desk.looks.closed if lapse else None}.get(
            cue.step
        ) or desk.attentive(cue)

    report = desk.run("validate", person)
    first, glanced, blinked = report.targets[:3]
    assert (0, "top left") in bad(report)
    assert report.accuracy_deg == pytest.approx(np.mean([target.accuracy_deg for target in report.targets]))
    assert first.accuracy_deg > 15
    assert glanced.samples == attentive.targets[1].samples == len(glanced.gaze_points)
    assert glanced.precision_deg > attentive.targets[1].precision_deg + 3
    assert blinked.lost == attentive.targets[2].samples - blinked.samples > 0

    again = desk.run("redo", redo=[0])
    assert again.targets[0].accuracy_deg == pytest.approx(attentive.targets[0].accuracy_deg)
    assert "measured again" in again.notes[0]


def test_a_validation_notes_a_few_missed_targets_and_fails_on_more_than_a_third(calibrated):
    desk = calibrated

    def missing(count):
        return lambda cue: desk.looks.closed if cue.step < count else desk.attentive(cue)

    assert "2 of 8 targets gave no valid gaze" in desk.run("validate", missing(2)).notes[0]
    for routine, count, redo in [("redo", 1, [5, 6, 7]), ("validate", 3, [])]:
        with pytest.raises(CalibrationError) as caught:
            desk.run(routine, missing(count), redo=redo)
        assert caught.value.code is ErrorCode.TIMED_OUT


def test_a_target_can_be_redone_after_a_click_but_not_after_a_load(desk):
    desk.run(person=distracted(desk, 6, desk.looks.closed))
    desk.click((0.8, 0.1))
    assert bad(desk.run("redo")) == []
    desk.calibrator.save("ada")
    desk.calibrator.load("ada")
    with pytest.raises(CalibrationError, match="nothing to redo"):
        desk.start("redo", redo=[0])
