"""What the launch files share. They run on the system's Python, so this may not import `emc_gaze`."""

import difflib
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from ament_index_python import get_package_share_path
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, EmitEvent, GroupAction, OpaqueFunction
from launch.events.process import ProcessExited, ShutdownProcess
from launch.logging import get_logger
from launch_ros.actions import Node

from emc_gaze_ros.arguments import Launched, given_to, is_true, listed_parameters
from emc_gaze_ros.graph import ALL_NODES, EXIT_BAD_SETTINGS, NAMESPACE, NODES, PACKAGE, WHOLE_TRACKER
from emc_gaze_ros.include import include_of

_DEFAULTS = get_package_share_path(PACKAGE) / "config" / "tracker.yaml"
_PARAMETERS = listed_parameters(_DEFAULTS)
# Every parameter is an argument. Its default is empty, which leaves the value to the parameter file.
_ARGUMENTS = {
    "namespace": (NAMESPACE, "Namespace of nodes and topics."),
    "params_file": (str(_DEFAULTS), "Parameters. An argument that is given comes before this file."),
    "without": ("", "Nodes to leave out, between commas."),
    "one_process": ("false", "Whether all nodes share one process, which needs less memory and CPU."),
    "use_sim_time": ("", "Whether time comes from /clock."),
} | {name: ("", text) for name, text in _PARAMETERS.items()}
_READ_BY_LAUNCH = {"emulate_tty", "launch-prefix", "launch-prefix-filter", "sigkill_timeout", "sigterm_timeout"}


class Launch:
    """Our processes. They stop together, and leave those of an enclosing launch file running."""

    def __init__(self, given: dict[str, str]) -> None:
        self.arguments = {name: given.get(name, default) for name, (default, _) in _ARGUMENTS.items()}
        self._params_file = Path(self.arguments["params_file"] or _DEFAULTS).expanduser().resolve()
        if not self._params_file.is_file():
            raise ValueError(f"There is no params_file at {self._params_file}.")
        self.processes: list[Node] = []

    def values_for(self, node_names: Iterable[str]) -> dict[str, Any]:
        """What these nodes will be given, by the parameter file or as arguments."""
        return given_to(node_names, ["--params-file", str(self._params_file)]) | self._given_parameters()

    def add_tracker(self, left_out: Iterable[str] = ()) -> None:
        without = [*self.arguments["without"].replace(",", " ").split(), *left_out]
        names = [spec.name for spec in ALL_NODES]
        if unknown := set(without) - set(names):
            choices = ", ".join(spec.name for spec in NODES)
            raise ValueError(f"without:= takes names among {choices}, not {min(unknown)!r}.")
        values = self.values_for(names)
        wanted = [spec.name for spec in ALL_NODES if spec.wanted(values) and spec.name not in without]
        options: dict[str, Any] = {"respawn": True, "respawn_delay": 1.0, "on_exit": self._stop_on_bad_settings}
        if self._flag("one_process") and wanted:
            self._add(WHOLE_TRACKER, Launched(nodes=wanted), **options)
        else:
            for name in wanted:
                self._add(name, Launched(), name=name, **options)

    def add_player(self) -> None:
        # The player is the source of simulated time, and does not follow it.
        self._add("player", Launched(), follows_clock=False, name="player", on_exit=self._stop())

    def _add(self, executable: str, launched: Launched, *, follows_clock: bool = True, **options: Any) -> None:
        parameters: list[object] = [self._params_file]
        if follows_clock and self.arguments["use_sim_time"]:
            parameters.append({"use_sim_time": self._flag("use_sim_time")})
        launched = replace(launched, arguments=self._given_parameters(), is_first=not self.processes)
        self.processes.append(
            Node(
                package=PACKAGE,
                executable=executable,
                namespace=self.arguments["namespace"] or "/",
                parameters=parameters,
                additional_env=launched.environment(),
                output="screen",
                **options,
            )
        )

    def _given_parameters(self) -> dict[str, str]:
        return {name: value for name, value in self.arguments.items() if name in _PARAMETERS and value}

    def _flag(self, name: str) -> bool:
        value = self.arguments[name]
        if is_true(value) or value == "1":
            return True
        if value.lower() in ("false", "no", "off", "0", ""):
            return False
        raise ValueError(f"{name}:= takes true or false, not {value!r}.")

    def _stop(self) -> Action:
        """A launch that has nothing else to run then ends by itself."""
        return EmitEvent(event=ShutdownProcess(process_matcher=lambda process: process in self.processes))

    def _stop_on_bad_settings(self, event: ProcessExited, _: LaunchContext) -> Action | None:
        """Starting the node again would only repeat its complaint."""
        if event.returncode != EXIT_BAD_SETTINGS:
            return None
        get_logger(PACKAGE).error("A node refused its settings, so the tracker stops.")
        return self._stop()


def describe(fill: Callable[[Launch], None]) -> LaunchDescription:
    """`fill` adds the processes, and raises a `ValueError` for a bad argument."""

    def processes(context: LaunchContext) -> list[Node]:
        include = include_of(description, context)
        # The one argument that means the same in every launch file.
        given = {"use_sim_time": context.launch_configurations["use_sim_time"]} | include.arguments
        _warn_of_unused(given, context)
        try:
            launch = Launch(given)
            fill(launch)
        except ValueError as error:
            if include.is_whole_launch:
                raise
            get_logger(PACKAGE).error(f"The tracker does not start. {error}")
            return []
        return launch.processes

    declared = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in _ARGUMENTS.items()
    ]
    # In a group, or our empty `frame_id` would replace the default of a driver that is included after us.
    description = LaunchDescription([GroupAction([*declared, OpaqueFunction(function=processes)])])
    return description


def _warn_of_unused(given: dict[str, str], context: LaunchContext) -> None:
    logger = get_logger(PACKAGE)
    for name in sorted(given.keys() - _ARGUMENTS.keys() - _READ_BY_LAUNCH):
        nearest = difflib.get_close_matches(name, list(_ARGUMENTS), n=1)
        logger.warning(f"Unknown argument {name!r}." + (f" Did you mean {nearest[0]!r}?" if nearest else ""))
    around = context.launch_configurations
    if names := [name for name, (default, _) in _ARGUMENTS.items() if name not in given and around[name] != default]:
        logger.warning(
            f"The tracker does not take the enclosing launch file's {', '.join(names)}. "
            "If that is meant for the tracker, pass it in the include."
        )
