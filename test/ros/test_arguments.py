"""Values reach the nodes as they were typed, from a launch argument, a command line or a file."""

import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python

from emc_gaze_msgs.msg import Faces
from emc_gaze_ros.graph import ALL_NODES
from emc_gaze_ros.parameters import FIELDS, names_of

ROOT = Path(__file__).parents[2]
TEXTS = {"profile": "007", "screen_frame": "1e3", "session_dir": "no", "profile_dir": "[a: #é"}


def launch(app, file="tracker.launch.py", **arguments):
    words = [f"{name}:={value}" for name, value in ({"namespace": app.namespace} | arguments).items()]
    return app.start("ros2", "launch", "emc_gaze", file, *words)


def get(app, node, names):
    reply = app.call(GetParameters, f"{node}/get_parameters", names=list(names))
    return dict(zip(names, map(parameter_value_to_python, reply.values), strict=True))


def params_file(app, sections):
    path = app.folder / "params.yaml"
    path.write_text(yaml.safe_dump({name: {"ros__parameters": values} for name, values in sections.items()}))
    return path


def unlike(default):
    if isinstance(default, bool):
        return not default
    if isinstance(default, tuple):
        return [value + 1 for value in default]
    return "0010" if isinstance(default, str) else default + 1


def test_text_on_a_command_line_stays_text(app):
    app.run("calibration", autostart=False, model="'emc'", **TEXTS)
    assert get(app, "calibration", [*TEXTS, "model"]) == TEXTS | {"model": "emc"}


@pytest.mark.launch
def test_every_parameter_is_taken_from_its_argument(app):
    values = {name: unlike(entry.default) for name, entry in FIELDS.items()} | TEXTS | {"network": "open"}
    launch(app, **values)  # Nothing is configured, since autostart is false.
    for name in {spec.name for spec in ALL_NODES} - {"camera", "player"}:
        expected = {parameter: values[parameter] for parameter in names_of(name)}
        assert get(app, name, expected) == expected | ({"web_token": "(hidden)"} if name == "web" else {})


@pytest.mark.launch
def test_without_eye_pixels_none_flow_and_a_misspelt_argument_is_named(app, demo_clip):
    frames = app.record(Faces, "faces")
    without = "estimator,calibration,smoother"
    process = launch(app, source=demo_clip, loop=True, keep_eye_pixels=False, mirored=True, without=without)
    app.until(lambda: sum(len(frame.faces) for frame in frames) >= 10)
    assert not any(face.eye_region.data for frame in frames for face in frame.faces)
    assert "Unknown argument 'mirored'. Did you mean 'mirrored'?" in process.log


@pytest.mark.launch
def test_the_file_holds_unless_an_argument_is_given(app):
    common = {"autostart": False, "debug": True, "image_topic": "usb/image", "mirrored": True}
    path = params_file(app, {"/**": common, f"{app.namespace}/landmarks": {"fov_deg": 70.0, "max_faces": 2}})
    process = launch(app, params_file=path, fov_deg=80, without="estimator,calibration,smoother")
    expected = {"mirrored": True, "max_faces": 2, "fov_deg": 80.0}
    assert get(app, "landmarks", expected) == expected
    assert app.state("debug") == "unconfigured"
    assert "[camera-" not in process.log


@pytest.mark.launch
def test_a_replay_takes_the_file_and_the_arguments_too(app):
    in_file = {"bag": str(ROOT / "test/data/v1.mcap"), "loop": True, "bag_rate": 2.0}
    launch(app, "replay.launch.py", params_file=params_file(app, {"/**": in_file}), smoothing="none")
    assert get(app, "player", in_file) == in_file
    assert get(app, "smoother", ["smoothing", "use_sim_time"]) == {"smoothing": "none", "use_sim_time": True}


@pytest.mark.launch
def test_our_arguments_leave_the_defaults_of_a_later_file_alone(app):
    parent = app.folder / "robot.launch.xml"
    parent.write_text(
        """<launch>
          <include file="$(find-pkg-share emc_gaze)/launch/tracker.launch.py">
            <arg name="without" value="camera,landmarks,estimator,calibration,smoother"/>
          </include>
          <arg name="frame_id" default="base_link"/>
          <arg name="namespace" default="arm"/>
          <arg name="params_file" default="arm.yaml"/>
          <arg name="use_sim_time" default="true"/>
          <log message="Next: $(var frame_id) $(var namespace) $(var params_file) $(var use_sim_time)."/>
        </launch>"""
    )
    process = app.start("ros2", "launch", str(parent))
    assert process.wait() == 0
    assert "Next: base_link arm arm.yaml true." in process.log


@pytest.mark.launch
@pytest.mark.parametrize("name", ["tracker", "replay"])
def test_a_launch_file_imports_nothing_that_pip_installed(name):
    script = f"import runpy, sys; runpy.run_path('{ROOT}/launch/{name}.launch.py'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"emc_gaze", "cv2", "onnxruntime", "rosbags", "scipy"} & set(modules)
