"""The tracker: a process for each node, or one for all."""

from launch import LaunchDescription

from emc_gaze_ros.launching import Launch, describe


def generate_launch_description() -> LaunchDescription:
    return describe(Launch.add_tracker)
