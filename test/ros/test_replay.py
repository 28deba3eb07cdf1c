"""Bags through the graph, and bags of the graph."""

import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pkgutil import resolve_name

import numpy as np
import pytest
from clips import degrees_between
from footage import altered, evaluated, messages_of, table, write_as, write_messages
from rclpy.duration import Duration
from rclpy.serialization import deserialize_message
from rosbags.interfaces import QosDurability
from rosbags.rosbag2 import Reader
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String
from visitor import SETTINGS, Visitor

from emc_gaze.bags import types
from emc_gaze.bags.reader import Bag
from emc_gaze.messages.decode import gazes_from_msg
from emc_gaze_msgs.msg import CalibrationEvent, CalibrationMemory, Faces, Gazes
from emc_gaze_ros.client import GazeClient
from emc_gaze_ros.graph import EXIT_BAD_SETTINGS
from emc_gaze_ros.links import LATCHED
from emc_gaze_ros.playing import played_image_topic


def worst_difference_deg(frames, bag, folder, first=0, **settings):
    """Between the graph's gazes and those of `emc-gaze evaluate`, which must be of the same frames."""
    evaluated(bag, folder, **settings)
    rows = table(folder / "gaze.csv")[first:]
    gazes = [gaze for frame in frames for gaze in gazes_from_msg(frame)][first:]
    assert [(round(gaze.stamp_s, 6), str(gaze.valid), str(gaze.calibrated)) for gaze in gazes] == [
        (float(row["stamp_s"]), row["valid"], row["calibrated"]) for row in rows
    ]
    directions = np.array([[float(row[f"direction_{axis}"]) for axis in "xyz"] for row in rows])
    worst_deg = degrees_between([gaze.direction for gaze in gazes], directions).max()
    print(f"Largest difference in {len(rows)} frames: {worst_deg:.4f}°")
    return worst_deg


def test_the_graph_fed_by_the_player_agrees_with_evaluate(app, image_bag):
    frames, trials, times = app.record(Gazes, "gazes"), app.record(String, "trial"), app.record(Clock, "/clock")
    with closing(Bag(image_bag)) as bag:
        app.run("tracker", image_topic=played_image_topic(bag), reliable_images=True, use_sim_time=True)
    app.until(lambda: app.node.count_publishers("gazes"))
    player = app.run("player", bag=image_bag, bag_rate=0)
    app.until(lambda: sum(bool(frame.gazes) for frame in frames) == 120 and len(trials) == 5)
    assert player.wait() == 0
    assert worst_difference_deg(frames, image_bag, app.folder) < 0.2
    assert times[-1].clock.sec == pytest.approx(frames[-1].header.stamp.sec, abs=1)


def test_a_player_that_only_repeats_the_messages_as_ros2_bag_play_does_serves_too(app, faces_bag):
    """It knows nothing of the graph: a calibration comes after its frame, with the durability that the bag states."""
    frames, publishers = app.record(Gazes, "gazes"), {}
    for name in ("estimator", "calibration", "smoother"):
        app.run(name, use_sim_time=True, smoothing="none")
    with Reader(faces_bag) as reader:
        for each in reader.connections:
            latched = [qos.durability for qos in each.ext.offered_qos_profiles] == [QosDurability.TRANSIENT_LOCAL]
            kind, topic = resolve_name(each.msgtype.replace("/msg/", ".msg:")), each.topic.removeprefix("/emc_gaze/")
            publishers[each.msgtype] = app.node.create_publisher(kind, topic, LATCHED if latched else 10)
    app.until(lambda: frames, lambda: publishers[types.FACES].publish(Faces()))
    app.until(lambda: app.node.count_subscribers("calibration/memory"))
    for _, kind, _, data in messages_of(faces_bag):
        publishers[kind].publish(data)
        if kind == types.FACES:
            header = deserialize_message(data, Faces).header
            app.until(lambda header=header: frames[-1].header == header)
        else:  # A player keeps the bag's pace. Unpaced frames would outrun the calibration.
            app.until(lambda kind=kind: publishers[kind].wait_for_all_acked(Duration()))
    # The calibration is at frame 72. It may take effect some frames late, which a filter would remember.
    assert worst_difference_deg(frames, faces_bag, app.folder, first=80, smoothing="none") < 0.2


