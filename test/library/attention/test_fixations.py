import numpy as np
import pytest

from emc_gaze import Gaze, Reason
from emc_gaze.attention import FixationTracker
from emc_gaze.geometry.angles import direction_from_angles
from tools.bench import fixations as bench


def spans(angles_deg, reasons):
    tracker, found = FixationTracker(), []
    for number, angles in enumerate(angles_deg):
        direction = direction_from_angles(np.radians(angles))
        gaze = Gaze(
            face_id=1,
            stamp_s=number / 30,
            reason=reasons.get(number, Reason.OK),
            calibrated=True,
            point=None,
            origin=np.array([0, 0, 0.5]),
            direction=direction,
            head_direction=direction,
            radius_rad=0.05,
        )
        found += tracker.update([gaze], gaze.stamp_s)
    ended = [each for each in found + tracker.finish() if each.ended]
    return [(round(30 * each.start_s), round(30 * (each.start_s + each.duration_s))) for each in ended]


@pytest.mark.parametrize(
    ("reason", "expected"),
    [(Reason.BLINK, [(0, 9), (11, 19)]), (Reason.EYES_CLOSED, [(0, 9), (11, 19)]), (Reason.EYES_HIDDEN, [(0, 19)])],
)
def test_closed_eyes_end_a_fixation_at_once_and_hidden_ones_do_not(reason, expected):
    assert spans(np.zeros((20, 2)), {10: reason}) == expected


def test_gaze_that_is_not_smoothed_still_has_fixations():
    noisy = np.repeat([[0, 0], [10, 0]], 30, axis=0) + np.random.default_rng(0).normal(0, 1, (60, 2))
    found = spans(noisy, {})
    assert sum(last - first + 1 for first, last in found) > 50
    assert not any(first < 30 <= last for first, last in found)


def test_fixations_agree_with_a_coder_better_than_idt_at_its_best(shared):
    everything, pictures, *_ = bench.scores(bench.read_traces(shared / "data/events/samples.csv", 1.39), bench.ours)
    # pymovements 0.28's, on the same samples.
    assert everything > 0.14
    assert pictures > 0.34
