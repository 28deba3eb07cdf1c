"""The tracker's surroundings: a camera driver, and an app that reads every output and makes requests."""

import itertools
import math
import time
from collections.abc import Callable
from subprocess import Popen
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from hri_msgs.msg import FacialLandmarks, IdsList, NormalizedRegionOfInterest2D
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rclpy.executors import SingleThreadedExecutor
from rclpy.time import Time
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from emc_gaze.arrays import Array
from emc_gaze_msgs import msg, srv
from emc_gaze_ros.messages.common import sequence
from tools.bench.footage import RATE_HZ
from tools.soak.scenes import Fault

NAMESPACE = "/emc_gaze_soak"
PROFILE = "visitor"
NODES = ("landmarks", "estimator", "calibration", "smoother", "hri")
_OUTPUTS = {
    "attention/events": msg.AttentionEvent,
    "fixations": msg.Fixation,
    "blinks": msg.Blink,
    "tf": TFMessage,
    "diagnostics": DiagnosticArray,
}
_FACE_TOPICS = {"roi": NormalizedRegionOfInterest2D, "landmarks": FacialLandmarks, "cropped": Image}
_BAD_IMAGES: dict[Fault, dict[str, Any]] = {
    Fault.CUT_SHORT: {"width": 640, "height": 480, "step": 1920, "encoding": "rgb8"},
    Fault.UNKNOWN_ENCODING: {"width": 64, "height": 64, "step": 256, "encoding": "32FC1"},
    Fault.TINY: {"width": 2, "height": 2, "step": 6, "encoding": "rgb8"},
}
_ANSWER_S = 3.0
_PATIENCE_S = 120.0


class App:
    """Sends each image once the last has its answer, so the soak runs as fast as the machine allows."""

    def __init__(self, tracker: Popen[bytes]) -> None:
        self._tracker = tracker
        self.node, self._executor = rclpy.create_node("app", namespace=NAMESPACE), SingleThreadedExecutor()
        self._executor.add_node(self.node)
        self.tracked: list[str] = []
        self.repeats = 0
        self._stamp_s = 1e9
        self._answers: list[Any] = []
        self._readers: dict[str, list[Any]] = {}
        self._clients: dict[str, Any] = {}
        self._nodes_in_turn = itertools.cycle(NODES)
        self._images = self.node.create_publisher(Image, "driver/image", 1)
        self._info = self.node.create_publisher(CameraInfo, "driver/camera_info", 1)
        self.node.create_subscription(msg.Gazes, "gazes", self._answers.append, 10)
        self.node.create_subscription(IdsList, "humans/faces/tracked", self._on_tracked, 10)
        for topic, kind in _OUTPUTS.items():
            self._read(kind, topic)

    def show(self, pixels: Array, *, stamped: bool = True) -> list[Any]:
        """The gazes of one image. It is sent again while a node that has just been activated is not yet connected."""
        self._stamp_s += 1 / RATE_HZ
        stamp = Time(nanoseconds=round(self._stamp_s * 1e9) if stamped else 0).to_msg()
        image = Image(
            header=Header(stamp=stamp, frame_id="camera"),
            height=pixels.shape[0],
            width=pixels.shape[1],
            encoding="rgb8" if pixels.ndim == 3 else "mono8",
            step=pixels[0].size,
            data=sequence(pixels, "B"),
        )
        self._answers.clear()
        for _ in range(round(_PATIENCE_S / _ANSWER_S)):
            self._images.publish(image)
            if self.spin(_ANSWER_S, until=lambda: self._answers and self._answers[-1].header.stamp == stamp):
                return list(self._answers[-1].gazes)
            self.repeats += 1
        raise SystemExit(f"The tracker has not answered for {_PATIENCE_S:g} s.")

    def inject(self, fault: Fault) -> None:
        if fault in _BAD_IMAGES:
            self._images.publish(Image(data=bytes(64 * 256), **_BAD_IMAGES[fault]))
            self._call(GetState, "landmarks/get_state")  # else the next image could replace it unread
        elif fault in (Fault.BACKWARD_STAMP, Fault.GAP):
            self._stamp_s += 5 if fault is Fault.GAP else -60
        elif fault is Fault.BAD_CAMERA_INFO:
            self._info.publish(CameraInfo(width=640, height=480, k=[-1.0] * 9))
        elif fault is Fault.BAD_REQUESTS:
            self._call(srv.Click, "calibration/click", point=msg.ScreenPoint(x=math.nan, y=math.inf))
            self._call(srv.LoadProfile, "calibration/load", name="nobody")
        elif fault is Fault.PROFILE_RELOADED:
            if (status := self._call(srv.LoadProfile, "calibration/load", name=PROFILE).status).code:
                raise SystemExit(status.message)
        elif fault is Fault.NODE_DEACTIVATED:
            service = f"{next(self._nodes_in_turn)}/change_state"
            for label in ("deactivate", "activate"):
                if not self._call(ChangeState, service, transition=Transition(label=label)).success:
                    raise SystemExit(f"{service} refused to {label}.")

    def endpoints(self) -> tuple[int, int]:
        """How many topics the tracker's nodes publish, and subscribe to."""
        lists = (self.node.get_publisher_names_and_types_by_node, self.node.get_subscriber_names_and_types_by_node)
        published, read = (sum(len(topics_of(name, NAMESPACE)) for name in NODES) for topics_of in lists)
        return published, read

    def spin(self, limit_s: float, until: Callable[[], object] = bool) -> bool:
        end_s = time.monotonic() + limit_s
        while not until() and time.monotonic() < end_s:
            if (code := self._tracker.poll()) is not None:
                raise SystemExit(f"The tracker has ended with code {code}. See its log.")
            self._executor.spin_once(timeout_sec=0.1)
        return bool(until())

    def _call(self, kind: Any, name: str, /, **fields: Any) -> Any:
        client = self._clients[name] = self._clients.get(name) or self.node.create_client(kind, name)
        self.spin(_PATIENCE_S, until=client.service_is_ready)
        future = client.call_async(kind.Request(**fields))
        if not self.spin(_PATIENCE_S, until=future.done):
            raise SystemExit(f"{name} has not answered for {_PATIENCE_S:g} s.")
        return future.result()

    def _read(self, kind: Any, topic: str) -> Any:
        return self.node.create_subscription(kind, topic, lambda _: None, 1, raw=True)

    def _on_tracked(self, message: IdsList) -> None:
        self.tracked = list(message.ids)
        for name in self._readers.keys() - self.tracked:
            for reader in self._readers.pop(name):
                self.node.destroy_subscription(reader)
        for name in self.tracked - self._readers.keys():
            self._readers[name] = [self._read(kind, f"humans/faces/{name}/{end}") for end, kind in _FACE_TOPICS.items()]
