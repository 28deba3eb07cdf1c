"""A camera on a head that pans, with the real tf2_ros."""

import itertools

import numpy as np
import pytest
from clips import degrees_between
from geometry_msgs.msg import Point, Pose
from looks import looks
from rclpy.time import Time
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from emc_gaze.arrays import unit
from emc_gaze.gaze import Gaze, Reason
from emc_gaze.geometry.transform import Transform
from emc_gaze.messages.decode import gaze_from_msg, xyz_from_msg
from emc_gaze_msgs import msg, srv
from emc_gaze_ros.links import LATCHED
from emc_gaze_ros.messages.common import xyz_to_msg
from emc_gaze_ros.messages.gaze import gazes_to_msg
from emc_gaze_ros.messages.images import image_to_msg
from emc_gaze_ros.messages.transforms import transform_to_msg

pytestmark = pytest.mark.tf2

EYES_M, CUP_M = np.array([0, 0, 1.0]), np.array([0.3, 0.2, 0.1])


def header(frame, frame_id):
    return Header(stamp=Time(nanoseconds=10**10 + frame * 10**9 // 30).to_msg(), frame_id=frame_id)


def world_from_eye(frame):
    return Transform(Rotation.from_euler("y", 20 * np.sin(frame / 10), degrees=True).as_matrix(), np.zeros(3))


def test_a_panning_camera_does_not_smear_a_steady_look_at_a_target_in_the_world(app):
    tf, raw = app.node.create_publisher(TFMessage, "/tf", 100), app.node.create_publisher(msg.Gazes, "gazes_raw", 2)
    frames, attention = app.record(msg.Gazes, "gazes"), app.record(msg.Attentions, "attention")
    fixations = app.record(msg.Fixation, "fixations")
    process = app.run("smoother", fixed_frame="world", smoothing="ema", ema_time_s=0.3)
    cup = msg.AttentionTarget(name="cup", frame_id="world", pose=Pose(position=Point(x=0.3, y=0.2, z=0.1)))
    app.until(lambda: app.call(srv.SetTargets, "attention/set_targets", targets=[cup]).status.code == msg.Status.OK)
    toward = unit(CUP_M - EYES_M)
    state = {"face_id": 1, "stamp_s": 0, "reason": Reason.OK, "calibrated": False, "point": None, "radius_rad": 0.05}
    in_world = Gaze(origin=EYES_M, direction=toward, head_direction=toward, **state)

    def send(frame):
        raw.publish(gazes_to_msg([world_from_eye(frame).inverse.gaze(in_world)], header(frame, "eye")))

    def pan(numbers):
        for frame in numbers:
            send(frame)
            app.until(lambda frame=frame: attention[-1].header == frames[-1].header == header(frame, "eye"))
            yield degrees_between(world_from_eye(frame).gaze(gaze_from_msg(frames[-1].gazes[0])).direction, toward)

    def broadcast():
        poses = [transform_to_msg(world_from_eye(frame), header(frame, "world"), "eye") for frame in range(100)]
        tf.publish(TFMessage(transforms=poses))
        send(0)

    app.until(lambda: "TF cannot place 'world' in 'eye'" in process.log and frames, lambda: send(0))
    app.until(lambda: fixations and fixations[-1].header.frame_id == "world" and attention, broadcast)
    assert max(pan(range(1, 100))) < 0.01
    assert attention[-1].attentions[0].target == "cup"
    assert attention[-1].attentions[0].dwell_s > 1.5
    assert not fixations[-1].ended
    assert xyz_from_msg(fixations[-1].direction) == pytest.approx(toward)
    # A second after TF has stopped, smoothing is in the optical frame, and lags.
    assert max(list(pan(range(100, 200)))[50:]) > 5
    assert attention[-1].attentions[0].target != "cup"
    assert process.interrupt() == 0


def test_a_screen_in_tf_is_found_from_a_camera_on_its_side(app):
    """The camera is turned so that the picture needs a quarter turn clockwise: the room's right is its up."""
    room_from_eye = Transform(np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]]), np.zeros(3))
    room_from_screen = Transform.of_screen(looks().screen)
    poses = {"eye": room_from_eye, "screen": room_from_screen}
    transforms = [transform_to_msg(pose, header(0, "room"), name) for name, pose in poses.items()]
    app.node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=transforms))
    gazes, images = app.record(msg.Gaze, "gaze"), app.node.create_publisher(Image, "usb", 1)
    # Without TF, this centre would put the point far off the screen.
    app.run("tracker", image_topic="usb", rotation_deg=90, screen_frame="screen", screen_center_m=[1.0, 1.0, 0.0])
    rgb, numbers = np.rot90(looks().images[looks().at((0.8, 0.5))]), itertools.count()
    app.until(
        lambda: sum(gaze.has_point for gaze in gazes) > 5,
        lambda: images.publish(image_to_msg(rgb, header(next(numbers), "eye"))),
    )
    gaze = gaze_from_msg(gazes[-1])
    assert gazes[-1].header.frame_id == "eye_upright"
    assert gaze.point == pytest.approx(looks().screen.plane.intersect(gaze.origin, gaze.direction), abs=0.01)
    assert gaze.point == pytest.approx((0.8, 0.5), abs=0.3)


def test_a_point_and_a_target_in_base_link_need_no_arithmetic(app):
    """The camera is a metre up and faces forward. The robot holds its hand where the person looks."""
    base_from_eye = Transform(np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]]), np.array([0.1, 0, 1]))
    hand_m = looks().screen.plane.position_m(looks().points[row := looks().at((0.8, 0.5))])
    in_base = xyz_to_msg(Point, base_from_eye.points(hand_m))
    poses = {"eye": base_from_eye, "hand": Transform(np.eye(3), base_from_eye.points(hand_m))}
    transforms = [transform_to_msg(pose, header(0, "base_link"), name) for name, pose in poses.items()]
    app.node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=transforms))
    attention, images = app.record(msg.Attentions, "attention"), app.node.create_publisher(Image, "usb", 1)
    app.run("tracker", image_topic="usb", fixed_frame="base_link", collect_timeout_s=60)

    def show():
        now = Header(stamp=app.node.get_clock().now().to_msg(), frame_id="eye")
        images.publish(image_to_msg(looks().images[row], now))

    def collect(**fields):
        reply = app.ask("collect", **fields)
        app.until(reply.done, show)
        return reply.result().status

    app.until(lambda: attention, show)
    app.calibration("start")
    assert collect(target=msg.Target(use_position=True, position=in_base), frame_id="base_link").code == msg.Status.OK
    assert collect(frame_id="hand").code == msg.Status.OK
    assert "wrong frame" in collect(target=msg.Target(use_position=True, position=in_base)).message
    fitted = [xyz_from_msg(each.target.position) for each in app.calibration("fit").report.targets]
    assert np.array(fitted) == pytest.approx(np.array([hand_m, hand_m]))

    hand = msg.AttentionTarget(name="hand", frame_id="base_link", pose=Pose(position=in_base))
    assert app.call(srv.SetTargets, "attention/set_targets", targets=[hand]).status.code == msg.Status.OK
    app.until(lambda: [each.target for each in attention[-1].attentions] == ["hand"], show)
    assert app.set("calibration", collect_timeout_s=2).successful
    assert "TF cannot place 'foot' in 'eye'" in collect(frame_id="foot").message
