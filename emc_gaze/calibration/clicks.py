"""Online calibration: people look where they click, so each click tells how a profile has drifted."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.calibration.fit.head import RidgeHead
from emc_gaze.calibration.fit.rls import Observation, RobustRls
from emc_gaze.calibration.fit.screen_fit import target_angles
from emc_gaze.calibration.profiles.profile import Profile
from emc_gaze.calibration.ray import gaze_from_features
from emc_gaze.estimation.features import Features, Reading
from emc_gaze.geometry.angles import angles_from_direction
from emc_gaze.geometry.screen import Plane, Point

# How far a profile may drift, as standard deviations. A bumped camera moves and turns the screen as one body.
_BIAS_RAD = math.radians(3)
_GAIN = 0.05
_SHIFT_M = 0.02
_TURN_RAD = math.radians(5)
_EMBEDDING_SHARE = 0.5  # of the model's own prior

_USUAL_ERROR_DEG = 2.5
_MIN_NOISE_RAD = math.radians(1)
_MAX_ERROR_RAD = math.radians(25)
_PLACES_TO_BLEND = (2, 6)  # none of the online head up to the first, all of it from the second


class Clicks:
    """Learns a change to the `explicit` profile, which itself stays as it was."""

    def __init__(self, explicit: Profile) -> None:
        self.explicit = explicit
        self.count = 0
        self._head = explicit.fine or explicit.coarse
        self._noise_rad = max(math.radians(explicit.error_deg or _USUAL_ERROR_DEG), _MIN_NOISE_RAD)
        self._embedding_rad = self._head.priors.embedding_rad * _EMBEDDING_SHARE
        self._rls = RobustRls(10 + self._head.embedding_weights.size)

    @property
    def blend(self) -> float:
        """The online head's share, 0..1. It grows with the places clicked: one place cannot speak for a screen."""
        return float(np.interp(self._rls.places, _PLACES_TO_BLEND, (0, 1)))

    def add(self, point: Point, frames: Sequence[Features]) -> bool:
        """Learn from a click and the valid frames just before it. False if the eyes seem to have been elsewhere."""
        explicit = self.explicit
        reading = frames[-1].fine if explicit.fine else frames[-1].coarse
        if reading is None:
            return False
        # Against the gaze that the person sees, which is made of both branches.
        gazes = [gaze_from_features(frame, explicit.screen, explicit) for frame in frames]
        pairs = np.array([(explicit.plane.position_m(point) - gaze.origin, gaze.direction) for gaze in gazes])
        angles_rad = angles_from_direction(pairs @ reading.optical_from_view)
        error_rad = np.median(angles_rad[:, 0] - angles_rad[:, 1], axis=0)
        if not math.hypot(*error_rad) <= _MAX_ERROR_RAD:
            return False
        click = Observation(point, self._design(point, reading) / self._noise_rad, error_rad / self._noise_rad)
        self._rls.update(click)
        self.count += click.trusted
        return click.trusted

    def profile(self) -> Profile:
        """The explicit profile, blended toward the online one. Its samples, and so its file, hold no click."""
        explicit = self.explicit
        bias, gain, motion, embedding = np.split(self.blend * self._rls.weights, [2, 4, 10])

        def changed(head: RidgeHead) -> RidgeHead:
            extra = embedding.reshape(-1, 2) * self._embedding_rad if head is self._head else 0.0
            return replace(
                head,
                bias_rad=head.bias_rad + bias * _BIAS_RAD,
                gain=head.gain + gain * _GAIN,
                embedding_weights=head.embedding_weights + extra,
            )

        corners_m = explicit.plane.position_m(np.array([(0.0, 0.0), (1.0, 0.0), (0.0, 1.0)]))
        corners_m = np.array([corner_m + _rigid_modes_m(corner_m) @ motion for corner_m in corners_m])
        plane = Plane(corners_m[0], corners_m[1:] - corners_m[0])
        return replace(
            explicit, plane=plane, coarse=changed(explicit.coarse), fine=explicit.fine and changed(explicit.fine)
        )

    def _design(self, point: Point, reading: Reading) -> Array:
        position_m = self.explicit.plane.position_m(point)
        offset_m = position_m - reading.head_state[:3]
        _, slopes = target_angles(offset_m[None], reading.optical_from_view[None], _rigid_modes_m(position_m)[None])
        return np.hstack(
            [
                np.eye(2) * _BIAS_RAD,
                np.diag(reading.angles_rad) * _GAIN,
                -slopes[0],
                np.kron(reading.embedding * self._embedding_rad, np.eye(2)),
            ]
        )


def _rigid_modes_m(position_m: Array) -> Array:
    """How a position moves (3, 6) under three shifts, and three turns about the camera."""
    x, y, z = position_m * _TURN_RAD
    return np.array([[_SHIFT_M, 0, 0, 0, z, -y], [0, _SHIFT_M, 0, -z, 0, x], [0, 0, _SHIFT_M, y, -x, 0]])
