from dataclasses import replace

import pytest
from clips import demo_faces

from emc_gaze.calibration.moving_screen import apply_at
from emc_gaze.estimation.stills import read_still
from emc_gaze.geometry.transform import Transform


@pytest.mark.parametrize("with_profile", [False, True])
def test_the_point_follows_a_screen_that_slides_and_is_gone_when_its_pose_is_unknown(calibrated, with_profile):
    calibrator = calibrated.calibrator
    if not with_profile:
        calibrator.reset()
    # With no anchor, the running gap stays put, and only the screen can move the point.
    frame = [replace(read_still(calibrator.model, demo_faces()[0]), anchor=None)]
    calibrator.feed(demo_faces()[:1])
    pose = Transform.of_screen(calibrator.screen)
    [still] = calibrator.apply(frame)
    assert still.calibrated == with_profile
    assert apply_at(calibrator, frame, pose)[0].point == pytest.approx(still.point)
    to_the_right_m = pose.rotation[:, 0] * calibrator.screen.size_m[0] / 4
    [slid] = apply_at(calibrator, frame, replace(pose, translation_m=pose.translation_m + to_the_right_m))
    assert slid.point == pytest.approx((still.point[0] - 0.25, still.point[1]), abs=0.03)
    assert slid.direction == pytest.approx(still.direction)
    assert apply_at(calibrator, frame, None)[0].point is None
