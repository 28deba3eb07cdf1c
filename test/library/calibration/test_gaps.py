"""The landmarks' slow correction, between meshes and across blinks."""

from dataclasses import replace

import numpy as np
import pytest
from clips import degrees_between

from emc_gaze.calibration.ray import gaze_from_features
from emc_gaze.gaze import Reason


def misread(features):
    return replace(features, anchor=replace(features.anchor, angles_rad=features.anchor.angles_rad + 0.4))


def last_direction(desk, frames):
    return [desk.calibrator.apply([features]) for features in frames][-1][0].direction


def test_meshes_come_to_correct_the_frames_after_them_as_they_do_a_still(calibrated, meshed):
    meshed, carried = misread(meshed), replace(meshed, anchor=None)
    still, alone = (gaze_from_features(each, None, calibrated.profile).direction for each in (meshed, carried))
    whole_deg = degrees_between(still, alone)
    assert whole_deg > 3
    assert 0.25 < degrees_between(last_direction(calibrated, [meshed, carried]), alone) / whole_deg < 0.4
    assert last_direction(calibrated, [meshed] * 120 + [carried, carried]) == pytest.approx(still, abs=1e-5)


def test_without_a_profile_the_first_mesh_corrects_in_full(calibrated, meshed):
    calibrated.calibrator.reset()
    meshed, carried = misread(meshed), replace(meshed, anchor=None)
    still = gaze_from_features(meshed, calibrated.looks.screen, None).direction
    assert last_direction(calibrated, [meshed, carried, carried]) == pytest.approx(still)


def test_one_bad_mesh_counts_for_a_part_and_none_at_all_around_a_blink(calibrated, meshed):
    usual, bad = last_direction(calibrated, [meshed] * 4), misread(meshed)
    blink = [replace(bad, reason=Reason.BLINK), bad, bad]
    assert last_direction(calibrated, blink) == pytest.approx(usual)
    whole_deg = degrees_between(gaze_from_features(bad, None, calibrated.profile).direction, usual)
    assert 0.1 < degrees_between(last_direction(calibrated, [bad]), usual) / whole_deg < 0.3


@pytest.mark.parametrize("change", ["profile", "face"])
def test_the_correction_is_not_carried_to_another(calibrated, meshed, change):
    last_direction(calibrated, [misread(meshed)])
    carried = replace(meshed, anchor=None, face_id=meshed.face_id + (change == "face"))
    if change == "profile":
        calibrated.calibrator.reset()
    direction = last_direction(calibrated, [carried])
    profile = calibrated.calibrator.owners.profile(carried.face_id)
    assert np.allclose(direction, gaze_from_features(carried, calibrated.looks.screen, profile).direction)
