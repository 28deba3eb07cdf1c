"""A bag through the tracker's nodes, on the bag's time. It ends with the bag."""

import subprocess

from launch import LaunchDescription

from emc_gaze_ros.launching import Launch, describe


def played_image_topic(bag: str, bag_topic: str) -> str:
    """Asked of the Python that the nodes run on, since only that one can read bags."""
    command = ["python3", "-m", "emc_gaze_ros.played_topic", bag, bag_topic]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise ValueError(result.stderr.strip())
    return result.stdout.strip()


def add_replay(launch: Launch) -> None:
    values = launch.values_for(["player"])
    if not values.get("bag"):
        raise ValueError("Name the bag to play: bag:=FOLDER.")
    images = played_image_topic(values["bag"], values.get("bag_topic", ""))
    launch.arguments |= {"image_topic": images, "reliable_images": "true", "use_sim_time": "true"}
    launch.add_tracker(left_out=["camera"] if images else ["camera", "landmarks"])
    launch.add_player()


def generate_launch_description() -> LaunchDescription:
    return describe(add_replay)
