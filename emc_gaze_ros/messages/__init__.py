"""Conversions between the objects of `emc_gaze` and ROS messages."""
