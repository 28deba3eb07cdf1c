import math
from dataclasses import asdict, replace

import numpy as np
import pytest
from builtin_interfaces.msg import Time
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header

from emc_gaze import Intrinsics, Reason, Screen, Target, Tracker
from emc_gaze.errors import ErrorCode, SettingsError
from emc_gaze.estimation.tuning import Tuning
from emc_gaze.messages.decode import intrinsics_from_camera_info, screen_from_msg, target_from_msg
from emc_gaze_msgs import msg
from emc_gaze_ros.links import FACES, FEATURES, GAZE, GAZES, IMAGE
from emc_gaze_ros.messages.calibration import target_to_msg

HEADER = Header(stamp=Time(sec=12, nanosec=500_000_000), frame_id="optical")


@pytest.fixture(scope="module")
def frame(portrait):
    tracker = Tracker(intrinsics=replace(Intrinsics.from_fov(640, 480), distortion=(0.01, 0.0, 0.0, 0.0)))
    [face] = tracker.pipeline.finder.update(portrait, 12.5, tracker.intrinsics)
    [features] = tracker.pipeline.estimator.update([face])
    [gaze] = tracker.calibrator.apply([features])
    return face, features, gaze


def over_the_wire(link, value):
    message = deserialize_message(serialize_message(link.to_msg(value, HEADER)), link.message_type)
    assert message.header == HEADER
    return link.from_msg(message)


def assert_arrive_unchanged(link, values):
    np.testing.assert_equal([asdict(value) for value in over_the_wire(link, values)], list(map(asdict, values)))


def test_an_image_arrives_unchanged(portrait):
    np.testing.assert_array_equal(over_the_wire(IMAGE, portrait[:, ::-1]), portrait[:, ::-1])


def test_faces_arrive_unchanged(frame):
    assert frame[0].eye_region is not None
    assert_arrive_unchanged(FACES, [frame[0], replace(frame[0], face_id=9, blinking=True, eye_region=None)])


def test_features_arrive_unchanged(frame):
    features = replace(frame[1], tuning=Tuning())  # The receiver takes that from its own model.
    between = replace(features, anchor=features.coarse, coarse_weight=0.3, reason=Reason.BLINK)
    assert_arrive_unchanged(FEATURES, [features, between, replace(features, fine=None)])


def test_gazes_arrive_unchanged(frame):
    assert_arrive_unchanged(GAZES, [frame[2], replace(frame[2], point=None, reason=Reason.HEAD_TURNED)])


def test_a_ray_that_misses_the_screen_has_no_point(frame):
    message = GAZE.to_msg(replace(frame[2], point=None), HEADER)
    assert not message.has_point
    assert math.isnan(message.point.x)


@pytest.mark.parametrize(("codes", "message_type"), [(Reason, msg.Gaze), (ErrorCode, msg.Status)])
def test_the_messages_name_every_code_of_the_library(codes, message_type):
    assert {code.name: getattr(message_type, code.name) for code in codes} == {code.name: code.value for code in codes}


@pytest.mark.parametrize("target", [Target(point=(0.1, 0.9)), Target(position_m=(0.2, -0.1, 0.3))])
def test_targets_arrive_unchanged(target):
    assert target_from_msg(target_to_msg(target)) == target


def test_what_a_screen_message_leaves_out_is_guessed():
    assert screen_from_msg(msg.Screen()) is None
    assert screen_from_msg(msg.Screen(width_px=800, height_px=600, width_m=0.4)) == Screen(800, 600, width_m=0.4)


def test_a_fisheye_is_used_raw_and_an_unknown_lens_only_through_its_rectified_image():
    info = CameraInfo(width=640, height=480, distortion_model="equidistant", d=[0.1, 0.0, 0.0, 0.0])
    info.k, info.p = np.diag([300.0, 300, 1]).ravel(), 250 * np.eye(3, 4).ravel()
    assert intrinsics_from_camera_info(info, "/usb/image_raw").equidistant
    assert intrinsics_from_camera_info(info, "/usb/image_rect", "raw").distortion == (0.1, 0, 0, 0)
    info.distortion_model = "double_sphere"
    with pytest.raises(SettingsError, match="rectified"):
        intrinsics_from_camera_info(info, "/usb/image_raw")
    intrinsics = intrinsics_from_camera_info(info, "/usb/image_rect_color/compressed")
    assert (intrinsics.fx_px, intrinsics.distortion) == (250, ())


def test_a_drivers_region_of_interest_moves_the_principal_point():
    info = CameraInfo(width=1280, height=960, k=np.array([1000, 0, 639.5, 0, 1000, 479.5, 0, 0, 1]))
    info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height = 600, 0, 640, 480
    binned = intrinsics_from_camera_info(info, "image_raw").resized(320, 240)
    assert (binned.fx_px, binned.cx_px, binned.cy_px) == (500, 20, 240)
