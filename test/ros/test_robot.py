"""Two trackers side by side: the tutorial's, and one that is shown a rendered person frame by frame."""

import itertools
import json
import re
import shlex
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest
from ament_index_python import get_package_prefix
from clips import degrees_between
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import Point, Pose, PoseStamped, Vector3
from hri_msgs import msg as hri
from looks import DATA, looks
from rclpy.time import Time
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header, String
from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

from emc_gaze.camera.images import decode_compressed, decode_raw
from emc_gaze_msgs import msg, srv
from emc_gaze_ros.graph import PACKAGE
from emc_gaze_ros.links import LATCHED
from emc_gaze_ros.messages.common import stamp_s, xyz_from_msg
from emc_gaze_ros.messages.images import image_to_msg
from emc_gaze_ros.messages.transforms import transform_from_msg

ROOT = Path(__file__).resolve().parents[2]
TRUTH = json.loads((DATA / "looks.json").read_text())["frames"]
CONTACT, LEFT, RIGHT = (looks().at(point) for point in [(0.5, 0), (0, 0.8), (1, 0.8)])
FRAMES = itertools.count(1)


def position_m(row):
    return looks().screen.plane.position_m(looks().points[row]).tolist()


@pytest.fixture(scope="module")
def tutorial(open_app):
    page = (ROOT / "docs/eye-contact.md").read_text()
    programs = f"{get_package_prefix(PACKAGE)}/lib/{PACKAGE}/"
    with open_app("/emc_gaze") as app, pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT)
        app.said = app.record(String, "/say")
        for command in re.findall(r"```bash\n(.*)\n```", page):
            app.start(*shlex.split(command.replace("ros2 run emc_gaze ", programs).replace("python", sys.executable)))
        yield app


@pytest.fixture(scope="module")
def robot(open_app, tutorial):
    with open_app() as app:
        targets_file = app.folder / "my targets.yaml"
        targets_file.write_text(f"targets:\n- {{name: cup, position_m: {position_m(LEFT)}, radius_m: 0.02}}\n")
        app.frames, app.attention = app.record(msg.Gazes, "gazes"), app.record(msg.Attentions, "attention")
        app.events = app.record(msg.AttentionEvent, "attention/events")
        app.images = app.node.create_publisher(Image, "usb/image_raw", 1)
        options = {"hri": True, "debug": True, "reliable_images": True}
        app.process = app.run("tracker", image_topic="usb/image_raw", targets_file=targets_file, **options)
        app.until(lambda: app.attention, lambda: app.images.publish(image_to_msg(looks().images[LEFT], Header())))
        yield app


def show(app, row, count=1):
    """Frames 0.1 s apart, each through the whole graph. None is an empty room."""
    rgb = np.zeros((480, 640, 3), np.uint8) if row is None else looks().images[row]
    for _ in range(count):
        header = Header(stamp=Time(nanoseconds=next(FRAMES) * 10**8).to_msg(), frame_id="eye")
        app.images.publish(image_to_msg(rgb, header))
        app.until(lambda header=header: app.frames and app.frames[-1].header == app.attention[-1].header == header)
    return app.attention[-1].attentions


def shown_until(app, row, message_type, topic):
    """The message that a frame of this row gives on a topic."""
    messages = []
    subscription = app.node.create_subscription(message_type, topic, messages.append, 10)
    show(app, row, 8)
    messages.clear()
    app.until(lambda: messages, lambda: show(app, row))
    app.node.destroy_subscription(subscription)
    return messages[-1]


def spans(events):
    return [(event.target, event.ended) for event in events]


def test_attention_moves_between_a_files_target_and_the_camera_with_dwell_and_events(robot):
    robot.until(lambda: robot.events, lambda: show(robot, LEFT))
    [attention] = show(robot, LEFT, 12)
    assert (attention.target, attention.candidates[0], attention.head_only) == ("cup", "cup", False)
    assert attention.probability > 0.5
    assert show(robot, LEFT, 3)[0].dwell_s == pytest.approx(attention.dwell_s + 0.3)
    robot.events.clear()
    assert show(robot, CONTACT, 10)[0].target == "camera"
    show(robot, None, 10)
    robot.until(lambda: len(robot.events) >= 3)
    assert spans(robot.events) == [("cup", True), ("camera", False), ("camera", True)]
    assert robot.events[-1].duration_s == pytest.approx(0.9, abs=0.11)


