"""A small client of a running tracker, for programs that would rather not spin a node."""

import math
import queue
import secrets
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rclpy.action import ActionClient
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile

from emc_gaze.calibration.conductor import State
from emc_gaze.calibration.routines.job import Request
from emc_gaze.calibration.routines.plans import DEFAULT_ROUTINE
from emc_gaze.calibration.routines.report import Report
from emc_gaze.calibration.runner import Cue
from emc_gaze.errors import CalibrationError, ErrorCode
from emc_gaze.gaze import Gaze
from emc_gaze.geometry.screen import Point, Target, Vector
from emc_gaze_msgs import msg, srv
from emc_gaze_msgs.action import Calibrate
from emc_gaze_ros.graph import NAMESPACE
from emc_gaze_ros.links import GAZE, LATCHED
from emc_gaze_ros.messages.calibration import target_to_msg
from emc_gaze_ros.messages.routines import (
    cue_from_msg,
    point_to_msg,
    request_to_msg,
    routine_report_from_msg,
    state_from_msg,
)

_SERVICES = {
    "start": srv.StartCalibration,
    "collect": srv.CollectTarget,
    "fit": srv.FitCalibration,
    "save": srv.SaveProfile,
    "save_without_pixels": srv.SaveProfile,
    "load": srv.LoadProfile,
    "delete": srv.DeleteProfile,
    "list": srv.ListProfiles,
    "reset": srv.ResetCalibration,
    "click": srv.Click,
    "forget_clicks": srv.ForgetClicks,
}


