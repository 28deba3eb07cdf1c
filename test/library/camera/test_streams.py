"""Video whose stamps or size do what real drivers' and bags' do."""

import math

import cv2
import numpy as np
import pytest
from clips import degrees_between, demo_images, settled_frames

from emc_gaze import Intrinsics, Tracker
from emc_gaze.errors import ImageError, SettingsError


@pytest.fixture(scope="module")
def corners():
    """A look at one corner of the screen, then at the opposite one."""
    frames = settled_frames("grid")
    return demo_images()[frames[0]], demo_images()[frames[-1]]


@pytest.mark.parametrize("stamp_s", [0.0, 99.0, 105.1], ids=["a bag loops", "backward", "five-second gap"])
def test_after_a_break_in_time_nothing_of_the_old_gaze_shows(corners, stamp_s):
    tracker = Tracker(smoothing="ema", ema_time_s=10.0, fine_period=3)
    for number in range(2):
        (old,) = tracker.process(corners[0], 100 + number / 30)
    (new,) = tracker.process(corners[1], stamp_s)
    (fresh,) = Tracker().process(corners[1], stamp_s)
    assert degrees_between(old.direction, fresh.direction) > 10
    assert (new.valid, new.stamp_s) == (True, stamp_s)
    assert new.direction == pytest.approx(fresh.direction)


@pytest.mark.parametrize("stamp_s", [0, 1.7e9])
def test_with_stamps_that_never_advance_tracking_goes_on(corners, stamp_s):
    tracker, timed, images = Tracker(), Tracker(), [corners[0]] * 2 + [corners[1]] * 12
    gazes = [tracker.process(rgb, stamp_s)[0] for rgb in images]
    expected = [timed.process(rgb, number / 30)[0].direction for number, rgb in enumerate(images)]
    assert {gaze.face_id for gaze in gazes} == {1}
    assert degrees_between(gazes[0].direction, gazes[-1].direction) > 10
    assert degrees_between([gaze.direction for gaze in gazes], expected).max() < 0.05
    assert tracker.process(np.zeros_like(corners[0]), stamp_s) == []


def test_a_refused_frame_leaves_the_stream_as_it_was(corners):
    tracker = Tracker()
    (before,) = tracker.process(corners[0], 0.0)
    for stamp_s in (math.nan, math.inf, None, "0.1"):
        with pytest.raises(SettingsError, match="stamp must be"):
            tracker.process(corners[0], stamp_s)
    with pytest.raises(ImageError, match="too small"):
        tracker.process(corners[0][:8], 50.0)
    assert tracker.process(corners[0], np.float32(0.1))[0].face_id == before.face_id


def test_the_size_may_change_mid_stream(corners):
    rgb, tracker = corners[0], Tracker(intrinsics=Intrinsics.from_fov(640, 480), smoothing="none")
    larger, wide = cv2.resize(rgb, (1280, 960)), cv2.resize(rgb[60:420], (1280, 720))
    images = [rgb, rgb, larger, larger, rgb, wide, wide, cv2.resize(rgb, (624, 468)), rgb]
    gazes = [gaze for number, image in enumerate(images) for gaze in tracker.process(image, number / 30)]
    assert [gaze.valid for gaze in gazes] == [True] * len(images)
    assert degrees_between([gaze.direction for gaze in gazes], gazes[0].direction).max() < 2
    assert np.ptp([gaze.origin for gaze in gazes], axis=0).max() < 0.02
