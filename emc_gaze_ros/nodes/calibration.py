"""The calibration node: gaze from features, and the services that make and keep profiles."""

import inspect
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.task import Future
from std_msgs.msg import Header

from emc_gaze.calibration.calibrator import AGE_PERIOD_S, Calibrator
from emc_gaze.calibration.conductor import Conductor
from emc_gaze.calibration.moving_screen import apply_at
from emc_gaze.calibration.routines.collection import Collection
from emc_gaze.errors import GazeError
from emc_gaze.estimation import open_model
from emc_gaze.estimation.features import Features
from emc_gaze.faces.face import Face
from emc_gaze.messages.decode import face_id_from_msg, screen_from_msg, stamp_s, target_from_msg
from emc_gaze.settings import Settings
from emc_gaze_msgs import srv
from emc_gaze_ros.links import FACES, FEATURES, RAW_GAZES, Handover
from emc_gaze_ros.memory import MemoryTopics
from emc_gaze_ros.messages.calibration import INACTIVE, report_to_msg, status_from_error
from emc_gaze_ros.messages.routines import point_from_msg
from emc_gaze_ros.options import Options
from emc_gaze_ros.point_in_frame import PointInFrame
from emc_gaze_ros.routines import RoutineServer
from emc_gaze_ros.stage import StageNode

_TICK_S = 0.1
_STOPPED_CAMERA_S = 10.0


