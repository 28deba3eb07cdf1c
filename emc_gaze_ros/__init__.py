"""The ROS 2 nodes: parameters and messages around the stages of `emc_gaze`."""
