"""A gaze as a pose."""

import numpy as np

from emc_gaze.gaze import Gaze
from emc_gaze.geometry.angles import angles_from_direction
from emc_gaze.geometry.transform import Transform


def ray_pose(gaze: Gaze) -> Transform:
    """Between the eyes, with a body's axes (REP 103): x along the ray, y level and to the left, z up."""
    yaw_rad, _ = angles_from_direction(gaze.direction)
    left = np.array([np.cos(yaw_rad), 0, np.sin(yaw_rad)])
    return Transform(np.array([gaze.direction, left, np.cross(gaze.direction, left)]).T, gaze.origin)