def test_a_looping_bag_of_faces_is_tracked_and_calibrated_in_every_round(app, faces_bag):
    frames = app.record(Gazes, "gazes")
    for name in ("estimator", "calibration", "smoother"):
        app.run(name, use_sim_time=True)
    player = app.run("player", bag=faces_bag, bag_rate=8, loop=True)

    def restarts():
        stamps_s = [gaze.stamp_s for frame in frames for gaze in gazes_from_msg(frame) if gaze.calibrated]
        return (np.diff(stamps_s) < 0).sum()

    app.until(lambda: restarts() >= 1)
    assert player.interrupt() == 0


def test_the_player_publishes_a_bag_of_other_definitions_as_today_s(app, faces_bag):
    other = altered(
        ("bool carried\n", "float64 age_s 7.0\nbool carried\n"), ("uint32 serial\n", "uint32 serial\nstring tag\n")
    )
    bag, frames = write_as(other, app.folder / "other", messages_of(faces_bag)), app.record(Gazes, "gazes")
    for name in ("estimator", "calibration", "smoother"):
        app.run(name, use_sim_time=True)
    app.until(lambda: app.node.count_publishers("gazes"))
    player = app.run("player", bag=bag, bag_rate=0)
    app.until(lambda: sum(bool(frame.gazes) for frame in frames) == 120)
    assert player.wait() == 0
    assert frames[-1].gazes[0].calibrated
    assert worst_difference_deg(frames, faces_bag, app.folder) < 0.2


def test_a_recorded_calibration_and_validation_give_the_live_report_again(app):
    recorded, visitor = [], Visitor(app)
    for kind, name, topic, qos in [
        (Faces, types.FACES, "faces", 100),
        (CalibrationEvent, types.CALIBRATION_EVENT, "calibration/events", 100),
        (CalibrationMemory, types.CALIBRATION_MEMORY, "calibration/memory", LATCHED),
    ]:

        def keep(data, name=name, topic=topic):
            recorded.append((f"{app.namespace}/{topic}", name, app.node.get_clock().now().nanoseconds, data))

        app.node.create_subscription(kind, topic, keep, qos, raw=True)
    app.run("tracker", **SETTINGS)
    app.until(lambda: len({message[1] for message in recorded}) == 2, visitor.follow_topic)
    with GazeClient(app.namespace, timeout_s=90) as client, ThreadPoolExecutor(1) as pool:
        live = []
        for routine, points in [("grid5", []), ("validate", [(0.3, 0.3), (0.7, 0.6)])]:
            future = pool.submit(client.calibrate, lambda _: None, routine, points=points)
            app.until(future.done, visitor.follow_topic)
            live.append(future.result())
    app.until(lambda: sum(message[1] == types.CALIBRATION_EVENT for message in recorded) == 7)
    report = evaluated(write_messages(app.folder / "bag", recorded))
    [calibration], [validation] = report["calibrations"], report["validations"]
    assert math.isclose(calibration["error_deg"], live[0].accuracy_deg, rel_tol=1e-4)
    assert math.isclose(validation["accuracy_deg"], live[1].accuracy_deg, rel_tol=1e-4)
    assert (validation["samples"], validation["lost"]) == (live[1].samples, live[1].lost)


def test_the_player_refuses_what_is_no_bag(app, demo_clip):
    process = app.run("player", bag=demo_clip)
    assert process.wait() == EXIT_BAD_SETTINGS
    assert "is not a ROS 2 bag" in process.log


@pytest.mark.launch
@pytest.mark.parametrize(("bag", "nodes"), [("image_bag", 5), ("faces_bag", 4)])
def test_the_launch_agrees_with_evaluate_and_ends_with_the_bag(app, request, bag, nodes):
    frames, bag = app.record(Gazes, "gazes"), request.getfixturevalue(bag)
    arguments = [f"bag:={bag}", "bag_rate:=0", f"namespace:={app.namespace}"]
    process = app.start("ros2", "launch", "emc_gaze", "replay.launch.py", *arguments)
    app.until(lambda: process.popen.poll() is not None)
    assert process.wait() == 0
    assert process.log.count("finished cleanly") == nodes, process.log
    assert worst_difference_deg(frames, bag, app.folder) < 0.2
