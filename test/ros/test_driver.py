"""The tracker on another driver's images."""

import base64
import http.client
import itertools
import json
import math
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import cv2
import numpy as np
import pytest
from builtin_interfaces.msg import Time
from clips import degrees_between, demo_images
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from emc_gaze_msgs.msg import Faces, Gaze, Gazes
from emc_gaze_ros.messages.common import sequence, xyz_from_msg
from emc_gaze_ros.messages.images import image_to_msg

SECONDS, MARKS = itertools.count(1), itertools.count()


def next_header(gap_s=1):
    *_, sec = itertools.islice(SECONDS, gap_s)
    return Header(stamp=Time(sec=sec, nanosec=123_456_789), frame_id="driver_optical")


@pytest.fixture(scope="module")
def driver(open_app):
    with open_app() as app:
        app.faces = app.record(Faces, "faces")
        app.images = app.node.create_publisher(Image, "usb/image_raw", qos_profile_sensor_data)
        app.infos = app.node.create_publisher(CameraInfo, "usb/camera_info", 1)
        app.raw, app.smoothed = app.record(Gazes, "gazes_raw"), app.record(Gazes, "gazes")
        app.process = app.run("tracker", image_topic="usb/image_raw", keep_eye_pixels=False, web=True, web_port=0)
        # Simulated time that never starts must not silence the warning.
        app.unheard = app.run("landmarks", "-r", "__node:=unheard", image_topic="/nowhere", use_sim_time=True)
        yield app


def answer(driver, image):
    """The face, the raw gaze and the smoothed one of the first frame that gets through: best effort may lose some."""
    image.header.frame_id = mark = f"driver_{next(MARKS)}_optical"

    def firsts():
        topics = (driver.faces, driver.raw, driver.smoothed)
        return [next((sent for sent in topic if sent.header.frame_id.startswith(mark)), None) for topic in topics]

    driver.until(lambda: all(firsts()), lambda: driver.images.publish(image))
    faces, raw, smoothed = firsts()
    return faces.faces[0], raw.gazes[0], smoothed.gazes[0]


def face_in(driver, rgb):
    return answer(driver, image_to_msg(rgb, next_header()))[0]


def gaze_in(driver, image):
    """After a gap in the stamps, so that no earlier frame counts."""
    image.header = next_header(gap_s=5)
    return answer(driver, image)[1]


def degrees_apart(first, second):
    return degrees_between(*(xyz_from_msg(gaze.direction) for gaze in (first, second)))


@pytest.fixture(scope="module")
def small(portrait):
    return cv2.resize(portrait, (320, 240), interpolation=cv2.INTER_AREA)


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


def test_camera_info_that_makes_no_sense_is_reported_and_passed_over(driver, small):
    before = face_in(driver, small).intrinsics
    info = CameraInfo(width=320, height=240, k=np.full(9, math.nan))
    driver.until(lambda: "CameraInfo is passed over" in driver.process.log, lambda: driver.infos.publish(info))
    assert face_in(driver, small).intrinsics == before


def test_a_bad_image_is_reported_and_tracking_goes_on(driver, small):
    cut_short = Image(width=640, height=480, encoding="rgb8", step=1920, data=b"\0" * 100)
    driver.until(lambda: "cut short" in driver.process.log, lambda: driver.images.publish(cut_short))
    for width_px, height_px, encoding, step in [
        (0, 0, "", 0),
        (2, 2, "rgb8", 6),
        (64, 64, "32FC1", 256),
        (64, 64, "rgb8", 0),
        (65, 65, "nv21", 65),
        (2**32 - 1, 2**32 - 1, "mono8", 2**32 - 1),
    ]:
        driver.images.publish(Image(width=width_px, height=height_px, encoding=encoding, step=step, data=bytes(16384)))
        face_in(driver, small)
    assert "Traceback" not in driver.process.log


def test_the_encoding_and_the_size_may_change_in_mid_stream(driver, portrait, small):
    expected = gaze_in(driver, image_to_msg(portrait, Header()))
    padded = np.pad(cv2.cvtColor(portrait, cv2.COLOR_RGB2YUV_YUY2).reshape(480, -1), [(0, 0), (0, 24)])
    yuyv = Image(width=640, height=480, encoding="yuv422_yuy2", step=1304, data=sequence(padded, "B"))
    assert degrees_apart(gaze_in(driver, yuyv), expected) < 1
    assert face_in(driver, small).intrinsics.width_px == 320
    assert face_in(driver, portrait).intrinsics.width_px == 640


@pytest.mark.parametrize(
    ("stamps_s", "afresh"),
    [((0, 0), False), ((900, 900), False), ((900, 900.03), False), ((900, 899), True), ((900, 905), True)],
    ids=["zero", "equal", "usual", "backward", "gap"],
)
def test_tracking_goes_on_whatever_the_stamps_and_a_break_resets_the_filter(driver, stamps_s, afresh):
    gaze_in(driver, image_to_msg(demo_images()[20], Header()))
    for rgb, stamp_s in zip((demo_images()[20], demo_images()[68]), stamps_s, strict=True):  # left, then right
        stamp = Time(sec=int(stamp_s), nanosec=round(stamp_s % 1 * 1e9))
        _, raw, smoothed = answer(driver, image_to_msg(rgb, Header(stamp=stamp)))
        assert (smoothed.valid, smoothed.header.stamp) == (True, stamp)
    assert (smoothed.direction == raw.direction) == afresh


def test_a_reader_who_comes_after_the_last_frame_gets_no_old_gaze(driver, small):
    face_in(driver, small)
    driver.transition("landmarks", "deactivate")  # and with its reply, every frame that was on its way has passed
    late = []
    subscription = driver.node.create_subscription(Gaze, "gaze", late.append, 100)
    driver.transition("landmarks", "activate")
    image = image_to_msg(small, next_header())
    driver.until(lambda: late, lambda: driver.images.publish(image))
    driver.node.destroy_subscription(subscription)
    assert late[0].header == image.header


def mount(driver, **settings):
    for node in ("landmarks", "web"):
        assert all(driver.transition(node, label) for label in ("deactivate", "cleanup"))
        assert driver.set(node, **settings).successful
        assert all(driver.transition(node, label) for label in ("configure", "activate"))


def preview(driver):
    port = int(re.findall(r"http://127\.0\.0\.1:(\d+)", driver.process.log)[-1])
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=90)) as page:
        page.request("GET", "/api/events")
        with page.getresponse() as lines:
            next(line for line in lines if line == b"event: preview\n")
            jpeg = base64.b64decode(json.loads(next(lines).removeprefix(b"data: ")))
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)[..., ::-1]


def test_a_mirrored_sideways_camera_gives_the_upright_gaze_and_preview(driver, portrait):
    expected = gaze_in(driver, image_to_msg(portrait, Header()))
    sideways = image_to_msg(np.rot90(portrait)[:, ::-1], Header())
    mount(driver, mirrored=True, rotation_deg=90)
    gaze = gaze_in(driver, sideways)
    with ThreadPoolExecutor(1) as pool:
        shown = pool.submit(preview, driver)
        driver.until(shown.done, lambda: driver.images.publish(sideways))
    mount(driver, mirrored=False, rotation_deg=0)
    assert degrees_apart(gaze, expected) < 0.01
    assert gaze.header.frame_id.endswith("_optical_upright")
    assert np.abs(shown.result() - portrait.astype(float)).mean() < 5


def test_a_silent_topic_is_named_again_and_again(driver):
    driver.until(lambda: driver.unheard.log.count("No usable image on /nowhere") >= 2)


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
