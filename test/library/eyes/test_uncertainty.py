import pytest

from emc_gaze.eyes.uncertainty import UncertaintyWatch


def spoilt(uncertainties, blinking=(), rate_hz=30):
    watch = UncertaintyWatch()
    return [n for n, each in enumerate(uncertainties) if watch.spoils(each, 1 / rate_hz, blinking=n in blinking)]


def test_a_blink_that_the_landmarks_miss_lasts_until_the_lids_are_up():
    assert spoilt([1] * 10 + [1.5, 1.9, 1.8, 1.5, 1.42] + [1] * 10) == list(range(10, 17))


def test_the_frames_after_a_blink_are_spoilt_however_long_it_was():
    assert spoilt([1] * 10 + [2] * 42 + [1] * 10, blinking=range(10, 50)) == list(range(10, 54))


def test_uncertainty_that_lasts_is_no_blink():
    assert spoilt([1] * 10 + [2] * 60) == list(range(10, 17))


@pytest.mark.parametrize("uncertainties", [[1.02**n for n in range(90)], [1, 1.3, 0.95, 1.1] * 20])
def test_uncertainty_that_creeps_or_flickers_spoils_nothing(uncertainties):
    assert spoilt(uncertainties) == []


def test_a_slow_camera_loses_no_frame_after_a_blink():
    assert spoilt([1, 1, 1, 2, 1, 1], blinking=[3], rate_hz=10) == [3]
