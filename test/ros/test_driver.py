"""The tracker on another driver's images."""

import itertools

import cv2
import numpy as np
import pytest
from builtin_interfaces.msg import Time
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from emc_gaze_msgs.msg import Faces, Gaze
from emc_gaze_ros.messages.common import sequence
from emc_gaze_ros.messages.images import image_to_msg

SECONDS = itertools.count(1)


def next_header():
    return Header(stamp=Time(sec=next(SECONDS), nanosec=123_456_789), frame_id="driver_optical")


@pytest.fixture(scope="module")
def driver(open_app):
    with open_app() as app:
        app.faces = app.record(Faces, "faces")
        app.images = app.node.create_publisher(Image, "usb/image_raw", qos_profile_sensor_data)
        app.infos = app.node.create_publisher(CameraInfo, "usb/camera_info", 1)
        app.process = app.run("tracker", image_topic="usb/image_raw", keep_eye_pixels=False)
        yield app


def face_in(driver, rgb):
    """Best effort may lose frames, so this sends until one is answered."""
    image = image_to_msg(rgb, next_header())
    driver.until(lambda: driver.faces and driver.faces[-1].header == image.header, lambda: driver.images.publish(image))
    return driver.faces[-1].faces[0]


@pytest.fixture(scope="module")
def small(portrait):
    return cv2.resize(portrait, (320, 240), interpolation=cv2.INTER_AREA)


def test_a_silent_topic_is_named(driver):
    driver.until(lambda: f"No usable image on {driver.namespace}/usb/image_raw" in driver.process.log)


def test_a_best_effort_driver_replaces_the_camera_node(driver, small):
    face_in(driver, small)
    assert ("camera", driver.namespace) not in driver.node.get_node_names_and_namespaces()


def test_no_pixel_is_published_when_eye_pixels_are_not_kept(driver, small):
    assert len(face_in(driver, small).eye_region.data) == 0


def test_camera_info_is_scaled_to_the_image_and_ignored_when_all_zero(driver, small):
    def intrinsics_become(info, fx_px):
        driver.until(
            lambda: face_in(driver, small).intrinsics.fx_px == pytest.approx(fx_px), lambda: driver.infos.publish(info)
        )

    matrix = np.array([1000, 0, 639.5, 0, 1000, 479.5, 0, 0, 1])
    distortion = [-0.1, 0.01, 0.0, 0.0, 0.0]
    intrinsics_become(CameraInfo(width=1280, height=960, k=matrix, d=distortion, distortion_model="plumb_bob"), 250)
    assert list(face_in(driver, small).intrinsics.distortion) == distortion
    intrinsics_become(CameraInfo(), 160 / np.tan(np.radians(30)))


def test_a_bad_image_is_reported_and_tracking_goes_on(driver, small):
    cut_short = Image(width=640, height=480, encoding="rgb8", step=1920, data=b"\0" * 100)
    driver.until(lambda: "cut short" in driver.process.log, lambda: driver.images.publish(cut_short))
    face_in(driver, small)


def test_reliable_compressed_images_give_one_gaze_each_with_their_header(app, portrait):
    gazes = app.record(Gaze, "gaze")
    images = app.node.create_publisher(CompressedImage, "usb/image_raw/compressed", 1)
    app.run("tracker", image_topic="usb/image_raw/compressed", reliable_images=True)
    jpeg = sequence(cv2.imencode(".jpg", portrait[..., ::-1])[1], "B")
    app.until(lambda: gazes, lambda: images.publish(CompressedImage(format="jpeg", data=jpeg)))
    headers = [next_header() for _ in range(10)]
    for header in headers:
        images.publish(CompressedImage(header=header, format="jpeg", data=jpeg))
        app.until(lambda header=header: gazes[-1].header == header)
    assert [gaze.header for gaze in gazes[-10:]] == headers
    assert gazes[-1].valid
