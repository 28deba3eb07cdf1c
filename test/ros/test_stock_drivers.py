"""Publishers that behave as the sources of stock camera drivers say. No device is involved."""

import itertools
import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from builtin_interfaces.msg import Time
from rclpy.qos import QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from emc_gaze_msgs.msg import Faces
from emc_gaze_ros.graph import EXIT_BAD_SETTINGS
from emc_gaze_ros.messages.common import sequence

BEST_EFFORT = ReliabilityPolicy.BEST_EFFORT
SECONDS = itertools.count(1)
USB_CAM_SAMPLE = CameraInfo(
    width=640,
    height=480,
    k=[438.783367, 0.0, 305.593336, 0.0, 437.302876, 243.738352, 0.0, 0.0, 1.0],
    d=[-0.361976, 0.11051, 0.001014, 0.000505, 0.0],
    distortion_model="plumb_bob",
)
CALIBRATED = CameraInfo(
    width=640,
    height=480,
    k=[615.0, 0.0, 320.0, 0.0, 615.0, 240.0, 0.0, 0.0, 1.0],
    p=[600.0, 0.0, 320.0, 0.0, 0.0, 600.0, 240.0, 0.0, 0.0, 0.0, 1.0, 0.0],
    d=[0.0] * 5,
    distortion_model="plumb_bob",
)
GUESSED_FX_PX = 320 / np.tan(np.radians(30))


@pytest.fixture(scope="module")
def robot(open_app):
    with open_app() as app:
        app.faces = app.record(Faces, "faces")
        app.process = app.run("landmarks", autostart=False)
        yield app


def restart(robot, **parameters):
    if robot.state("landmarks") == "active":
        assert all(robot.transition("landmarks", label) for label in ("deactivate", "cleanup"))
    assert robot.set("landmarks", **{"camera_info": "auto"} | parameters).successful
    assert all(robot.transition("landmarks", label) for label in ("configure", "activate"))


def reliabilities(app, topic):
    return [each.qos_profile.reliability for each in app.node.get_subscriptions_info_by_topic(topic)]


def track(robot, rgb, topic, qos, info, until):
    """Publishes as a driver until `until` accepts a face, and then ends as one."""
    images = robot.node.create_publisher(Image, topic, qos)
    infos = robot.node.create_publisher(CameraInfo, topic.replace("image_raw", "camera_info"), qos)
    data = sequence(cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_YUY2), "B")
    first_s = next(SECONDS)

    def publish():
        header = Header(stamp=Time(sec=next(SECONDS)))
        infos.publish(info)
        images.publish(Image(header=header, width=640, height=480, encoding="yuv422_yuy2", step=1280, data=data))

    def accepted():
        latest = robot.faces and robot.faces[-1]
        return latest and latest.header.stamp.sec > first_s and latest.faces and until(latest.faces[0])

    robot.until(accepted, publish)
    for publisher in (images, infos):
        robot.node.destroy_publisher(publisher)


def has_focal_length(fx_px):
    return lambda face: face.intrinsics.fx_px == pytest.approx(fx_px)


def test_the_reliability_follows_a_driver_that_starts_later_and_is_replaced(robot, portrait):
    topic = f"{robot.namespace}/image_raw"
    restart(robot, image_topic=topic)
    for qos in (QoSProfile(depth=100), qos_profile_sensor_data, QoSProfile(depth=1)):
        wanted = [qos.reliability]
        track(robot, portrait, topic, qos, CameraInfo(), lambda _, wanted=wanted: reliabilities(robot, topic) == wanted)


@pytest.mark.parametrize(
    ("driver", "topic", "info", "fx_px", "logged"),
    [
        ("usb_cam", "/camera1/image_raw", USB_CAM_SAMPLE, GUESSED_FX_PX, "It is the sample that usb_cam"),
        ("v4l2_camera", "/image_raw", CameraInfo(), GUESSED_FX_PX, "fov_deg, 60°, since /camera_info has given none"),
        ("realsense2_camera", "/camera/camera/color/image_raw", CALIBRATED, 615, "color/camera_info, for raw images"),
    ],
    ids=["usb_cam", "v4l2_camera", "RealSense"],
)
def test_the_documented_topic_gives_faces_and_the_intrinsics_are_logged(
    robot, portrait, driver, topic, info, fx_px, logged
):
    docs = (Path(__file__).parents[2] / "docs/robots.md").read_text()
    restart(robot, image_topic=re.search(rf"`ros2 \w+ {driver} .*image_topic:=([\w/]+)", docs)[1])
    track(robot, portrait, topic, 10, info, lambda face: logged in robot.process.log and has_focal_length(fx_px)(face))


@pytest.mark.parametrize(
    ("use", "info", "fx_px"),
    [("raw", USB_CAM_SAMPLE, 438.783367), ("rectified", CALIBRATED, 600), ("ignore", CALIBRATED, GUESSED_FX_PX)],
    ids=["raw", "rectified", "ignore"],
)
def test_the_user_says_how_camera_info_is_used(robot, portrait, use, info, fx_px):
    restart(robot, image_topic=f"{use}/image_raw", camera_info=use)
    track(robot, portrait, f"{use}/image_raw", 10, info, has_focal_length(fx_px))
    assert robot.node.count_subscribers(f"{use}/camera_info") == (use != "ignore")


def test_qos_overrides_come_before_our_choice(app):
    images, faces = f"{app.namespace}/usb", f"{app.namespace}/faces"
    app.node.create_publisher(Image, images, 1)
    overrides = [f"{images}.subscription.reliability:=best_effort", f"{faces}.publisher.reliability:=best_effort"]
    flags = [word for each in overrides for word in ("-p", f"qos_overrides.{each}")]
    process = app.run("landmarks", *flags, image_topic="usb", reliable_images=True)
    app.until(lambda: reliabilities(app, images) and app.node.count_publishers(faces))
    assert reliabilities(app, images) == [BEST_EFFORT]
    assert app.node.get_publishers_info_by_topic(faces)[0].qos_profile.reliability == BEST_EFFORT
    assert "Unknown parameter" not in process.log


def test_a_bad_qos_override_is_refused_with_the_choices(app):
    process = app.run("smoother", "-p", f"qos_overrides.{app.namespace}/gaze.publisher.reliability:=sure")
    assert process.wait() == EXIT_BAD_SETTINGS
    assert re.search("reliability must be one of .*best_effort", process.log)