def test_a_blink_parts_two_fixations_but_not_the_attention(robot):
    blinks, fixations = robot.record(msg.Blink, "blinks"), robot.record(msg.Fixation, "fixations")
    robot.until(lambda: fixations and blinks, lambda: (show(robot, looks().closed), show(robot, CONTACT, 8)))
    show(robot, CONTACT, 3)
    for events in (blinks, fixations, robot.events):
        events.clear()
    show(robot, looks().closed, 3)
    show(robot, CONTACT, 8)
    robot.until(lambda: len(blinks) >= 2 and len(fixations) >= 2)
    assert [blink.ended for blink in blinks] == [False, True]
    assert 0.29 < blinks[1].duration_s < 0.55
    assert [fixation.ended for fixation in fixations[:2]] == [True, False]
    assert degrees_between(xyz_from_msg(fixations[1].direction), TRUTH[CONTACT]["direction"]) < 6
    assert not robot.events


def test_services_change_the_targets_of_one_tracker_and_a_bad_request_changes_nothing(robot, tutorial):
    def ask(service, **fields):
        name = "attention/set_targets" if service is srv.SetTargets else "attention/remove_targets"
        return robot.call(service, name, **fields).status

    def listed(app):
        lists = []
        subscription = app.node.create_subscription(msg.AttentionTargets, "attention/targets", lists.append, LATCHED)
        app.until(lambda: lists)
        app.node.destroy_subscription(subscription)
        return [target.name for target in lists[-1].targets]

    x, y, z = position_m(RIGHT)
    book = msg.AttentionTarget(name="book", frame_id="eye", width_m=0.08, height_m=0.05)
    book.pose = Pose(position=Point(x=x, y=y, z=z))
    lost = msg.AttentionTarget(name="lost", frame_id="nowhere")
    assert ask(srv.SetTargets, targets=[book, lost]).code == msg.Status.OK
    assert show(robot, RIGHT, 8)[0].target == "book"
    robot.until(lambda: "'nowhere'" in robot.process.log, lambda: show(robot, RIGHT))
    assert "2 targets are named" in ask(srv.SetTargets, targets=[book, book], replace_all=True).message
    assert ask(srv.RemoveTargets, names=["book", "pen"]).code == msg.Status.UNKNOWN_TARGET
    assert "Cannot read" in robot.set("smoother", targets_file="/no/such.yaml").reason
    assert (listed(robot), listed(tutorial)) == (["cup", "book", "lost"], [])
    assert ask(srv.RemoveTargets, names=["book", "lost"]).code == msg.Status.OK
    assert show(robot, RIGHT, 5)[0].target == ""


def test_screen_areas_follow_the_trial_and_a_given_screen_is_a_target(robot):
    screen, path = looks().screen, robot.folder / "areas.yaml"
    path.write_text("targets:\n- {name: right, screen_rect_px: [500, 0, 1000, 500], trials: [one]}")
    trial = robot.node.create_publisher(String, "trial", 1)
    before = {"targets_file": str(robot.folder / "my targets.yaml"), "screen_width_m": 0.0, "screen_height_m": 0.0}
    before |= {"screen_width_px": 1920, "screen_height_px": 1080}
    size = {"screen_width_m": screen.size_m[0], "screen_height_m": screen.size_m[1]}
    try:
        assert robot.set("smoother", targets_file=str(path)).successful
        assert robot.set("smoother", screen_width_px=1000, screen_height_px=500, **size).successful
        robot.until(lambda: show(robot, RIGHT)[0].target == "right", lambda: trial.publish(String(data="one")))
        located = shown_until(robot, RIGHT, msg.AttentionTargets, "attention/located").targets
        assert [(each.name, each.screen_polygon[2].x, each.screen_polygon[2].y) for each in located] == [
            ("right", 1, 1),
            ("screen", 1, 1),
        ]
        markers = shown_until(robot, RIGHT, MarkerArray, "debug/markers").markers
        area, _ = [marker for marker in markers if marker.type == marker.LINE_STRIP]
        assert xyz_from_msg(area.points[0]) == pytest.approx(screen.plane.position_m((0.5, 0)), abs=0.01)
        trial.publish(String(data=""))
        # The next image can push the marker out of a stock sender's shared memory. It then comes up to 3 s late.
        robot.until(lambda: show(robot, looks().at((0.5, 0.8)))[0].target == "screen")
        located = shown_until(robot, RIGHT, msg.AttentionTargets, "attention/located").targets
        assert [each.name for each in located] == ["screen"]
    finally:
        assert robot.set("smoother", **before).successful


def test_the_ray_is_a_pose_too(robot):
    stamped = shown_until(robot, LEFT, PoseStamped, "gaze/pose")
    [gaze] = [frame.gazes[0] for frame in robot.frames if frame.header == stamped.header]
    turn = stamped.pose.orientation
    assert stamped.pose.position == gaze.origin
    along = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).apply([1, 0, 0])
    assert along == pytest.approx(xyz_from_msg(gaze.direction))


