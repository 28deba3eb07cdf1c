"""What every node shares: its parameters, its lifecycle, and its links to the other nodes."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeVar

from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from rclpy.qos import QoSProfile
from rclpy.task import Future
from std_msgs.msg import Header

from emc_gaze.errors import GazeError, SettingsError
from emc_gaze.geometry.transform import Transform
from emc_gaze.settings import PRESETS, Settings, refuse_unknown
from emc_gaze_ros import parameters
from emc_gaze_ros.arguments import Launched
from emc_gaze_ros.frames import FrameError, Frames
from emc_gaze_ros.graph import NAMESPACE
from emc_gaze_ros.links import Handover, Link, Listener, Outlet
from emc_gaze_ros.options import Options
from emc_gaze_ros.qos import PREFIX as QOS_PREFIX
from emc_gaze_ros.qos import overridable

T = TypeVar("T")

_DEMAND_PERIOD_S = 0.25
_TF_GRACE_S = 1.0  # A listener that has just started knows no frame yet.
_WARNING_PERIOD_S = 5.0


class StageNode(LifecycleNode):
    """A subclass fills in `configure`, `activate` and `change`, which report trouble by raising a `GazeError`."""

    frames: Frames  # Shared by the nodes of a process, and set before the first transition.
    shortcut: Callable[[Callable[[], None]], Callable[[], None]]  # Likewise: see `TurnTakingExecutor`.

    def __init__(self, name: str, handover: Handover) -> None:
        super().__init__(name, namespace=NAMESPACE)
        self.settings, self.options = Settings(), Options()
        self.configured = self.active = False
        self.while_active = ExitStack()  # Unwound on deactivation.
        self.values: dict[str, Any] = {}  # With their secrets, which the ROS parameters lack.
        self._handover = handover
        self._warn_of_frame_s: dict[str, float] = {}
        given = {parameter: override.value for parameter, override in self._parameter_overrides.items()}
        given |= (Launched.read() or Launched()).arguments
        for parameter in parameters.names_of(name):  # The preset comes before what it sets.
            preset = PRESETS.get(str(self.values.get("preset")), {})
            default = preset.get(parameter, parameters.FIELDS[parameter].default)
            # The range is added once the value has passed, so that a bad one fails at configure time, with a sentence.
            descriptor = parameters.descriptor(parameter, with_range=False)
            value = self.values[parameter] = parameters.as_meant(parameter, given.get(parameter, default))
            self.declare_parameter(parameter, parameters.shown(parameter, value), descriptor, ignore_override=True)
        self._warn_of_misspelt_parameters()
        self.add_on_set_parameters_callback(self._on_set_parameters)

    def configure(self) -> None:
        """Builds the stage from `settings` and `options`."""

    def activate(self) -> None:
        """Starts the flow of frames. Whatever must stop again goes onto `while_active`."""

    def change(self, settings: Settings, options: Options) -> None:
        """Applies new values to the configured stage, or raises and leaves it as it was."""

    def outlet(self, link: Link[T]) -> Outlet[T]:
        return Outlet(self, link, self._handover)

    def listen(self, link: Link[T], listener: Listener[T], until: ExitStack | None = None) -> None:
        """Receives a link while active: by direct call when it is produced in this process, else by its topic."""
        if link.topic in self._handover:
            guarded = partial(self._guarded, listener)
            self._handover[link.topic].append(guarded)
            (until or self.while_active).callback(self._handover[link.topic].remove, guarded)
        else:
            decode = link.decoder()
            self.subscribe(
                link.message_type,
                link.topic,
                lambda sent: listener(decode(sent), sent.header),
                link.depth,
                until,
            )

    def subscribe(
        self,
        message_type: Any,
        topic: str,
        callback: Callable[[Any], None],
        qos: QoSProfile | int,
        until: ExitStack | None = None,
    ) -> None:
        """Subscribes while active, or until `until` is closed."""
        subscription = self.create_subscription(
            message_type, topic, partial(self._guarded, callback), **overridable(self, topic, "subscription", qos)
        )
        (until or self.while_active).callback(self.destroy_subscription, subscription)

    def every(self, period_s: float, callback: Callable[[], None], until: ExitStack | None = None) -> None:
        """Calls back while active, or until `until` is closed, also when simulated time stands still."""
        timer = self.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))
        (until or self.while_active).callback(self.destroy_timer, timer)

    def on_demand(self, wanted: Callable[[], object], start: Callable[[ExitStack], object]) -> None:
        """Calls `start` when `wanted` becomes true, and closes the stack that it was given when that ends."""
        until, running = self.while_active.enter_context(ExitStack()), False

        def check() -> None:
            nonlocal running
            if bool(wanted()) != running:
                running = not running
                start(until) if running else until.close()

        self.every(_DEMAND_PERIOD_S, check)

    def resolve(self, future: Future) -> None:
        """Lets the request that awaits `future` go on. A frame that went around the executor has left it asleep."""
        future.set_result(None)
        self.executor.wake()

    def locate(self, frame: str, header: Header) -> Transform | None:
        """The pose of a TF frame in the header's. None, and a warning now and then, while TF cannot say."""
        try:
            pose = self.frames.lookup(frame, header)
        except FrameError as error:
            now_s = time.monotonic()
            if now_s >= self._warn_of_frame_s.setdefault(frame, now_s + _TF_GRACE_S):
                self._warn_of_frame_s[frame] = now_s + _WARNING_PERIOD_S
                self.get_logger().warning(str(error))
            return None
        self._warn_of_frame_s.pop(frame, None)
        return pose

    def autostart(self) -> bool:
        """False if the node was to start by itself and could not."""
        success = TransitionCallbackReturn.SUCCESS
        return self.values["autostart"] is False or bool(
            self.trigger_configure() == success and self.trigger_activate() == success
        )

    def close(self) -> None:
        self.active = False
        self.while_active.close()

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._transition("configure", self._configure)

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._transition("activate", self._activate)

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        return self._transition("deactivate", self.close)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.configured = False
        return TransitionCallbackReturn.SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.configured = False
        return self._transition("shut down", self.close)

    def _configure(self) -> None:
        self.settings, self.options = parameters.parse(self.values)
        self.configure()
        for name in self.values:
            if parameters.FIELDS[name].metadata["within"]:
                self.set_descriptor(name, parameters.descriptor(name, with_range=True))
        self.configured = True

    def _activate(self) -> None:
        self.activate()
        self.active = True

    def _transition(self, verb: str, action: Callable[[], None]) -> TransitionCallbackReturn:
        try:
            action()
        except Exception as error:  # noqa: BLE001 (rclpy would swallow it without a word)
            self.get_logger().error(f"Cannot {verb}: {error if isinstance(error, GazeError) else repr(error)}")
            self.close()
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def _on_set_parameters(self, changes: list[Parameter]) -> SetParametersResult:
        asked = {p.name: parameters.as_meant(p.name, p.value) for p in changes if p.name in self.values}
        # What was read from a parameter may be written back, as `ros2 param load` does, and the secret stays.
        changed = {
            name: value
            for name, value in asked.items()
            if value not in (self.values[name], parameters.shown(name, self.values[name]))
        }
        try:
            if self.configured and changed:
                if fixed := parameters.FIXED.intersection(changed):
                    raise SettingsError(f"Deactivate and clean up the node before changing {', '.join(sorted(fixed))}.")
                settings, options = parameters.parse(self.values | changed)
                self.change(settings, options)
                self.settings, self.options = settings, options
            elif changed:
                parameters.check_change(self.values, changed)
        except GazeError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.values |= changed
        # rclpy stores and publishes this very list. Humble has no callback that is meant for changing it.
        changes[:] = [
            Parameter(p.name, value=parameters.shown(p.name, self.values[p.name])) if p.name in asked else p
            for p in changes
        ]
        return SetParametersResult(successful=True)

    def _guarded(self, callback: Callable[..., None], *arguments: Any) -> None:
        try:
            callback(*arguments)
        except GazeError as error:
            self.get_logger().warning(str(error), throttle_duration_sec=_WARNING_PERIOD_S)

    def _warn_of_misspelt_parameters(self) -> None:
        # Only a warning: an enclosing launch file may set parameters for all of its nodes.
        for name in self._parameter_overrides:
            if self.has_parameter(name) or name.startswith(QOS_PREFIX):
                continue
            try:
                refuse_unknown("parameter", [name], parameters.FIELDS)
            except SettingsError as error:
                self.get_logger().warning(str(error))
