"""The nodes of one process, whose callbacks run one at a time."""

import sys
import time
import traceback
from collections.abc import Callable, Sequence
from functools import partial
from pkgutil import resolve_name

import rclpy
from rclpy.logging import get_logger
from rclpy.signals import SignalHandlerOptions

from emc_gaze.camera.source_names import shown_source
from emc_gaze.errors import SettingsError
from emc_gaze_ros.arguments import Launched, given_to, with_text_quoted, without_flag
from emc_gaze_ros.diagnostics import Diagnostics
from emc_gaze_ros.frames import Frames
from emc_gaze_ros.graph import EXIT_BAD_SETTINGS, PACKAGE, NodeSpec
from emc_gaze_ros.links import Handover
from emc_gaze_ros.network import Network
from emc_gaze_ros.open_files import keep_shared_memory_private
from emc_gaze_ros.options import Options
from emc_gaze_ros.parameters import FIELDS, TEXT
from emc_gaze_ros.stage import StageNode
from emc_gaze_ros.turns import TurnTakingExecutor

_FIRST_DISCOVERY_S = 1.0  # Fast DDS can crash if a publisher is destroyed while it is being matched


class Graph:
    def __init__(self, specs: Sequence[NodeSpec], arguments: list[str]) -> None:
        self.handover: Handover = {}
        self.nodes: dict[str, StageNode] = {}
        self._frames = Frames()
        self._stopped = False
        self._launched = Launched.read() or Launched()
        given = given_to([spec.name for spec in specs], arguments) | self._launched.arguments
        self._network = Network(str(given.get("network", Options.network)))
        try:
            with self._network.applied():
                _start_ros(arguments)
                self._executor = TurnTakingExecutor()
                self._make_nodes(specs)
        except SettingsError as error:
            print(error, file=sys.stderr)
            raise SystemExit(EXIT_BAD_SETTINGS) from error
        keep_shared_memory_private()
        self._diagnostics = Diagnostics(self.nodes, self.handover)

    def __enter__(self) -> "Graph":
        return self

    def __exit__(self, *_: object) -> None:
        for node in reversed(self.nodes.values()):
            node.close()
        self._send_last_replies()
        self._executor.end_shortcuts()
        self._frames.close()
        self._executor.shutdown()
        for node in self.nodes.values():
            node.destroy_node()
        rclpy.shutdown()

    def spin(self) -> int:
        if not (self._network_is_as_asked() and all(node.autostart() for node in self.nodes.values())):
            time.sleep(_FIRST_DISCOVERY_S)
            return EXIT_BAD_SETTINGS
        while not self._stopped:
            self._spin_once()
        return 0

    def stop(self) -> None:
        """Ends `spin`, from any thread."""
        self._stopped = True
        self._executor.create_task(lambda: None)  # `spin_once` returns only when it has had work.

    def _make_nodes(self, specs: Sequence[NodeSpec]) -> None:
        parameters: dict[str, object] = {}
        # Last stage first: each node is then ready before its input starts to flow.
        for spec in reversed(specs):
            wanted = spec.name in self._launched.nodes if self._launched.nodes else spec.wanted(parameters)
            if wanted or len(specs) == 1:
                node = self.nodes[spec.name] = resolve_name(spec.implementation)(spec.name, self.handover)
                node.frames, node.shortcut = self._frames, self._shortcut
                self._executor.add_node(node)
                parameters |= node.values

    def _network_is_as_asked(self) -> bool:
        try:
            self._network.check({name: node.values["network"] for name, node in self.nodes.items()})
        except SettingsError as error:
            get_logger(PACKAGE).error(str(error))
            return False
        if self._launched.is_first:
            self._network.announce()
        return True

    def _spin_once(self) -> None:
        _logging_errors(self._executor.spin_once)

    def _shortcut(self, callback: Callable[[], None]) -> Callable[[], None]:
        return self._executor.shortcut(partial(_logging_errors, callback))

    def _send_last_replies(self) -> None:
        """To the requests that closing cancelled. Else their clients wait for ever, and so does Humble's executor."""
        for _ in range(2):  # The first task may run ahead of those that wait, but the second follows them.
            task = self._executor.create_task(lambda: None)
            while not task.done():
                self._spin_once()


def _start_ros(arguments: list[str]) -> None:
    # ROS would ignore the setting, and log it with its secret.
    if names := FIELDS.keys() & without_flag(arguments):
        raise SettingsError(f"Give a parameter as: --ros-args -p {min(names)}:=VALUE")
    try:
        rclpy.init(args=with_text_quoted(arguments, TEXT), signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:  # rcl's errors have no public type.
        cause = str(error)
        for word in arguments:
            cause = cause.replace(word, shown_source(word))
        raise SettingsError(f"ROS cannot start with these arguments and parameter files: {cause}") from error


def _logging_errors(work: Callable[[], None]) -> None:
    try:
        work()
    except Exception:  # noqa: BLE001 (rclpy itself raises on a lifecycle request that the state forbids)
        get_logger(PACKAGE).error(traceback.format_exc(), throttle_duration_sec=5.0)
