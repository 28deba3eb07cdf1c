from dataclasses import replace

import numpy as np
import pytest

from emc_gaze import Gaze, GazeError, Reason, Settings, Tracker
from emc_gaze.filters.smoother import Smoother
from emc_gaze.geometry.angles import angles_from_direction, direction_from_angles
from emc_gaze.geometry.transform import IDENTITY, Transform


def gaze(stamp_s, yaw_deg, **changes):
    direction = direction_from_angles(np.radians([yaw_deg, 0]))
    plain = Gaze(
        face_id=1,
        stamp_s=stamp_s,
        reason=Reason.OK,
        calibrated=False,
        point=(yaw_deg, 0.0),
        origin=np.zeros(3),
        direction=direction,
        head_direction=direction,
        radius_rad=0.1,
    )
    return replace(plain, **changes)


def yaws_deg(gazes, **settings):
    smoother = Smoother(Settings(**settings))
    return np.degrees([angles_from_direction(smoother.update([entry])[0].direction)[0] for entry in gazes])


@pytest.mark.parametrize("seed", range(5))
def test_one_euro_calms_a_fixation_and_follows_a_saccade(seed):
    raw_deg = np.repeat([0, 10], 90) + np.random.default_rng(seed).normal(0, 0.5, 180)
    smooth_deg = yaws_deg([gaze(n / 30, yaw) for n, yaw in enumerate(raw_deg)], smoothing="one_euro")
    assert smooth_deg[30:90].std() < 0.2
    assert smooth_deg[92] > 8.5


def noisy(true_deg, noise_deg, seed):
    angles_deg = np.random.default_rng(seed).normal(0, noise_deg, (len(true_deg), 2))
    angles_deg[:, 0] += true_deg
    return [
        gaze(n / 30, pair[0], direction=direction_from_angles(np.radians(pair))) for n, pair in enumerate(angles_deg)
    ]


@pytest.mark.parametrize("noise_deg", [0.3, 0.7, 1.5])
@pytest.mark.parametrize("seed", range(5))
def test_the_fixation_filter_learns_the_noise_and_jumps_with_a_saccade(noise_deg, seed):
    smooth_deg = yaws_deg(noisy(np.repeat([0, 12], 90), noise_deg, seed))
    assert smooth_deg[45:90].std() < noise_deg / 2.5
    assert np.abs(smooth_deg[91:] - 12).max() < 3 * noise_deg


@pytest.mark.parametrize(("smoothing", "behind_deg"), [("fixation", 1.5), ("one_euro", 1.0)])
def test_a_moving_target_is_followed(smoothing, behind_deg):
    true_deg = np.arange(90) / 3
    assert 0 < (true_deg - yaws_deg(noisy(true_deg, 0.7, 0), smoothing=smoothing)).mean() < behind_deg


def test_point_and_ray_stay_in_step_even_when_the_ray_leaves_the_screens_plane():
    smoother = Smoother(Settings())
    for n, yaw_deg in enumerate(np.random.default_rng(0).normal(0, 1, 60)):
        [smooth] = smoother.update([gaze(n / 30, yaw_deg, **({"point": None} if n in (1, 20, 21) else {}))])
        smooth_deg = np.degrees(angles_from_direction(smooth.direction)[0])
        assert smooth.point == (None if n in (1, 20, 21) else pytest.approx((smooth_deg, 0), abs=0.01))


@pytest.mark.parametrize("seed", range(10))
def test_whatever_the_stamps_the_fixation_filter_stays_among_its_measurements(seed):
    rng = np.random.default_rng(seed)
    stamps_s = np.cumsum(rng.choice([0, 2**-20, 2**-5, 2**-5, 0.25, 1.25, 5, -3], 200))
    raw_deg = np.repeat(rng.uniform(-30, 30, 4), 50)  # without any noise
    smooth_deg = yaws_deg(map(gaze, stamps_s, raw_deg))
    assert np.clip(smooth_deg, raw_deg.min(), raw_deg.max()) == pytest.approx(smooth_deg)
    assert smooth_deg[49::50] == pytest.approx(raw_deg[49::50], abs=0.1)


@pytest.mark.parametrize("smoothing", ["one_euro", "ema"])
@pytest.mark.parametrize("seed", range(10))
def test_whatever_the_stamps_a_filter_never_overshoots_and_ignores_the_clocks_origin(smoothing, seed):
    rng = np.random.default_rng(seed)
    stamps_s = np.cumsum(rng.choice([0, 2**-20, 2**-5, 2**-5, 0.25, 1.25, 5, -3], 100))
    raw_deg = rng.uniform(-30, 30, 100)
    smooth_deg = yaws_deg(map(gaze, stamps_s, raw_deg), smoothing=smoothing)
    # Each lies between the one before and the new measurement.
    assert ((smooth_deg[1:] - smooth_deg[:-1]) * (raw_deg[1:] - smooth_deg[1:]) > -1e-9).all()
    assert np.abs(smooth_deg - raw_deg).max() > 10
    assert yaws_deg(map(gaze, stamps_s + 2**30, raw_deg), smoothing=smoothing) == pytest.approx(smooth_deg)


