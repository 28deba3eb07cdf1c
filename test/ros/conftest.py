"""Real node processes, and an app that talks to them over DDS. Tests wait for events, never for a length of time."""

import itertools
import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from importlib.resources import files

import cv2
import numpy as np
import pytest
import rclpy
from ament_index_python import get_package_prefix
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter

from emc_gaze.camera.sources import VideoSource
from emc_gaze_msgs import srv
from emc_gaze_ros.graph import PACKAGE

PATIENCE_S = 90
CALIBRATION_SERVICES = {
    "start": srv.StartCalibration,
    "collect": srv.CollectTarget,
    "discard": srv.DiscardTarget,
    "fit": srv.FitCalibration,
    "reset": srv.ResetCalibration,
    "save": srv.SaveProfile,
    "load": srv.LoadProfile,
    "click": srv.Click,
}
NUMBERS = itertools.count()


class Process:
    def __init__(self, command, log_path):
        self._log_path = log_path
        with log_path.open("w") as log:
            self.popen = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)

    @property
    def log(self):
        return self._log_path.read_text()

    def interrupt(self):
        """Ctrl-C, as a terminal sends it. Checks that nothing is left and returns the exit code."""
        os.killpg(self.popen.pid, signal.SIGINT)
        return self.wait()

    def wait(self):
        exit_code = self.popen.wait(PATIENCE_S)
        with pytest.raises(ProcessLookupError):
            os.killpg(self.popen.pid, 0)
        assert "Traceback" not in self.log, self.log
        return exit_code


class App:
    """A client with a namespace of its own, which owns the processes that it starts."""

    def __init__(self, folder, namespace=None):
        self.folder, self.processes = folder, []
        self.namespace = namespace or f"/test_{os.getpid()}_{next(NUMBERS)}"
        self.node = rclpy.create_node("app", namespace=self.namespace)
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self._clients = {}

    def start(self, *command):
        self.processes.append(Process(command, self.folder / f"{len(self.processes)}.log"))
        return self.processes[-1]

    def run(self, executable, *ros_arguments, **parameters):
        """As `ros2 run` would."""
        parameters = {"profile_dir": self.folder / "profiles"} | parameters
        pairs = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
        path = f"{get_package_prefix(PACKAGE)}/lib/{PACKAGE}/{executable}"
        return self.start(path, "--ros-args", "-r", f"__ns:={self.namespace}", *ros_arguments, *pairs)

    def until(self, condition, meanwhile=lambda: None):
        deadline_s = time.monotonic() + PATIENCE_S
        while not condition():
            assert time.monotonic() < deadline_s, "\n".join(["Gave up waiting.", *(p.log for p in self.processes)])
            meanwhile()
            self._executor.spin_once(timeout_sec=0.05)

    def record(self, message_type, topic):
        messages = []
        self.node.create_subscription(message_type, topic, messages.append, 100)
        return messages

    def send(self, service_type, name, /, **fields):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(service_type, name)
        self.until(self._clients[name].service_is_ready)
        return self._clients[name].call_async(service_type.Request(**fields))

    def reply(self, future):
        self.until(future.done)
        return future.result()

    def call(self, service_type, name, /, **fields):
        return self.reply(self.send(service_type, name, **fields))

    def ask(self, verb, **fields):
        return self.send(CALIBRATION_SERVICES[verb], f"calibration/{verb}", **fields)

    def calibration(self, verb, **fields):
        return self.reply(self.ask(verb, **fields))

    def set(self, node, **values):
        parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        return self.call(SetParametersAtomically, f"{node}/set_parameters_atomically", parameters=parameters).result

    def transition(self, node, label):
        return self.call(ChangeState, f"{node}/change_state", transition=Transition(label=label)).success

    def state(self, node):
        return self.call(GetState, f"{node}/get_state").current_state.label

    def close(self):
        for process in self.processes:
            if process.popen.poll() is None:
                os.killpg(process.popen.pid, signal.SIGINT)
        for process in self.processes:
            with suppress(subprocess.TimeoutExpired):
                process.popen.wait(20)
            with suppress(ProcessLookupError):
                os.killpg(process.popen.pid, signal.SIGKILL)
        self._executor.shutdown()
        self.node.destroy_node()
        for process in self.processes:
            assert "Traceback" not in process.log, process.log


@pytest.fixture(scope="module")
def open_app(tmp_path_factory):
    @contextmanager
    def opened(namespace=None):
        app = App(tmp_path_factory.mktemp("app"), namespace)
        try:
            yield app
        finally:
            app.close()

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROS_DOMAIN_ID", str(1 + os.getpid() % 100))
        patch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
        patch.setenv("ROS_PYTHON_CHECK_FIELDS", "1")  # Humble always checks the type of a message's fields.
        patch.setenv("ROS_LOG_DIR", str(tmp_path_factory.mktemp("ros_log")))
        if os.environ["ROS_DISTRO"] == "humble":
            patch.setenv("ROS_LOCALHOST_ONLY", "1")
        rclpy.init(signal_handler_options=rclpy.SignalHandlerOptions.NO)
        yield opened
        rclpy.shutdown()


@pytest.fixture
def app(open_app):
    with open_app() as opened:
        yield opened


@pytest.fixture(scope="session")
def demo_clip():
    return files("emc_gaze") / "assets" / "demo.mp4"


@pytest.fixture(scope="session")
def demo_truth(demo_clip):
    return json.loads(demo_clip.with_suffix(".json").read_text())


@pytest.fixture(scope="session")
def portrait(demo_clip, demo_truth):
    """A frame in which the rendered person looks at the screen's centre."""
    index = [row["target_index"] for row in demo_truth["frames"]].index(5) - 2
    return next(itertools.islice(VideoSource(demo_clip), index, None)).rgb


@pytest.fixture(scope="session")
def write_clip(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")

    def write(name, images):
        path = folder / f"{name}.avi"
        writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"HFYU"), 30, images[0].shape[1::-1])
        for rgb in images:
            writer.write(np.ascontiguousarray(rgb[..., ::-1]))
        writer.release()
        return str(path)

    return write


@pytest.fixture(scope="session")
def empty_clip(write_clip):
    return write_clip("empty room", [np.full((240, 320, 3), 120, np.uint8)] * 10)