class CalibrationNode(StageNode):
    def __init__(self, name: str, handover: Handover) -> None:
        super().__init__(name, handover)
        self._gazes = self.outlet(RAW_GAZES)
        self._awaited: tuple[Collection, Future] | None = None
        self._in_frame: PointInFrame | None = None  # The awaited target, if its position is in a TF frame.
        # Steady, so that a request times out even while simulated time stands still.
        self._ticks = self.create_timer(_TICK_S, self._on_tick, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self._ticks.cancel()
        # It runs in every state of the node, as the latched topics outlast a deactivation.
        self._ageing = self.create_timer(AGE_PERIOD_S, self._on_age, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self._ageing.cancel()
        self._aged_s, self._frameless_s = 0.0, 0.0
        self._serve("start", srv.StartCalibration, self._start)
        self._serve("collect", srv.CollectTarget, self._collect)
        self._serve("discard", srv.DiscardTarget, self._discard)
        self._serve("fit", srv.FitCalibration, self._fit)
        self._serve("reset", srv.ResetCalibration, self._reset)
        self._serve("save", srv.SaveProfile, self._save)
        self._serve("save_without_pixels", srv.SaveProfile, partial(self._save, eye_pixels=False))
        self._serve("load", srv.LoadProfile, self._load)
        self._serve("list", srv.ListProfiles, self._list)
        self._serve("delete", srv.DeleteProfile, self._delete)
        self._serve("click", srv.Click, self._click)
        self._serve("forget_clicks", srv.ForgetClicks, self._forget_clicks)
        self._routines = RoutineServer(self)
        self._memory = MemoryTopics(self, self._routines.publish_state)

    def configure(self) -> None:
        self._calibrator = Calibrator(open_model(self.settings.model), self.options.screen, self.settings)
        self._conductor = self._routines.conductor = Conductor(self._calibrator)
        if self.options.profile:
            self._calibrator.load(self.options.profile, stays=True)
        self._memory.configure(self._conductor)
        self._aged_s = self._age_clock_s()
        self._ageing.reset()

    def change(self, settings: Settings, options: Options) -> None:
        self._calibrator.screen, self._calibrator.settings = options.screen, settings
        self._routines.publish_state()

    def activate(self) -> None:
        self._memory.activate()
        self.listen(FACES, self._on_faces)
        self.listen(FEATURES, self._on_features)
        self.while_active.callback(self._reply_if_collected)
        self.while_active.callback(self._calibrator.cancel)
        self.while_active.callback(self._routines.cancel)
        self._routines.publish_state()

    def _on_features(self, frame: list[Features], header: Header) -> None:
        if screen_frame := self.options.screen_frame:
            self._gazes.send(apply_at(self._calibrator, frame, self.locate(screen_frame, header)), header)
        else:
            self._gazes.send(self._calibrator.apply(frame), header)

    def _on_faces(self, faces: list[Face], header: Header) -> None:
        self._memory.see(faces, stamp_s(header), self._routines.now_s())
        if self._awaited and self._in_frame:
            self._in_frame.place(self._awaited[0], self.frames, header)
        self._calibrator.feed(faces)
        self._routines.feed(faces)
        self._reply_if_collected()
        self._frameless_s = 0.0
        self._publish_changes()

    def _on_age(self) -> None:
        before_s, self._aged_s = self._aged_s, self._age_clock_s()
        step_s = max(self._aged_s - before_s, 0.0) if before_s else 0.0  # Simulated time is zero until it is heard.
        self._frameless_s += step_s
        if self._frameless_s > _STOPPED_CAMERA_S:
            self._calibrator.feed([])
            self._memory.see_nobody()
        self._calibrator.age(step_s)
        self._reply_if_collected()
        self._publish_changes()

    def _age_clock_s(self) -> float:
        return self._routines.now_s() if self.get_parameter("use_sim_time").value else time.monotonic()

    def _publish_changes(self) -> None:
        if self._memory.publish() or self._routines.state_is_stale():
            self._routines.publish_state()

    def _on_tick(self) -> None:
        self._calibrator.tick(time.monotonic())
        self._reply_if_collected()

    def _reply_if_collected(self) -> None:
        if self._awaited and self._awaited[0].done:
            self.resolve(self._awaited[1])
            self._awaited = None
            self._ticks.cancel()

    def _serve(self, verb: str, service_type: Any, handler: Callable[[Any, Any], str | Awaitable[str]]) -> None:
        """`handler` fills the response, and returns the sentence of a success or raises a `GazeError`."""

        async def respond(request: Any, response: Any) -> Any:
            if not self.active:
                response.status = INACTIVE
                return response
            try:
                outcome = handler(request, response)
                response.status.message = await outcome if inspect.isawaitable(outcome) else outcome
                self._memory.publish()
                self._routines.publish_state()
            except GazeError as error:
                response.status = status_from_error(error)
            return response

        # In the node's own group, a request that awaits would hold up every frame.
        self.create_service(service_type, f"calibration/{verb}", respond, callback_group=ReentrantCallbackGroup())

    def _start(self, request: Any, _: Any) -> str:
        self._calibrator.claim(request.client, time.monotonic(), to_start=True)
        self._calibrator.start(screen_from_msg(request.screen), face_id_from_msg(request.face_id))
        return "Started. Show each target and collect it, then fit."

    async def _collect(self, request: Any, response: Any) -> str:
        self._calibrator.claim(request.client, time.monotonic())
        in_frame = PointInFrame.of_request(request)
        target = in_frame.target if in_frame else target_from_msg(request.target)
        collection = self._calibrator.collect(target, time.monotonic(), self._routines.now_s())
        done = Future()
        self._awaited, self._in_frame = (collection, done), in_frame
        self._ticks.reset()
        await done
        if collection.error:
            raise collection.error
        response.index, response.samples = collection.target_index, len(collection.frames)
        return f"Kept {response.samples} frames as target {response.index}."

    def _discard(self, request: Any, _: Any) -> str:
        self._calibrator.claim(request.client, time.monotonic())
        self._calibrator.discard(request.index)
        return f"Discarded target {request.index}."

    def _fit(self, request: Any, response: Any) -> str:
        self._calibrator.claim(request.client, time.monotonic())
        response.report = report_to_msg(self._calibrator.fit())
        return f"Calibrated. Targets fitted: {len(response.report.targets)}."

    def _reset(self, request: Any, _: Any) -> str:
        dropped = self._calibrator.reset(face_id_from_msg(request.face_id), everyone=request.everyone)
        self._reply_if_collected()
        return f"Calibrations dropped: {dropped}. Still in use: {len(self._calibrator.owners.calibrations)}."

    def _save(self, request: Any, _: Any, *, eye_pixels: bool = True) -> str:
        self._calibrator.save(request.name, face_id_from_msg(request.face_id), eye_pixels=eye_pixels)
        return f"Saved as {self._calibrator.folder.path(request.name)}."

    def _load(self, request: Any, response: Any) -> str:
        response.report = report_to_msg(self._calibrator.load(request.name, face_id_from_msg(request.face_id)))
        return f"Loaded {request.name!r}."

    def _list(self, _: Any, response: Any) -> str:
        response.names = self._calibrator.folder.names()
        return f"Saved profiles: {len(response.names)}."

    def _delete(self, request: Any, _: Any) -> str:
        self._calibrator.delete(request.name)
        self._reply_if_collected()
        return f"Deleted {request.name!r}."

    def _click(self, request: Any, response: Any) -> str:
        point, face_id = point_from_msg(request.point), face_id_from_msg(request.face_id)
        response.accepted = self._conductor.click(point, self._routines.now_s(), face_id)
        return "Learnt from the click." if response.accepted else "The eyes seem to have been elsewhere."

    def _forget_clicks(self, request: Any, _: Any) -> str:
        self._conductor.forget_clicks(face_id_from_msg(request.face_id))
        return "The explicit calibration is in use."
