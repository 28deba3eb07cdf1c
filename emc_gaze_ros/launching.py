"""What the launch files share. They run on the system's Python, so this may not import `emc_gaze`."""

import difflib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from ament_index_python import get_package_share_path
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, OpaqueFunction, Shutdown
from launch.events.process import ProcessExited
from launch.logging import get_logger
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from emc_gaze_ros.arguments import Launched, given_to, listed_parameters
from emc_gaze_ros.graph import ALL_NODES, EXIT_BAD_SETTINGS, NAMESPACE, NODES, PACKAGE

_DEFAULTS = get_package_share_path(PACKAGE) / "config" / "tracker.yaml"
_PARAMETERS = listed_parameters(_DEFAULTS)
_OTHER_ARGUMENTS = {
    "namespace": (NAMESPACE, "Namespace of nodes and topics."),
    "params_file": (str(_DEFAULTS), "Parameters. An argument that is given comes before this file."),
    "without": ("", "Nodes to leave out, between commas."),
    "use_sim_time": ("", "Whether time comes from /clock."),
}
_MISSPELT_LIKENESS = 0.85


def describe(actions: Callable[[LaunchContext], list[Action]]) -> LaunchDescription:
    """Every parameter is an argument. Its default is empty, which leaves the value to the parameter file."""
    arguments = _OTHER_ARGUMENTS | {name: ("", text) for name, text in _PARAMETERS.items()}
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in arguments.items()
    ]
    # In a group, or our empty `frame_id` would replace the default of a driver that is included after us.
    return LaunchDescription([GroupAction([*declared, OpaqueFunction(function=actions)])])


def given_arguments(context: LaunchContext) -> dict[str, str]:
    """The parameters that were given as launch arguments."""
    known = [*_PARAMETERS, *_OTHER_ARGUMENTS]
    for name in context.launch_configurations.keys() - known:
        # Only a warning: the name may be an argument of an enclosing launch file.
        for nearest in difflib.get_close_matches(name, known, n=1, cutoff=_MISSPELT_LIKENESS):
            get_logger(PACKAGE).warning(f"Unknown argument {name!r}. Did you mean {nearest!r}?")
    return {name: value for name, value in context.launch_configurations.items() if name in _PARAMETERS and value}


def values_for(node_names: Iterable[str], context: LaunchContext, arguments: dict[str, str]) -> dict[str, Any]:
    """What these nodes will be given, by the parameter file or as arguments."""
    return given_to(node_names, ["--params-file", str(_params_file(context))]) | arguments


def tracker_nodes(context: LaunchContext, arguments: dict[str, str], left_out: Iterable[str] = ()) -> list[Node]:
    without = [*context.launch_configurations["without"].replace(",", " ").split(), *left_out]
    names = [spec.name for spec in ALL_NODES]
    if unknown := set(without) - set(names):
        raise ValueError(f"without:= takes names among {', '.join(spec.name for spec in NODES)}, not {min(unknown)!r}.")
    values = values_for(names, context, arguments)
    wanted = [spec.name for spec in ALL_NODES if spec.wanted(values) and spec.name not in without]
    sim_time = {"use_sim_time": ParameterValue(LaunchConfiguration("use_sim_time"), value_type=bool)}
    return [
        node(
            name,
            context,
            Launched(arguments, is_first=name == wanted[0]),
            *([sim_time] if context.launch_configurations["use_sim_time"] else []),
            respawn=True,
            respawn_delay=1.0,
            on_exit=_stop_on_bad_settings,
        )
        for name in wanted
    ]


def node(name: str, context: LaunchContext, launched: Launched, *parameters: dict[str, Any], **options: Any) -> Node:
    return Node(
        package=PACKAGE,
        executable=name,
        name=name,
        namespace=context.launch_configurations["namespace"] or "/",
        parameters=[_params_file(context), *parameters],
        additional_env=launched.environment(),
        output="screen",
        **options,
    )


def _params_file(context: LaunchContext) -> Path:
    return Path(context.launch_configurations["params_file"]).expanduser().resolve(strict=True)


def _stop_on_bad_settings(event: ProcessExited, _: LaunchContext) -> Shutdown | None:
    """Starting the node again would only repeat its complaint."""
    return Shutdown(reason="a node refused its settings") if event.returncode == EXIT_BAD_SETTINGS else None
