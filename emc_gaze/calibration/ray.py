"""From features and a profile to a gaze: apply each head, blend the branches, meet the screen."""

import math

import numpy as np

from emc_gaze.arrays import Array, unit
from emc_gaze.calibration.fit.head import RidgeHead
from emc_gaze.calibration.profiles.profile import Profile
from emc_gaze.estimation.features import Features, Reading
from emc_gaze.estimation.tuning import Tuning
from emc_gaze.gaze import Gaze
from emc_gaze.geometry.angles import direction_from_angles
from emc_gaze.geometry.screen import Screen

# A round normal error lies within this many of its standard deviations nine times in ten.
RADIUS_90 = math.sqrt(-2 * math.log(0.1))
_MEAN_ERROR = math.sqrt(math.pi / 2)  # and its mean length is this many
# Calibration makes the point right. The ray also depends on where the screen and the eyes truly are.
_GEOMETRY_RAD = 0.016
_CLEARLY_VISIBLE = 0.7
_WIDE_YAW_RAD = 0.4  # where `Tuning.yaw_stretch` applies in full
_HEAD_ONLY_RADIUS_RAD = math.radians(30)


def gaze_from_features(features: Features, screen: Screen, profile: Profile | None, gap: Array | None = None) -> Gaze:
    """A profile brings its own screen; `screen` serves without one. `gap` replaces this frame's `branch_gap`."""
    state = features.coarse.head_state
    head_direction = direction_from_angles(state[3:5])
    if features.head_only:
        direction, radius_rad = head_direction, _HEAD_ONLY_RADIUS_RAD
    else:
        direction, radius_rad = _blend(features, profile, gap)
    return Gaze(
        face_id=features.face_id,
        stamp_s=features.stamp_s,
        reason=features.reason,
        calibrated=profile is not None,
        point=(profile or screen).plane.intersect(state[:3], direction),
        origin=state[:3].copy(),
        direction=direction,
        head_direction=head_direction,
        radius_rad=radius_rad,
    )


def branch_gap(features: Features, profile: Profile | None) -> Array | None:
    """The anchor's direction less the fine branch's, where there are both."""
    coarse_head, fine_head = _heads(profile)
    if features.fine is None or features.anchor is None:
        return None
    tuning = features.tuning
    return np.asarray(_direction(features.anchor, coarse_head, tuning) - _direction(features.fine, fine_head, tuning))


def _heads(profile: Profile | None) -> tuple[RidgeHead | None, RidgeHead | None]:
    return (profile.coarse, profile.fine) if profile else (None, None)


def _blend(features: Features, profile: Profile | None, gap: Array | None) -> tuple[Array, float]:
    (coarse_head, fine_head), tuning = _heads(profile), features.tuning
    # A profile made without eye pixels has no fine head, and calibrated coarse beats uncalibrated fine.
    if features.fine is None or (profile is not None and fine_head is None):
        return _direction(features.coarse, coarse_head, tuning), _radius_rad(features.coarse, coarse_head, profile)
    direction = _direction(features.fine, fine_head, tuning)
    if features.coarse_weight:
        anchor = _direction(features.anchor, coarse_head, tuning) if features.anchor else direction
        direction = direction + features.coarse_weight * (_direction(features.coarse, coarse_head, tuning) - anchor)
    if gap is not None or (gap := branch_gap(features, profile)) is not None:
        direction = direction + tuning.coarse_share * gap
    radius_rad = _radius_rad(features.fine, fine_head, profile)
    if profile is None:
        radius_rad += tuning.coarse_radius_share * (_radius_rad(features.coarse, None, None) - radius_rad)
    return unit(direction), radius_rad


def _direction(reading: Reading, head: RidgeHead | None, tuning: Tuning) -> Array:
    angles_rad = head.correct(reading) if head else _stretched(reading.angles_rad, tuning.yaw_stretch)
    if head and reading.visibility < _CLEARLY_VISIBLE:
        # Lids that close read as a wild look down. With little to go on, the middle of the targets is the better guess.
        angles_rad = head.middle_rad + (angles_rad - head.middle_rad) * (reading.visibility / _CLEARLY_VISIBLE) ** 2
    direction: Array = reading.optical_from_view @ direction_from_angles(angles_rad)
    return direction


def _stretched(angles_rad: Array, yaw_stretch: float) -> Array:
    yaw_rad, pitch_rad = angles_rad.tolist()
    return np.array([yaw_rad * (1 + yaw_stretch * min(abs(yaw_rad) / _WIDE_YAW_RAD, 1)), pitch_rad])


def _radius_rad(reading: Reading, head: RidgeHead | None, profile: Profile | None) -> float:
    if head is None or profile is None:
        return RADIUS_90 * float(reading.spread_rad[0])
    # The network learnt its uncertainty on rendered people. A calibration that went worse than that has the last word.
    spread_rad = max(float(reading.spread_rad[1]), math.radians(profile.error_deg or 0) / _MEAN_ERROR)
    drift_rad = head.priors.drift_rad * head.distance_from_calibration(reading)
    return RADIUS_90 * math.hypot(spread_rad, drift_rad, _GEOMETRY_RAD)
