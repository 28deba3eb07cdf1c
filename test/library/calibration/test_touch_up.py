import pytest

from emc_gaze import CalibrationError
from emc_gaze.errors import ErrorCode


def test_a_touch_up_corrects_a_loaded_profile_and_survives_save_and_load(calibrated):
    desk, calibrator = calibrated, calibrated.calibrator
    calibrator.save("ada")
    before_cm = desk.error_cm()
    desk.bump = "slide"
    calibrator.load("ada")
    bumped_cm = desk.error_cm()
    assert desk.conductor.state().profile_name == "ada"

    desk.run("touch_up")
    touched_cm = desk.error_cm()
    assert touched_cm - before_cm < 0.5 * (bumped_cm - before_cm)  # one look brings its own error
    assert desk.conductor.state().profile_name == ""

    calibrator.save("ada")
    calibrator.reset()
    calibrator.load("ada")
    assert desk.error_cm() == pytest.approx(touched_cm)


def test_a_new_touch_up_replaces_the_last(calibrated):
    calibrated.run("touch_up")
    once_cm = calibrated.error_cm()
    calibrated.bump = "slide"
    calibrated.run("touch_up")
    calibrated.bump = None
    calibrated.run("touch_up")
    assert calibrated.error_cm() == pytest.approx(once_cm)


def test_a_touch_up_that_was_not_looked_at_is_refused(calibrated, nine_point_profile):
    with pytest.raises(CalibrationError) as caught:
        calibrated.run("touch_up", lambda _: calibrated.looks.at((0, 1)), points=[(0.9, 0.1)])
    assert caught.value.code is ErrorCode.NOT_FOLLOWED
    assert calibrated.profile is nine_point_profile
