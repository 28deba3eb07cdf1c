"""The calibration node's `Calibrate` action, with the target and state topics."""

from collections.abc import Callable
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.task import Future

from emc_gaze.calibration.conductor import Conductor
from emc_gaze.calibration.profiles.standing import Standing
from emc_gaze.calibration.routines.job import Job
from emc_gaze.errors import GazeError
from emc_gaze.faces.face import Face
from emc_gaze_msgs.action import Calibrate
from emc_gaze_msgs.msg import CalibrationState, Cue, Status
from emc_gaze_ros.links import LATCHED
from emc_gaze_ros.messages.calibration import INACTIVE, status_from_error
from emc_gaze_ros.messages.routines import cue_to_msg, request_from_msg, routine_report_to_msg, state_to_msg
from emc_gaze_ros.stage import StageNode

_CUE_PERIOD_S = 1 / 30
_WARNING_PERIOD_S = 30.0


class RoutineServer:
    """Every goal is accepted, since a rejection cannot say why. A bad one is aborted with a status."""

    conductor: Conductor  # The node sets it as it is configured.

    def __init__(self, node: StageNode) -> None:
        self._node = node
        self._running: tuple[Job, Any, Future] | None = None
        self._published: tuple[int | None, str] = None, ""
        self._cues = node.create_publisher(Cue, "calibration/target", LATCHED)
        self._cues.publish(Cue())  # Apps may still show the target of a node that was killed.
        self._states = node.create_publisher(CalibrationState, "calibration/state", LATCHED)
        self._ticks = node.create_timer(_CUE_PERIOD_S, self._on_tick, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self._ticks.cancel()
        self._server = ActionServer(
            node,
            Calibrate,
            "calibration/run",
            self._execute,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            callback_group=ReentrantCallbackGroup(),
        )

    def now_s(self) -> float:
        """On the clock of the frames' stamps."""
        return float(self._node.get_clock().now().nanoseconds * 1e-9)

    def feed(self, faces: list[Face]) -> None:
        if self._running is None:
            self.conductor.feed(faces, self.now_s())
        else:
            self._drive(lambda: self.conductor.feed(faces, self.now_s()))

    def cancel(self) -> None:
        self._drive(self.conductor.cancel)

    def publish_state(self) -> None:
        state = self.conductor.state()
        if Standing(state.standing).needs_attention and state.note != self._published[1]:
            self._node.get_logger().warning(state.note, throttle_duration_sec=_WARNING_PERIOD_S)
        self._published = state.face_id, state.note
        self._states.publish(state_to_msg(state))

    def state_is_stale(self) -> bool:
        """Whether faces have come, gone or been matched since it was published."""
        owners = self.conductor.calibrator.owners
        return (owners.meant_id(None), owners.standing()[1]) != self._published

    def _on_tick(self) -> None:
        self._drive(lambda: self.conductor.tick(self.now_s()))
        if self._running:
            job, goal, _ = self._running
            cue = cue_to_msg(job.runner.cue(self.now_s()))
            self._cues.publish(cue)
            goal.publish_feedback(Calibrate.Feedback(cue=cue))

    def _drive(self, step: Callable[[], None]) -> None:
        if self._running is None:
            return
        job, goal, ended = self._running
        if goal.is_cancel_requested:
            self.conductor.cancel()
        step()
        if job.done:
            self._running = None
            self._ticks.cancel()
            self._cues.publish(Cue())
            self.publish_state()
            self._node.resolve(ended)

    async def _execute(self, goal: Any) -> Any:
        result = Calibrate.Result(status=INACTIVE)
        if self._node.active:
            try:
                result = await self._run(goal)
            except GazeError as error:
                result.status = status_from_error(error)
        if result.status.code == Status.OK:
            goal.succeed()
        elif goal.is_cancel_requested:
            goal.canceled()
        else:
            goal.abort()
        return result

    async def _run(self, goal: Any) -> Any:
        job, ended = self.conductor.start(request_from_msg(goal.request), self.now_s()), Future()
        self._running = job, goal, ended
        self._ticks.reset()
        self.publish_state()
        await ended
        return Calibrate.Result(status=Status(message="Done."), report=routine_report_to_msg(job.outcome()))