class GazeClient:
    """Each call waits for its answer, and raises `CalibrationError` when it fails. Any thread may call.

    It spins on a thread of its own, in a ROS context of its own unless it is given one.
    """

    def __init__(self, namespace: str = NAMESPACE, *, timeout_s: float = 20.0, context: Context | None = None) -> None:
        self._timeout_s, self._owns_context = timeout_s, context is None
        self._context = context or Context()
        if self._owns_context:
            self._context.init(args=[])
        name = f"client_{secrets.token_hex(4)}"
        self._node = Node(name, namespace=namespace, context=self._context, use_global_arguments=False)
        self._services = {
            verb: self._node.create_client(kind, f"calibration/{verb}") for verb, kind in _SERVICES.items()
        }
        self._action = ActionClient(self._node, Calibrate, "calibration/run")
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self._node)
        self._closed = False
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def __enter__(self) -> "GazeClient":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed = True
        self._executor.create_task(lambda: None)  # waking alone does not end spin_once
        self._thread.join()
        self._executor.shutdown()
        self._action.destroy()
        self._node.destroy_node()
        if self._owns_context:
            self._context.shutdown()

    def gazes(self) -> Iterator[Gaze]:
        """Every gaze from now on, for as long as it takes. A slow reader loses the oldest."""
        with self._subscription(GAZE.message_type, GAZE.topic, GAZE.depth) as inbox:
            while True:
                yield GAZE.from_msg(inbox.get())

    def state(self) -> State:
        with self._subscription(msg.CalibrationState, "calibration/state", LATCHED) as inbox:
            return state_from_msg(self._take(inbox))

    def calibrate(self, show: Callable[[Cue], None], routine: str = DEFAULT_ROUTINE, **options: Any) -> Report:
        """Run a routine, and call `show` with the target about 30 times a second. Options are fields of `Request`."""
        return self.run(Request(routine=routine, **options), show)

    def run(self, request: Request, show: Callable[[Cue], None]) -> Report:
        """An exception from `show`, or Ctrl-C, cancels the routine."""
        self._require(not self._closed and self._action.wait_for_server(self._timeout_s))
        # Subscriptions are discovered in order. Once a newer one is served, the first targets cannot go unheard.
        with self._subscription(msg.Cue, "calibration/target", LATCHED) as latched:
            self._take(latched)
        inbox: queue.Queue[Any] = queue.Queue()
        message = request_to_msg(request)
        goal = self._ask(lambda: self._action.send_goal_async(message, lambda sent: inbox.put(sent.feedback.cue)))
        try:
            self._on_thread(goal.get_result_async).add_done_callback(lambda done: inbox.put(done.result().result))
            while isinstance(item := self._take(inbox), msg.Cue):
                if inbox.empty():  # a slow display skips to the latest
                    show(cue_from_msg(item))
        except BaseException:
            self._ask(goal.cancel_goal_async)
            raise
        return routine_report_from_msg(_checked(item).report)

    def look_at_me(self, position_m: Vector = (0, 0, 0), frame: str = "", *, face_id: int | None = None) -> None:
        """Calibrate on one look, by default into the camera. Ask the person first. It replaces their calibration."""
        self.start(face_id)
        self.collect(position_m, frame)
        self.fit()

    def start(self, face_id: int | None = None) -> None:
        """Begin a calibration on points in space, for that face or else the largest."""
        self._call("start", face_id=-1 if face_id is None else face_id, client=self._node.get_name())

    def collect(self, position_m: Vector = (0, 0, 0), frame: str = "") -> None:
        """Take a steady look at a point of a TF frame, by default the camera's optical frame."""
        target = target_to_msg(Target(position_m=position_m))
        self._call("collect", target=target, frame_id=frame, client=self._node.get_name())

    def fit(self) -> float | None:
        """Put the collected looks to use. Returns their error in degrees, or None with fewer than three."""
        error_deg = self._call("fit", client=self._node.get_name()).report.error_deg
        return None if math.isnan(error_deg) else float(error_deg)

    def click(self, point: Point) -> bool:
        """Report a click that has just been made. False if it was rejected as an outlier."""
        return bool(self._call("click", point=point_to_msg(point)).accepted)

    def forget_clicks(self) -> None:
        self._call("forget_clicks")

    def save(self, name: str, *, eye_pixels: bool = True) -> None:
        self._call("save" if eye_pixels else "save_without_pixels", name=name)

    def load(self, name: str) -> None:
        self._call("load", name=name)

    def delete(self, name: str) -> None:
        self._call("delete", name=name)

    def profiles(self) -> list[str]:
        return list(self._call("list").names)

    def reset(self, *, everyone: bool = False) -> None:
        self._call("reset", everyone=everyone)

    def _spin(self) -> None:
        while not self._closed:
            self._executor.spin_once()

    def _call(self, verb: str, **fields: Any) -> Any:
        service, request = self._services[verb], _SERVICES[verb].Request(**fields)
        self._require(not self._closed and service.wait_for_service(self._timeout_s))
        return _checked(self._ask(lambda: service.call_async(request)))

    @contextmanager
    def _subscription(self, message_type: Any, topic: str, qos: QoSProfile | int) -> Iterator["queue.Queue[Any]"]:
        inbox: queue.Queue[Any] = queue.Queue()

        def receive(message: Any) -> None:
            with inbox.mutex:
                if len(inbox.queue) >= GAZE.depth:
                    inbox.queue.popleft()
            inbox.put(message)

        subscription = self._on_thread(lambda: self._node.create_subscription(message_type, topic, receive, qos))
        try:
            yield inbox
        finally:
            if not self._closed:
                self._on_thread(lambda: self._node.destroy_subscription(subscription))

    def _ask(self, send: Callable[[], Any]) -> Any:
        return self._result(self._on_thread(send))

    def _on_thread(self, work: Callable[[], Any]) -> Any:
        """rclpy can lose an answer that arrives while another thread is still sending the request."""
        self._require(not self._closed)
        return self._result(self._executor.create_task(work))

    def _result(self, future: Any) -> Any:
        inbox: queue.Queue[Any] = queue.Queue()
        future.add_done_callback(inbox.put)
        return self._take(inbox).result()

    def _take(self, inbox: "queue.Queue[Any]") -> Any:
        try:
            return inbox.get(timeout=self._timeout_s)
        except queue.Empty:
            raise self._silence() from None

    def _require(self, reachable: bool) -> None:
        if not reachable:
            raise self._silence()

    def _silence(self) -> CalibrationError:
        return CalibrationError(ErrorCode.INACTIVE, "The calibration node does not answer. Is the tracker running?")


def _checked(response: Any) -> Any:
    if response.status.code != msg.Status.OK:
        raise CalibrationError(ErrorCode(response.status.code), response.status.message)
    return response