def test_two_people_who_look_at_the_camera_have_joint_attention_until_the_frames_stop(app):
    raw = app.node.create_publisher(msg.Gazes, "gazes_raw", 1)
    joint = app.record(msg.JointAttention, "attention/joint")
    people = [
        msg.Gaze(face_id=face_id, origin=Point(x=x, z=0.8), direction=Vector3(x=-x, z=-0.8), radius_rad=0.1)
        for face_id, x in ((7, 0.6), (3, -0.6))
    ]
    app.run("smoother")
    app.until(lambda: joint, lambda: raw.publish(msg.Gazes(gazes=people)))
    attention = app.record(msg.Attentions, "attention")
    app.until(lambda: attention, lambda: raw.publish(msg.Gazes(gazes=people)))
    assert [list(each.shared_with) for each in attention[-1].attentions] == [[3], [7]]
    app.until(lambda: joint[-1].ended)
    assert [(each.target, list(each.face_ids), each.ended) for each in joint] == [
        ("camera", [3, 7], False),
        ("camera", [3, 7], True),
    ]


@pytest.mark.parametrize("row", [CONTACT, LEFT, looks().moving[0]], ids=["facing", "eyes aside", "head aside"])
def test_the_face_and_gaze_frames_follow_rep_155(robot, row):
    face, gaze = shown_until(robot, row, TFMessage, "/tf").transforms
    name, truth = f"f{robot.frames[-1].gazes[0].face_id}", TRUTH[row]
    frames = [(each.header.frame_id, each.child_frame_id) for each in (face, gaze)]
    assert frames == [("eye", f"face_{name}"), (f"face_{name}", f"gaze_{name}")]
    eye_from_face = transform_from_msg(face)
    eye_from_gaze = eye_from_face @ transform_from_msg(gaze)
    assert np.array_equal(eye_from_gaze.translation_m, eye_from_face.translation_m)
    assert degrees_between(eye_from_face.translation_m, truth["origin_m"]) < 2
    assert eye_from_face.translation_m[2] == pytest.approx(truth["origin_m"][2], rel=0.12)
    yaw, pitch, _ = np.radians(truth["head_deg"])
    forward, _, scalp = eye_from_face.rotation.T
    assert degrees_between(forward, (np.sin(yaw), -np.sin(pitch), -np.cos(yaw))) < 7
    assert degrees_between(scalp, (0, -1, 0)) < 12
    right, down, along = eye_from_gaze.rotation.T
    [published] = [frame.gazes[0] for frame in robot.frames if frame.header == face.header]
    assert along == pytest.approx(xyz_from_msg(published.direction))
    assert degrees_between(along, truth["direction"]) < 10  # uncalibrated
    assert right[0] < -0.9  # The person's right is the image's left.
    assert down[1] > 0.9


def test_a_face_has_its_rep_155_topics_until_it_has_gone(robot):
    [name] = shown_until(robot, CONTACT, hri.IdsList, "/humans/faces/tracked").ids
    prefix = f"/humans/faces/{name}"
    roi = shown_until(robot, CONTACT, hri.NormalizedRegionOfInterest2D, f"{prefix}/roi")
    marks = shown_until(robot, CONTACT, hri.FacialLandmarks, f"{prefix}/landmarks")
    crop = shown_until(robot, CONTACT, Image, f"{prefix}/cropped")
    assert (marks.width, marks.height, crop.width, crop.height, crop.encoding) == (640, 480, 128, 128, "rgb8")
    sides_and_chin = (marks.landmarks[0].x, marks.landmarks[16].x, marks.landmarks[8].y)
    assert (roi.xmin, roi.xmax, roi.ymax) == pytest.approx(sides_and_chin, abs=0.01)
    cut = looks().images[CONTACT][round(480 * roi.ymin) : round(480 * roi.ymax)]
    pixels = np.reshape(crop.data, (128, 128, 3))
    assert abs(pixels[:, 64].mean(axis=0) - cut[:, round(320 * (roi.xmin + roi.xmax))].mean(axis=0)).max() < 5
    assert not pixels[:, 0].any()
    tracked = robot.record(hri.IdsList, "/humans/faces/tracked")
    robot.until(lambda: tracked, lambda: show(robot, CONTACT))
    robot.events.clear()
    # The camera stops.
    robot.until(lambda: not tracked[-1].ids and robot.events and not robot.node.count_publishers(f"{prefix}/roi"))
    assert spans(robot.events) == [("camera", True)]


