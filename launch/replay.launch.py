"""A bag through the tracker's nodes, on the bag's time. It ends with the bag."""

import subprocess

from launch import Action, LaunchContext, LaunchDescription
from launch.actions import Shutdown

from emc_gaze_ros.arguments import Launched
from emc_gaze_ros.launching import describe, given_arguments, node, tracker_nodes, values_for


def played_image_topic(bag: str, bag_topic: str) -> str:
    """Asked of the Python that the nodes run on, since only that one can read bags."""
    command = ["python3", "-m", "emc_gaze_ros.played_topic", bag, bag_topic]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise ValueError(result.stderr.strip())
    return result.stdout.strip()


def actions(context: LaunchContext) -> list[Action]:
    arguments = given_arguments(context)
    values = values_for(["player"], context, arguments)
    if not values.get("bag"):
        raise ValueError("Name the bag to play: bag:=FOLDER.")
    images = played_image_topic(values["bag"], values.get("bag_topic", ""))
    context.launch_configurations["use_sim_time"] = "true"
    tracker = tracker_nodes(
        context,
        arguments | {"image_topic": images, "reliable_images": "true"},
        left_out=["camera"] if images else ["camera", "landmarks"],
    )
    launched = Launched(arguments, is_first=not tracker)
    return [*tracker, node("player", context, launched, on_exit=Shutdown(reason="the player has ended"))]


def generate_launch_description() -> LaunchDescription:
    return describe(actions)
