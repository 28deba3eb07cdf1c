"""Stands in for the face mesh where only the eyes were rendered: the truth, plus the errors that the mesh makes.

The errors are, in order: the eyes' common shift across and down, and half their difference, in millimetres; the head's
yaw and pitch in degrees; and the face's size in percent. They were fitted on 41 rendered people.
"""

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.geometry.angles import angles_from_direction
from emc_gaze.geometry.camera import Intrinsics
from emc_gaze.geometry.head import rigid_template_m, view_frame
from emc_gaze.geometry.mesh import EYE_CORNERS, LANDMARK_COUNT, RIGID
from emc_gaze_training.simulator.close_up import CloseUp
from emc_gaze_training.simulator.person import Person
from emc_gaze_training.simulator.randomness import Random
from emc_gaze_training.simulator.vectors import MM_PER_M, head_rotation

# Rows: always; for a radian of the head's yaw, and of its pitch; and of the eyes' yaw and pitch in the head.
_SYSTEMATIC = np.array(
    [
        [0, -0.8, -0.27, 0, 0, -0.72, 1.1],
        [1.9, 0, 0, -0.28, 3.3, 0, 0],
        [0, -3.9, 0.44, 0, 0, -11, -2.4],
        [2.07, 0, 0, 0, 0.45, 0, 0],
        [0, -1.86, -0.24, 0, 0, -2, 1.3],
    ]
)
_BY_PERSON = np.array([0.29, 0.37, 0.58, 0.13, 0.91, 2.85, 2.5])
_BY_FRAME = np.array([0.45, 0.4, 0.37, 0.23, 1.5, 1.5, 1.3])
# Assumed, not fitted: the roll's error, and how much of a wide or narrow eye spacing the whole face shares.
_ROLL_DEG = 0.5
_SIZE_PER_SPACING = 0.7
_USUAL_SPACING_MM = 62.2


class ErringMesh:
    """For one person. It places the rigid points and the eyes' middles, from which pose and patches come."""

    def __init__(self, person: Person, camera: Intrinsics, random: Random) -> None:
        self._camera, self._random = camera, random
        spacing_mm = np.linalg.norm(np.diff(person.anatomy.eye_centres_mm, axis=0))
        self._own = random.normal(0, _BY_PERSON)
        self._own[-1] += 100 * _SIZE_PER_SPACING * np.log(spacing_mm / _USUAL_SPACING_MM)

    def landmarks_px(self, shot: CloseUp) -> Array:
        truth, camera, random = shot.truth, self._camera, self._random
        left, right = shot.middles_m / shot.middles_m[:, 2:]
        optical_from_view, distance_m = view_frame(truth.origin_m, right - left), np.linalg.norm(truth.origin_m)
        view_from_head = optical_from_view.T @ truth.head_rotation
        head_rad, gaze_rad = angles_from_direction(
            np.array([-view_from_head[:, 2], truth.direction @ optical_from_view])
        )
        errors = np.r_[1, head_rad, gaze_rad - head_rad] @ _SYSTEMATIC + self._own + random.normal(0, _BY_FRAME)
        common_mm, apart_mm, turn_deg, size_percent = np.split(errors, [2, 4, 6])

        # On the view frame's image plane, as `rigid_in_view` gives them.
        points = np.zeros((LANDMARK_COUNT, 3))
        rotation = view_from_head @ head_rotation(turn_deg[0], turn_deg[1], random.normal(0, _ROLL_DEG))
        points[RIGID] = rigid_template_m() @ rotation.T * np.exp(size_percent / 100) / distance_m
        middles_m = shot.middles_m @ optical_from_view
        shifts_m = (common_mm + np.outer([-1, 1], apart_mm)) / MM_PER_M
        points[EYE_CORNERS, :2] = (middles_m[:, :2] / middles_m[:, 2:] + shifts_m / distance_m)[:, None]
        image_px = camera.project(np.c_[points[:, :2], np.ones(LANDMARK_COUNT)] @ optical_from_view.T)
        return np.asarray(np.c_[image_px, points[:, 2] * camera.fx_px / optical_from_view[2, 2] ** 1.5], np.float32)
