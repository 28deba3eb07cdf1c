"""From features and a profile to a gaze: apply each head, blend the branches, meet the screen."""

import math

import numpy as np

from emc_gaze.arrays import Array, unit
from emc_gaze.calibration.fit.head import RidgeHead
from emc_gaze.calibration.profiles.profile import Profile
from emc_gaze.estimation.features import Features, Reading
from emc_gaze.estimation.tuning import Tuning
from emc_gaze.gaze import Gaze
from emc_gaze.geometry.angles import angles_from_direction, direction_from_angles
from emc_gaze.geometry.screen import Screen

# A round normal error lies within this many of its standard deviations nine times in ten.
RADIUS_90 = math.sqrt(-2 * math.log(0.1))
_MEAN_ERROR = math.sqrt(math.pi / 2)  # and its mean length is this many
# Calibration makes the point right. The ray also depends on where the screen and the eyes truly are.
_GEOMETRY_RAD = 0.016
_CLEARLY_VISIBLE = 0.7
_WIDE_RAD = 0.4  # where a stretch of `Tuning` applies in full
_LEFT_BY_FEW_TARGETS = 0.8  # of the uncalibrated radius: one or two looks mend only an offset
_HEAD_ONLY_RADIUS_RAD = math.radians(30)


def gaze_from_features(features: Features, screen: Screen, profile: Profile | None, gap: Array | None = None) -> Gaze:
    """A profile brings its own screen; `screen` serves without one. `gap` replaces this frame's `branch_gap`."""
    state = features.coarse.head_state
    head_direction = direction_from_angles(state[3:5])
    if features.head_only:
        direction, radius_rad = head_direction, _HEAD_ONLY_RADIUS_RAD
    else:
        direction, radius_rad = _blend(features, profile, gap)
        # One target tells a person's offset, but not their gain.
        if profile is None or len(profile.targets) == 1:
            head = (profile.fine or profile.coarse) if profile else None
            direction = _stretched(direction, features.coarse, features.tuning, head)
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
    return np.asarray(_direction(features.anchor, coarse_head) - _direction(features.fine, fine_head))


def _heads(profile: Profile | None) -> tuple[RidgeHead | None, RidgeHead | None]:
    return (profile.coarse, profile.fine) if profile else (None, None)


def _blend(features: Features, profile: Profile | None, gap: Array | None) -> tuple[Array, float]:
    (coarse_head, fine_head), tuning = _heads(profile), features.tuning
    # A profile made without eye pixels has no fine head, and calibrated coarse beats uncalibrated fine.
    if features.fine is None or (profile is not None and fine_head is None):
        return _direction(features.coarse, coarse_head), _radius_rad(features.coarse, coarse_head, profile, tuning)
    direction = _direction(features.fine, fine_head)
    if features.coarse_weight:
        anchor = _direction(features.anchor, coarse_head) if features.anchor else direction
        direction = direction + features.coarse_weight * (_direction(features.coarse, coarse_head) - anchor)
    if gap is None and (gap := branch_gap(features, profile)) is None:
        gap = np.zeros(3)
    across = features.fine.optical_from_view[:, 0]
    yaw_gap_rad = float(gap @ across)
    pitch_gap = gap - yaw_gap_rad * across
    direction = direction + tuning.coarse_share * yaw_gap_rad * across + tuning.coarse_pitch_share * pitch_gap
    radius_rad = _radius_rad(features.fine, fine_head, profile, tuning)
    if profile is None:
        radius_rad += tuning.coarse_radius_share * (_radius_rad(features.coarse, None, None, tuning) - radius_rad)
        pitch_gap_rad = math.hypot(*pitch_gap.tolist())
        radius_rad = math.hypot(
            radius_rad, tuning.yaw_gap_radius * yaw_gap_rad, tuning.pitch_gap_radius * pitch_gap_rad
        )
    return unit(direction), radius_rad


def _direction(reading: Reading, head: RidgeHead | None) -> Array:
    angles_rad = head.correct(reading) if head else reading.angles_rad
    if head and reading.visibility < _CLEARLY_VISIBLE:
        # Lids that close read as a wild look down. With little to go on, the middle of the targets is the better guess.
        angles_rad = head.middle_rad + (angles_rad - head.middle_rad) * (reading.visibility / _CLEARLY_VISIBLE) ** 2
    direction: Array = reading.optical_from_view @ direction_from_angles(angles_rad)
    return direction


def _stretched(direction: Array, reading: Reading, tuning: Tuning, head: RidgeHead | None) -> Array:
    """Looks near the lens, or near the one target that `head` was fitted to, stay nearly as they are."""
    view = reading.optical_from_view
    angles_rad = angles_from_direction(direction @ view)
    yaw_rad, pitch_rad = (angles_rad - head.middle_rad if head else angles_rad).tolist()
    nod_rad = _head_pitch_rad(reading.head_state, view) - (_head_pitch_rad(head.head_mean, view) if head else 0.0)
    up_rad, down_rad = max(pitch_rad, 0.0), min(pitch_rad - nod_rad, 0.0)
    more_rad = (
        tuning.yaw_stretch * _ramped(yaw_rad),
        tuning.up_stretch * _ramped(up_rad) + tuning.down_stretch * _ramped(down_rad),
    )
    return np.asarray(view @ direction_from_angles(angles_rad + more_rad))


def _ramped(angle_rad: float) -> float:
    return angle_rad * min(abs(angle_rad) / _WIDE_RAD, 1)


def _head_pitch_rad(head_state: Array, optical_from_view: Array) -> float:
    return float(angles_from_direction(direction_from_angles(head_state[3:5]) @ optical_from_view)[1])


def _radius_rad(reading: Reading, head: RidgeHead | None, profile: Profile | None, tuning: Tuning) -> float:
    uncalibrated_rad = tuning.radius_scale * RADIUS_90 * float(reading.spread_rad[0])
    if head is None or profile is None:
        return uncalibrated_rad
    # The network learnt its uncertainty on made frames. A calibration that went worse than that has the last word.
    spread_rad = max(float(reading.spread_rad[1]), math.radians(profile.error_deg or 0) / _MEAN_ERROR)
    drift_rad = head.priors.drift_rad * head.distance_from_calibration(reading)
    radius_rad = tuning.calibrated_radius_scale * RADIUS_90 * math.hypot(spread_rad, drift_rad, _GEOMETRY_RAD)
    return max(radius_rad, _LEFT_BY_FEW_TARGETS * uncalibrated_rad) if profile.error_deg is None else radius_rad
