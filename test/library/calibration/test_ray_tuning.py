from dataclasses import replace

import numpy as np
import pytest
from looks import face_of, looks

from emc_gaze import Screen, Tracker
from emc_gaze.calibration.ray import gaze_from_features
from emc_gaze.estimation import Model
from emc_gaze.estimation.stills import read_still
from emc_gaze.estimation.tuning import UNTOUCHED
from emc_gaze.geometry.angles import angles_from_direction


@pytest.fixture(scope="module")
def still():
    return read_still(Model("multirate"), face_of(0))


def blended(still, fine_rad, coarse_rad, head_pitch_rad=0, **tuning):
    """The view-frame angles and the radius, of a face on the camera's axis."""
    pose = {"head_state": np.array([0, 0, 0.5, 0, head_pitch_rad, 0]), "optical_from_view": np.eye(3)}
    fine, coarse = (replace(still.fine, angles_rad=np.array(angles), **pose) for angles in (fine_rad, coarse_rad))
    features = replace(still, fine=fine, coarse=coarse, anchor=coarse, tuning=replace(UNTOUCHED, **tuning))
    gaze = gaze_from_features(features, Screen(), None)
    return angles_from_direction(gaze.direction @ fine.optical_from_view), gaze.radius_rad


def test_each_axis_has_its_own_share_of_the_coarse_branch(still):
    angles_rad, _ = blended(still, (0, 0), (0.1, 0.1), coarse_share=0.2, coarse_pitch_share=0.7)
    assert angles_rad == pytest.approx((0.02, 0.07), abs=0.001)


@pytest.mark.parametrize(
    ("read_rad", "stretched_rad"), [((0.5, 0.4), (0.55, 0.8)), ((-0.5, -0.4), (-0.55, -0.6)), ((0, 0.02), (0, 0.021))]
)
def test_a_wide_look_is_stretched_and_a_look_into_the_lens_hardly(still, read_rad, stretched_rad):
    angles_rad, _ = blended(still, read_rad, read_rad, yaw_stretch=0.1, up_stretch=1, down_stretch=0.5)
    assert angles_rad == pytest.approx(stretched_rad, abs=1e-6)


def test_a_look_down_is_stretched_from_the_heads_direction(still):
    pitches_rad = [blended(still, (0, -0.2), (0, -0.2), head_rad, down_stretch=0.5)[0][1] for head_rad in (-0.2, 0.2)]
    assert pitches_rad == pytest.approx([-0.2, -0.4], abs=1e-6)


def test_the_radius_takes_in_the_branches_disagreement_on_each_axis(still):
    tuning = {"radius_scale": 0, "yaw_gap_radius": 0.5, "pitch_gap_radius": 2}
    radii_rad = [blended(still, (0, 0), coarse_rad, **tuning)[1] for coarse_rad in ((0.1, 0), (0, 0.1))]
    assert radii_rad == pytest.approx([0.05, 0.2], rel=0.02)


def test_one_target_keeps_the_stretch_around_it_and_most_of_the_radius():
    tracker = Tracker(looks().screen)
    top, bottom = (face_of(looks().at((0.5, y))) for y in (0.1, 1))
    profile = tracker.calibrate([(top, (0.5, 0.1))])

    def y_of(face, down_stretch):
        features = replace(read_still(tracker.model, face), tuning=replace(UNTOUCHED, down_stretch=down_stretch))
        return gaze_from_features(features, tracker.screen, profile).point[1]

    assert y_of(top, 1) == pytest.approx(y_of(top, 0), abs=0.01)
    assert y_of(bottom, 1) > y_of(bottom, 0) + 0.2
    assert tracker.estimate(bottom, profile).radius_rad > 0.6 * tracker.estimate(bottom).radius_rad
