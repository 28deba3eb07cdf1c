"""The tracker as one process for each node."""

from pathlib import Path

from ament_index_python import get_package_share_path
from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.events.process import ProcessExited
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from emc_gaze_ros.graph import ALL_NODES, ARGUMENTS, EXIT_BAD_SETTINGS, NAMESPACE, NODES, PACKAGE, environment

SHARE = get_package_share_path(PACKAGE)


def stop_on_bad_settings(event: ProcessExited, _: LaunchContext) -> Shutdown | None:
    """Starting the node again would only repeat its complaint."""
    return Shutdown(reason="a node refused its settings") if event.returncode == EXIT_BAD_SETTINGS else None


def nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    arguments = {name: given[name] for name in ARGUMENTS if given[name]}
    params_file = Path(given["params_file"]).expanduser().resolve(strict=True)
    # As text, since a path may look like YAML: each node converts to its parameter's type.
    overrides = [{name: ParameterValue(value, value_type=str)} for name, value in arguments.items()]
    if given["use_sim_time"]:
        overrides.append({"use_sim_time": ParameterValue(LaunchConfiguration("use_sim_time"), value_type=bool)})
    without = given["without"].replace(",", " ").split()
    if unknown := set(without) - {spec.name for spec in ALL_NODES}:
        raise ValueError(f"without:= takes names among {', '.join(spec.name for spec in NODES)}, not {min(unknown)!r}.")
    return [
        Node(
            package=PACKAGE,
            executable=spec.name,
            name=spec.name,
            namespace=given["namespace"] or "/",
            parameters=[params_file, *overrides],
            additional_env=environment(SHARE),
            output="screen",
            respawn=True,
            respawn_delay=1.0,
            on_exit=stop_on_bad_settings,
        )
        for spec in ALL_NODES
        if spec.wanted(arguments) and spec.name not in without
    ]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("namespace", default_value=NAMESPACE, description="Namespace of nodes and topics."),
            DeclareLaunchArgument(
                "params_file", default_value=str(SHARE / "config" / "tracker.yaml"), description="Parameters."
            ),
            DeclareLaunchArgument("without", default_value="", description="Nodes to leave out, between commas."),
            DeclareLaunchArgument("use_sim_time", default_value="", description="Whether time comes from /clock."),
            *(DeclareLaunchArgument(name, default_value="", description=text) for name, text in ARGUMENTS.items()),
            OpaqueFunction(function=nodes),
        ]
    )