@pytest.mark.parametrize("rate_hz", [10, 30, 90])
def test_the_average_goes_by_stamps_not_by_frames(rate_hz):
    gazes = [gaze(n / rate_hz, float(n > 0)) for n in range(rate_hz // 10 + 1)]
    assert yaws_deg(gazes, smoothing="ema", ema_time_s=0.1)[-1] == pytest.approx(1 - np.exp(-1), abs=1e-3)


def test_a_blink_holds_the_last_gaze_and_leaves_no_trace():
    gazes = [gaze(0, 5), gaze(0.03, -40, reason=Reason.BLINK), gaze(0.06, 5)]
    assert yaws_deg(gazes) == pytest.approx([5, 5, 5])


@pytest.mark.parametrize("next_stamp_s", [3.0, 15.0])
def test_a_break_in_time_resets_the_filter(next_stamp_s):
    assert yaws_deg([gaze(10, 0), gaze(next_stamp_s, 1)], smoothing="ema", ema_time_s=10.0)[-1] == pytest.approx(1)


def test_equal_stamps_still_move_the_filter():
    assert yaws_deg([gaze(0, 0)] + [gaze(0, 10)] * 10)[-1] > 9


def test_faces_are_filtered_apart():
    smoother = Smoother(Settings())
    for n in range(3):
        first, second = smoother.update([gaze(n / 30, 0), gaze(n / 30, 20, face_id=2)])
    assert (first.point[0], second.point[0]) == (0, 20)


def test_a_resting_gaze_stands_still_on_most_frames():
    smooth_deg = yaws_deg(noisy(np.zeros(150), 1.0, 0))
    assert (np.diff(smooth_deg[30:]) == 0).mean() > 0.8
    assert abs(smooth_deg[30:].mean()) < 0.6


@pytest.mark.parametrize("seed", range(3))
def test_readings_that_repeat_between_fine_frames_are_smoothed_too(seed):
    fresh = noisy(np.repeat([0, 12], 90), 1.0, seed)
    repeated = [replace(fresh[n - n % 3], stamp_s=n / 30) for n in range(180)]
    smooth_deg = yaws_deg(repeated, fine_period=3)
    assert smooth_deg[45:90].std() < 0.5 * yaws_deg(repeated, smoothing="none")[45:90].std()
    assert smooth_deg[91] > 9


def test_a_frame_that_catches_the_eyes_in_flight_does_not_hold_the_new_fixation_back():
    true_deg = np.repeat([0, 7, 10], [60, 1, 10])
    landed_deg = [yaws_deg(noisy(true_deg, 1.0, seed))[62] for seed in range(30)]
    assert np.mean(landed_deg) > 9.5


def pitches_deg(raw_deg, rate_hz, shut=(), fixed_from_optical=IDENTITY, **settings):
    smoother, found = Smoother(Settings(**settings)), []
    for n, pitch_deg in enumerate(raw_deg):
        direction = direction_from_angles(np.radians([0, pitch_deg]))
        entry = gaze(n / rate_hz, 0, direction=direction, reason=Reason.BLINK if n in shut else Reason.OK)
        [smooth] = smoother.update([fixed_from_optical.gaze(entry)])
        found.append(angles_from_direction(fixed_from_optical.inverse.gaze(smooth).direction)[1])
    return np.degrees(found)


@pytest.mark.parametrize(("rate_hz", "falling_deg"), [(30, [-12]), (60, [-5, -14])])
@pytest.mark.parametrize(("smoothing", "most_deg"), [("fixation", 0.5), ("one_euro", 1.5), ("ema", 1.5)])
@pytest.mark.parametrize("xyzw", [(0, 0, 0, 1), (-0.5, 0.5, -0.5, 0.5), (0, 0, 1, 0)], ids=["optical", "odom", "over"])
def test_lids_that_fall_before_the_blink_is_noticed_leave_no_trace(rate_hz, falling_deg, smoothing, most_deg, xyzw):
    resting_deg = np.random.default_rng(0).normal(0, 0.7, rate_hz)
    shut = range(rate_hz + len(falling_deg), rate_hz + len(falling_deg) + 7)
    raw_deg = [*resting_deg, *falling_deg, *[-20] * len(shut), 1.5, *resting_deg]
    smooth_deg = pitches_deg(raw_deg, rate_hz, shut, Transform.of_pose((1, 2, 3), xyzw), smoothing=smoothing)
    assert np.abs(smooth_deg[rate_hz:]).max() < most_deg


@pytest.mark.parametrize(("rate_hz", "step_deg", "late"), [(30, -10, 1), (60, -10, 3), (10, -10, 0), (30, 10, 0)])
def test_only_a_look_down_waits_and_not_on_a_slow_camera(rate_hz, step_deg, late):
    smooth_deg = pitches_deg(np.repeat([0, step_deg], rate_hz), rate_hz)
    assert np.argmax(np.abs(smooth_deg[rate_hz:]) > 9) == late


class Highest:
    yaw_deg = -90

    def update(self, gaze, _step_s):
        self.yaw_deg = max(self.yaw_deg, gaze.point[0])
        return replace(gaze, point=(self.yaw_deg, 0.0))


def test_each_face_gets_a_copy_of_the_users_own_filter():
    smoother = Tracker(smoothing=Highest()).pipeline.smoother
    for n, yaws in enumerate([(5, 20), (9, 1), (2, 3)]):
        first, second = smoother.update([gaze(n / 30, yaws[0]), gaze(n / 30, yaws[1], face_id=2)])
    assert (first.point[0], second.point[0]) == (9, 20)


@pytest.mark.parametrize("wrong", [Highest, 3, "kalman"])
def test_what_is_no_filter_is_refused(wrong):
    with pytest.raises(GazeError, match="smoothing must be"):
        Tracker(smoothing=wrong)
