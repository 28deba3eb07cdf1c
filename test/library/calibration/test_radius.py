"""The radius that should hold nine errors in ten."""

from dataclasses import replace

import numpy as np

from emc_gaze import Screen
from emc_gaze.calibration.ray import gaze_from_features


def radius_rad(features, profile):
    return gaze_from_features(features, Screen(), profile).radius_rad


def doubted(features, branch):
    reading = getattr(features, branch)
    return replace(features, **{branch: replace(reading, spread_rad=reading.spread_rad + 0.1)})


def test_uncalibrated_the_doubt_of_both_branches_counts_and_the_fine_ones_most(meshed):
    coarse_rad, fine_rad = (radius_rad(doubted(meshed, branch), None) for branch in ("coarse", "fine"))
    assert radius_rad(meshed, None) < coarse_rad < fine_rad


def test_calibration_narrows_it_and_leaving_the_calibrated_pose_widens_it(calibrated, meshed):
    turned = replace(meshed.fine, head_state=np.add(meshed.fine.head_state, (0, 0, 0, 0.5, 0, 0)))
    near_rad = radius_rad(meshed, calibrated.profile)
    assert near_rad < radius_rad(meshed, None)
    assert radius_rad(replace(meshed, fine=turned), calibrated.profile) > 1.2 * near_rad
