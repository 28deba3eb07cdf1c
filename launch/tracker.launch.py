"""The tracker as one process for each node."""

from launch import LaunchDescription

from emc_gaze_ros.launching import describe, given_arguments, tracker_nodes


def generate_launch_description() -> LaunchDescription:
    return describe(lambda context: tracker_nodes(context, given_arguments(context)))