def test_the_debug_node_draws_and_lets_go_of_the_images_afterwards(robot):
    image = shown_until(robot, LEFT, Image, "debug/image")
    jpeg = shown_until(robot, LEFT, CompressedImage, "debug/image/compressed")
    drawn = decode_raw(image.data, encoding="rgb8", width_px=640, height_px=480, step_bytes=image.step)
    assert 0.005 < (drawn != looks().images[LEFT]).any(axis=2).mean() < 0.1
    assert cv2.absdiff(decode_compressed(jpeg.data), drawn).mean() < 3
    markers = shown_until(robot, LEFT, MarkerArray, "debug/markers").markers
    [ray] = [np.subtract(*map(xyz_from_msg, marker.points[::-1])) for marker in markers if marker.ns == "rays"]
    assert degrees_between(ray, TRUTH[LEFT]["direction"]) < 7
    assert degrees_between(ray, xyz_from_msg(robot.frames[-1].gazes[0].direction)) < 1
    assert {"cup", "camera"} < {marker.text for marker in markers}
    robot.until(lambda: robot.node.count_subscribers("usb/image_raw") == 1)


def test_two_trackers_do_not_interfere_and_diagnostics_tell_them_apart(robot, tutorial):
    reports, others = robot.record(DiagnosticArray, "/diagnostics"), robot.record(msg.Gaze, "/emc_gaze/gaze")

    def status(namespace, node):
        name = f"{namespace.strip('/')}: {node}"
        found = [status for report in reports for status in report.status if status.name == name]
        return found[-1] if found else DiagnosticStatus()

    show(robot, CONTACT, 3)
    one_look = re.findall(r"```python\n(.*?)```", (ROOT / "docs/eye-contact.md").read_text(), re.DOTALL)[-1]
    with ThreadPoolExecutor(1) as pool:
        called = pool.submit(exec, one_look.replace("GazeClient()", f"GazeClient({robot.namespace!r})"), {})
        robot.until(called.done, lambda: show(robot, CONTACT))
        called.result()
    assert tutorial.calibration("fit").status.code == msg.Status.NOT_STARTED
    assert robot.transition("estimator", "deactivate")
    others.clear()
    robot.until(lambda: status(robot.namespace, "smoother").message == "No frames." and len(others) > 10)
    assert status(robot.namespace, "estimator").message == "Not active."
    robot.until(lambda: status("/emc_gaze", "smoother").values)
    figures = {pair.key: float(pair.value) for pair in status("/emc_gaze", "smoother").values}
    assert 0 < figures["rate_hz"] < 40
    assert 0 < figures["latency_ms"] <= figures["worst_latency_ms"]
    assert {(gaze.header.frame_id, gaze.calibrated) for gaze in others} == {("camera_optical_frame", False)}

    assert robot.transition("estimator", "activate")
    show(robot, CONTACT, 3)
    [gaze] = robot.frames[-1].gazes
    assert gaze.valid
    assert gaze.calibrated
    assert degrees_between(xyz_from_msg(gaze.direction), np.negative(xyz_from_msg(gaze.origin))) < 1.5
    assert {frame.header.frame_id for frame in robot.frames if stamp_s(frame.header)} == {"eye"}


def test_the_tutorial_runs_as_written(tutorial):
    tracker, greeter = tutorial.processes
    tutorial.until(lambda: re.search(r"Hello!.*Goodbye\. That was \d", " ".join(said.data for said in tutorial.said)))
    assert re.search(r"To face \d+: Hello!", greeter.log)
    assert (greeter.interrupt(), tracker.interrupt()) == (0, 0)


def test_gazing_names_the_persons_whose_faces_are_known(app):
    humans = f"{app.namespace}/people"
    gazing = app.record(hri.Gaze, f"{humans}/interactions/gazing")
    persons = app.node.create_publisher(hri.IdsList, f"{humans}/persons/tracked", 1)
    attention = app.node.create_publisher(msg.Attentions, "attention", 1)
    for person, face in (("one", "f1"), ("two", "f2"), ("three", "f3")):
        app.node.create_publisher(String, f"{humans}/persons/{person}/face_id", LATCHED).publish(String(data=face))
    targets = {1: "face_2", 2: "camera", 3: "face_4", 4: "camera"}
    frame = msg.Attentions(attentions=[msg.Attention(face_id=key, target=name) for key, name in targets.items()])

    def publish():
        persons.publish(hri.IdsList(ids=["one", "two", "three", "4th"]))
        attention.publish(frame)

    process = app.run("hri", humans_namespace=humans)
    app.until(lambda: sum(gaze.sender == "one" for gaze in gazing) > 10, publish)
    assert {(gaze.sender, gaze.receiver) for gaze in gazing} == {("one", "two"), ("two", "")}
    assert "'4th' cannot be part of a topic's name" in process.log
