"""Our launch files inside a robot's. The robot's driver is a process that sleeps."""

import os
import re
import signal
from pathlib import Path

import pytest
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python

from emc_gaze_msgs.msg import Gaze

pytestmark = pytest.mark.launch

ROOT = Path(__file__).parents[2]
ONLY_LANDMARKS = "camera,estimator,calibration,smoother"


def launch_robot(app, *command_line, file="tracker", **passed):
    arguments = "".join(f'<arg name="{name}" value="{value}"/>' for name, value in passed.items())
    path = app.folder / "robot.launch.xml"
    path.write_text(
        f"""<launch>
          <arg name="model" default="/opt/robot/robot.urdf"/>
          <arg name="params_file" default="/opt/robot/nav2.yaml"/>
          <arg name="max_faces" default="99"/>
          <arg name="use_sim_time" default="false"/>
          <executable cmd="sleep 600" name="base"/>
          <group>
            <push-ros-namespace namespace="{app.namespace}"/>
            <include file="$(find-pkg-share emc_gaze)/launch/{file}.launch.py">{arguments}</include>
          </group>
        </launch>"""
    )
    return app.start("ros2", "launch", str(path), *command_line)


def get(app, node, *names):
    reply = app.call(GetParameters, f"{node}/get_parameters", names=list(names))
    return [parameter_value_to_python(value) for value in reply.values]


def running(process):
    """Process ids by launch's names."""
    started = re.findall(r"\[(\w+)-\d+\]: process started with pid \[(\d+)\]", process.log)
    return {name: int(pid) for name, pid in started if Path(f"/proc/{pid}").exists()}


def assert_only_the_robot_goes_on(app, process):
    app.until(lambda: set(running(process)) == {"base"})
    os.kill(running(process)["base"], signal.SIGTERM)
    process.wait()  # A node that was to come back would keep the launch alive.
    assert "sending signal 'SIGINT' to process[base" not in process.log


def test_only_passed_arguments_and_use_sim_time_are_taken_and_the_others_are_named(app):
    process = launch_robot(app, "model:=emc", "use_sim_time:=True", without=ONLY_LANDMARKS, fov_deg=70)
    names = ("model", "max_faces", "fov_deg", "use_sim_time")
    assert get(app, "emc_gaze/landmarks", *names) == ["multirate", 4, 70.0, True]
    assert "does not take the enclosing launch file's params_file, model, max_faces." in process.log


def test_a_passed_model_is_taken(app):
    launch_robot(app, without=ONLY_LANDMARKS, model="emc", autostart=False)
    assert get(app, "emc_gaze/landmarks", "model") == ["emc"]


def test_a_refused_setting_stops_our_nodes_and_not_the_robot(app):
    process = launch_robot(app, without="camera,landmarks,calibration", smoothing="kalman")
    app.until(lambda: "smoothing must be one of" in process.log)
    assert_only_the_robot_goes_on(app, process)
    assert process.log.count("process started") == 3


def test_a_replay_ends_without_the_robot(app):
    process = launch_robot(app, file="replay", bag=ROOT / "test/data/v1.mcap", bag_rate=0, one_process=True)
    app.until(lambda: "The bag has ended" in process.log)
    assert_only_the_robot_goes_on(app, process)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [("without", "wheels", "not 'wheels'"), ("params_file", "/no.yaml", "/no.yaml"), ("one_process", "2", "or false")],
)
def test_a_bad_argument_fails_our_own_launch_and_not_a_robots(app, name, value, cause):
    alone = app.start("ros2", "launch", "emc_gaze", "tracker.launch.py", f"{name}:={value}")
    assert alone.wait() == 1
    process = launch_robot(app, **{name: value})
    app.until(lambda: cause in process.log and "base" in running(process))
    assert_only_the_robot_goes_on(app, process)
    assert cause in alone.log


def test_one_process_tracks_with_only_the_nodes_that_are_wanted(app, demo_clip):
    gazes = app.record(Gaze, "emc_gaze/gaze")
    process = launch_robot(app, source=demo_clip, loop=True, one_process=True, debug=True, web=True, without="web")
    app.until(lambda: gazes)
    assert set(running(process)) == {"base", "tracker"}
    wanted = {"camera", "landmarks", "estimator", "calibration", "smoother", "debug"}
    ours = f"{app.namespace}/emc_gaze"
    app.until(lambda: {name for name, space in app.node.get_node_names_and_namespaces() if space == ours} == wanted)


@pytest.mark.parametrize(("language", "suffix"), [("python", "py"), ("xml", "xml")])
def test_the_includes_in_the_docs_start_the_tracker(app, language, suffix):
    path = app.folder / f"robot.launch.{suffix}"
    path.write_text(re.search(rf"```{language}\n(.*?)```", (ROOT / "docs/robots.md").read_text(), re.DOTALL)[1])
    process = app.start("ros2", "launch", str(path))
    app.until(lambda: app.node.count_subscribers("/camera/image_raw"))
    assert set(running(process)) == {"tracker"}


def test_a_node_ends_with_the_ros2_run_that_started_it(app):
    process = app.start("ros2", "run", "emc_gaze", "smoother", "--ros-args", "-r", f"__ns:={app.namespace}")
    app.until(lambda: app.state("smoother") == "active")
    process.popen.terminate()
    app.until(lambda: ("smoother", app.namespace) not in app.node.get_node_names_and_namespaces())
