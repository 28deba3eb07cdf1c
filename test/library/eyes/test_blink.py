import numpy as np
from clips import demo_faces, demo_truth

from emc_gaze.eyes.aperture import BlinkDetector


def flags(ratios):
    detector = BlinkDetector()
    return np.array([detector.update(ratio, 1 / 30) for ratio in ratios])


def test_rendered_blinks_are_found_and_the_bottom_row_is_not_one():
    blinking = np.array([face.blinking for face in demo_faces()])
    closure = np.array([row["blink"] for row in demo_truth()])
    assert (closure > 0.9).sum() >= 2
    assert blinking[closure > 0.9].all()
    just_after = np.convolve(closure, np.ones(4))[: len(closure)] > 0  # three frames are given to the lids to settle
    assert not blinking[~just_after].any()


def test_the_threshold_moves_with_the_person():
    assert flags([0.36] * 20 + [0.17])[-1]
    assert not flags([0.2] * 20 + [0.17]).any()


def test_reading_down_a_page_is_no_blink():
    assert not flags(np.linspace(0.36, 0.12, 30)).any()


def test_a_sudden_deep_look_down_is_accepted_within_a_quarter_second():
    assert not flags([0.36] * 20 + [0.15] * 30)[28:].any()


def test_eyes_that_stay_shut_stay_flagged():
    assert flags([0.3] * 20 + [0.03, 0.1] * 100)[20:].all()


def test_narrow_eyes_open_again_within_a_fifth_of_a_second_of_a_blink():
    assert not flags([0.115] * 20 + [0.03] * 4 + [0.115] * 20)[30:].any()
