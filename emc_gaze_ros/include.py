"""Tells the arguments that were meant for our launch file from those of the files around it.

launch keeps the arguments of a file, its parents and its earlier siblings in one table, where a robot's `model` is
its URDF. Only the action that included us knows which were passed to us. `ros2 launch` uses such an action too.
"""

import inspect
import traceback
from dataclasses import dataclass

from launch import LaunchContext, LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions


@dataclass(frozen=True)
class Include:
    arguments: dict[str, str]  # Those that were passed to us.
    is_whole_launch: bool  # Nothing else is being launched.


def include_of(description: LaunchDescription, context: LaunchContext) -> Include:
    """Call it from an action of `description`."""
    # launch has no call that names the including action. But it visits actions by recursion, so that one is above us.
    frames = traceback.walk_stack(inspect.currentframe())
    above = [value for frame, _ in frames for value in frame.f_locals.values()]
    action = next((each for each in above if isinstance(each, IncludeLaunchDescription)), None)
    if action is None or action.launch_description_source.get_launch_description(context) is not description:
        return Include({}, is_whole_launch=False)
    names = [
        perform_substitutions(context, normalize_to_list_of_substitutions(name)) for name, _ in action.launch_arguments
    ]
    root = getattr(context.get_locals_as_dict().get("event"), "launch_description", None)
    return Include(
        {name: context.launch_configurations[name] for name in names},
        is_whole_launch=root is not None and list(root.entities) == [action],
    )
