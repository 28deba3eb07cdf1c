"""A bag through the tracker's nodes, on the bag's time. It ends with the bag."""

from contextlib import closing

from ament_index_python import get_package_share_path
from launch import Action, LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from emc_gaze.bags.reader import Bag
from emc_gaze_ros.graph import NAMESPACE, PACKAGE, environment
from emc_gaze_ros.playing import played_image_topic

SHARE = get_package_share_path(PACKAGE)


def actions(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    with closing(Bag(given["bag"], given["bag_topic"])) as bag:
        images = played_image_topic(bag)
    # Absolute, since ROS would read a folder called 1e3 as a number.
    values = {"bag": str(bag.path.absolute()), "bag_topic": bag.frames_topic, "loop": given["loop"] or "false"}
    texts = {name: ParameterValue(value, value_type=str) for name, value in values.items()}
    player = Node(
        package=PACKAGE,
        executable="player",
        name="player",
        namespace=given["namespace"] or "/",
        parameters=[texts | {"bag_rate": float(given["bag_rate"])}],
        additional_env=environment(SHARE),
        output="screen",
        on_exit=Shutdown(reason="the player has ended"),
    )
    without = [given.get("without", ""), "camera", "" if images else "landmarks"]
    arguments = {"use_sim_time": "true", "image_topic": images, "reliable_images": "true", "without": ",".join(without)}
    tracker = str(SHARE / "launch" / "tracker.launch.py")
    return [IncludeLaunchDescription(tracker, launch_arguments=arguments.items()), player]


def generate_launch_description() -> LaunchDescription:
    """It takes the arguments of tracker.launch.py too."""
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="The bag's folder, or one .mcap or .db3 file."),
            DeclareLaunchArgument("bag_topic", default_value="", description="Its faces or images, if it has several."),
            DeclareLaunchArgument("bag_rate", default_value="1", description="Speed. 0 waits for each frame's gaze."),
            DeclareLaunchArgument("loop", default_value="", description="Whether the bag starts again at its end."),
            DeclareLaunchArgument("namespace", default_value=NAMESPACE, description="Namespace of nodes and topics."),
            OpaqueFunction(function=actions),
        ]
    )
