"""Targets that are positions in space, and may have been given in the wrong frame."""

import pytest

from emc_gaze import CalibrationError, Target
from emc_gaze.calibration.routines.patterns import grid
from emc_gaze.errors import ErrorCode


def collect(desk, position_m, looking_at=(0.5, 0.5), unplaced=""):
    collection = desk.calibrator.collect(Target(position_m=position_m), desk.now_s)
    collection.unplaced = unplaced
    while not collection.done:
        desk.now_s += 1 / 30
        desk.calibrator.feed([desk.face(desk.looks.at(looking_at))])
        desk.calibrator.tick(desk.now_s)
    return collection


def test_a_position_in_a_robots_base_frame_is_refused_and_the_right_one_is_kept(desk):
    desk.calibrator.start()
    assert "wrong frame" in str(collect(desk, (0.4, 0.1, 1.1)).error)
    assert not desk.calibrator.draft.samples
    assert collect(desk, desk.looks.screen.plane.position_m((0.5, 0.5))).error is None
    assert desk.calibrator.draft.samples


def test_positions_with_swapped_axes_name_the_frame_at_the_fit(desk):
    desk.calibrator.start()
    for point in grid(5):
        x, y, z = desk.looks.screen.plane.position_m(point)
        collect(desk, (-x, -y, z), looking_at=point)
    with pytest.raises(CalibrationError, match="wrong frame"):
        desk.calibrator.fit()


def test_no_frame_counts_while_the_position_is_unknown(desk):
    desk.calibrator.start()
    error = collect(desk, (0, 0, 0), unplaced="TF is silent.").error
    assert (error.code, str(error)) == (ErrorCode.BAD_REQUEST, "TF is silent.")
    assert not desk.calibrator.draft.samples


@pytest.mark.parametrize("unplaced", ["", "TF is silent."], ids=["looks away", "times out"])
def test_a_failed_look_at_the_lens_keeps_no_other_client_waiting(desk, unplaced):
    desk.calibrator.claim("first", 0, to_start=True)
    desk.calibrator.start()
    error = collect(desk, (0, 0, 0), looking_at=(1, 1), unplaced=unplaced).error
    assert (unplaced or "away from the camera") in str(error)
    desk.calibrator.claim("second", 1, to_start=True)
    desk.calibrator.start()
    assert collect(desk, (0, 0, 0), looking_at=(0.5, 0)).error is None
    with pytest.raises(CalibrationError, match="belongs to the client 'second'"):
        desk.calibrator.claim("first", 2, to_start=True)
