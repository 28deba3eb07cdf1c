import os
import signal
from pathlib import Path

import pytest
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python

from emc_gaze_msgs.msg import Gaze, Status
from emc_gaze_ros.graph import NODES
from emc_gaze_ros.messages.common import stamp_s

pytestmark = pytest.mark.launch


def launch(app, *arguments):
    return app.start("ros2", "launch", "emc_gaze", "tracker.launch.py", f"namespace:={app.namespace}", *arguments)


def node_processes(process):
    """Process ids by executable."""
    pids = Path(f"/proc/{process.popen.pid}/task/{process.popen.pid}/children").read_text().split()
    return {Path(Path(f"/proc/{pid}/cmdline").read_text().split("\0")[1]).name: int(pid) for pid in pids}


def test_the_launch_tracks_brings_back_a_killed_node_and_leaves_nothing_after_ctrl_c(app, demo_clip):
    gazes = app.record(Gaze, "gaze")
    process = launch(app, f"source:={demo_clip}", "loop:=true")
    app.until(lambda: gazes)
    assert app.calibration("start").status.code == Status.OK
    os.kill(node_processes(process)["estimator"], signal.SIGKILL)
    app.until(lambda: process.log.count("process started") == 6)
    count = len(gazes)
    app.until(lambda: len(gazes) > count + 10)
    assert process.interrupt() == 0
    assert process.log.count("finished cleanly") == 5


def test_the_launch_brings_back_each_killed_node_and_the_calibration_survives(app, portrait, write_clip):
    gazes = app.record(Gaze, "gaze")
    process = launch(app, f"source:={write_clip('still', [portrait] * 10)}", "loop:=true")
    app.until(lambda: gazes)
    assert app.set("calibration", collect_timeout_s=60).successful
    for verb in ("start", "collect", "fit"):
        assert app.calibration(verb).status.code == Status.OK
    for started, spec in enumerate(NODES, len(NODES) + 1):
        os.kill(node_processes(process)[spec.name], signal.SIGKILL)
        app.until(lambda started=started: process.log.count("process started") == started)
        now_s = app.node.get_clock().now().nanoseconds * 1e-9
        app.until(lambda now_s=now_s: stamp_s(gazes[-1].header) > now_s and gazes[-1].calibrated)
    assert process.interrupt() == 0


def test_an_image_topic_takes_the_place_of_the_camera(app):
    process = launch(app, "image_topic:=usb/image_raw")
    app.until(lambda: app.node.count_subscribers("usb/image_raw") and process.log.count("process started") >= 4)
    assert set(node_processes(process)) == {"landmarks", "estimator", "calibration", "smoother"}


def test_a_bad_setting_in_the_parameter_file_ends_the_launch(app):
    params_file = app.folder / "my params.yaml"
    params_file.write_text("/**:\n  ros__parameters:\n    fine_period: 0\n")
    process = launch(app, "source:=63", f"params_file:={params_file}")
    process.wait()
    assert "fine_period must be between" in process.log


def test_web_adds_the_page(app):
    process = launch(app, "image_topic:=/usb/image_raw", "web:=true", "web_port:=0")
    app.until(lambda: "The calibration page is at http://127.0.0.1:" in process.log)
    assert "web" in node_processes(process)


def test_each_argument_reaches_its_node(app):
    targets_file = app.folder / "my targets.yaml"
    targets_file.write_text("targets:\n- {name: cup, position_m: [0, 0.1, 0]}\n")
    expected = {
        "landmarks": {"reliable_images": True, "model": "emc", "preset": "full", "use_sim_time": True},
        "smoother": {"targets_file": str(targets_file), "fixed_frame": "map"},
    }
    arguments = [f"{name}:={value}" for values in expected.values() for name, value in values.items()]
    process = launch(app, *arguments, "hri:=true", "debug:=true", "without:=camera,estimator,calibration")
    for node, values in expected.items():
        reply = app.call(GetParameters, f"{node}/get_parameters", names=list(values))
        assert [str(parameter_value_to_python(value)) for value in reply.values] == list(map(str, values.values()))
    assert set(node_processes(process)) == {"landmarks", "smoother", "hri", "debug"}


def test_a_replay_plays_the_named_topic_and_ends_with_the_bag(app):
    gazes = app.record(Gaze, "gaze")
    bag = Path(__file__).parents[1] / "data/v1.mcap"
    arguments = (f"namespace:={app.namespace}", f"bag:={bag}", "bag_topic:=faces", "bag_rate:=0", "loop:=false")
    process = app.start("ros2", "launch", "emc_gaze", "replay.launch.py", *arguments)
    app.until(lambda: gazes)
    assert process.wait() == 0
