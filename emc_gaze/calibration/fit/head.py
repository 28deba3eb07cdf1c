"""A ridge head: one person's correction to one branch's gaze angles."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy  # loads each submodule at its first use, which most nodes never reach

from emc_gaze.arrays import Array
from emc_gaze.calibration.fit.observations import Observations, bias_and_gain
from emc_gaze.calibration.fit.ridge import Solution, solve
from emc_gaze.calibration.fit.screen_fit import fit_screen
from emc_gaze.estimation.features import Reading
from emc_gaze.estimation.protocol import Priors
from emc_gaze.geometry.angles import view_angles
from emc_gaze.geometry.screen import Plane, Screen
from emc_gaze.storage.samples import Sample

# One unit of head motion along x, y, z (metres) and in yaw, pitch, roll (radians).
HEAD_SCALES = np.array([0.08, 0.08, 0.15, 0.25, 0.25, 0.25])
_PER_SQUARED_SCALE = HEAD_SCALES**-2
MAX_HEAD_CORRECTION_RAD = math.radians(4)
# Motion is only learnt along axes on which the head moved this far while the eyes held one target.
_MIN_HEAD_RANGE = 0.3
_MIN_TARGETS_TO_DOUBT = 5
_SUSPECT_DEVIATIONS = 3.5
_SUSPECT_ERROR_RAD = math.radians(4)


@dataclass(frozen=True, eq=False, kw_only=True)
class RidgeHead:
    priors: Priors
    bias_rad: Array  # (2,)
    gain: Array  # (2,)
    embedding_weights: Array  # (E, 2)
    pixel_weights: Array  # (P, 2)
    motion_weights: Array  # (6, 2)
    pixel_mean: Array  # (P,)
    head_states: Array  # (N, 6): the poses that calibration saw
    head_mean: Array  # (6,)
    middle_rad: Array  # (2,): the mean angles of the targets

    def distance_from_calibration(self, reading: Reading) -> float:
        """To the nearest calibrated pose, in units of `HEAD_SCALES`."""
        gaps = self.head_states - reading.head_state
        return math.sqrt(min(((gaps * gaps) @ _PER_SQUARED_SCALE).tolist()))

    def correct(self, reading: Reading) -> Array:
        """Calibrated yaw and pitch in the reading's view frame."""
        weights, offsets_rad = self._stacked
        inputs = np.concatenate([reading.angles_rad, reading.embedding, reading.pixels, reading.head_state])
        terms_rad = (weights @ inputs + offsets_rad).tolist()
        # Raw pixels say little once the head has left the pose in which they were seen.
        distance = self.distance_from_calibration(reading) if reading.pixels.size else 0
        fade = 1 / (1 + (distance / self.priors.pixel_reach) ** 2)
        limit_rad = MAX_HEAD_CORRECTION_RAD
        return np.array(
            [own + fade * pixels + min(max(motion, -limit_rad), limit_rad) for own, pixels, motion in terms_rad]
        )

    @cached_property
    def _stacked(self) -> tuple[Array, Array]:
        """For each angle, its own term, the pixels' and the motion's, as one product: weights (2, 3, N) and offsets."""
        own = np.vstack([np.diag(self.gain), self.embedding_weights])
        parts = own, self.pixel_weights, self.motion_weights
        weights = np.array([scipy.linalg.block_diag(*(part[:, axis] for part in parts)) for axis in (0, 1)])
        offsets_rad = [self.bias_rad, -self.pixel_mean @ self.pixel_weights, -self.head_mean @ self.motion_weights]
        return weights, np.transpose(offsets_rad)


@dataclass(frozen=True, eq=False)
class HeadFit:
    head: RidgeHead
    plane: Plane
    held_out_rad: dict[int, float]  # by target index: the error of a fit that left that target out
    suspects: frozenset[int]  # targets that the person seems not to have looked at; they carry no weight


def fit_ridge_head(
    samples: Sequence[Sample],
    readings: Sequence[Reading],
    priors: Priors,
    screen: Screen,
    *,
    settled: HeadFit | None = None,
) -> HeadFit:
    """Fit the screen's pose, then a head. A second branch takes the pose and the suspects from `settled`."""
    seen = Observations(samples, readings)
    # A head that follows the targets would pass the eyes' errors off as its own, hence "within one target".
    ranges = np.max([np.ptp(seen.head_states[rows], axis=0) for rows in seen.rows_by_target.values()], axis=0)
    motion_scales = priors.head_motion_rad / HEAD_SCALES * (ranges / HEAD_SCALES > _MIN_HEAD_RANGE)
    groups = (seen.embeddings * priors.embedding_rad, seen.pixels * priors.pixels_rad, seen.head_states * motion_scales)
    features = np.hstack([group - group.mean(axis=0) for group in groups])
    coupled = bias_and_gain(seen.angles_rad, priors.bias_rad, priors.gain)
    suspects = set(settled.suspects if settled else ())
    while True:
        plane = settled.plane if settled else fit_screen(seen, screen, suspects)
        residuals_rad = view_angles(seen.offsets_m(plane), seen.optical_from_view) - seen.angles_rad
        noise = seen.noise(priors.frame_noise_rad, priors.target_noise_rad, suspects)
        solution = solve(features, coupled, residuals_rad, noise)
        held_out = {index: solution.held_out(rows) for index, rows in seen.rows_by_target.items()}
        worst = None if settled else _worst_target(held_out, suspects)
        if worst is None:
            break
        suspects.add(worst)
    errors_rad = {index: math.hypot(*residual) for index, (residual, _) in held_out.items()}
    return HeadFit(_unscaled(solution, seen, priors, motion_scales), plane, errors_rad, frozenset(suspects))


def _worst_target(held_out: dict[int, tuple[Array, float]], suspects: set[int]) -> int | None:
    trusted = {index: result for index, result in held_out.items() if index not in suspects}
    if len(trusted) < _MIN_TARGETS_TO_DOUBT or len(suspects) >= len(held_out) // 4:
        return None
    worst = max(trusted, key=lambda index: trusted[index][1])
    residual, deviations = trusted[worst]
    # Real faces are noisier than the priors expect, so a target is judged against the others.
    usual = max(float(np.quantile([result[1] for result in trusted.values()], 0.4)), 1.0)
    return worst if deviations > _SUSPECT_DEVIATIONS * usual and math.hypot(*residual) > _SUSPECT_ERROR_RAD else None


def _unscaled(solution: Solution, seen: Observations, priors: Priors, motion_scales: Array) -> RidgeHead:
    embedding, pixels, motion = np.split(solution.weights, np.cumsum([seen.embeddings.shape[1], seen.pixels.shape[1]]))
    embedding_weights = embedding * priors.embedding_rad
    extra_gain = solution.shared[2:] * priors.gain
    centring_rad = seen.angles_rad.mean(axis=0) * extra_gain + seen.embeddings.mean(axis=0) @ embedding_weights
    return RidgeHead(
        priors=priors,
        bias_rad=solution.shared[:2] * priors.bias_rad - centring_rad,
        gain=1 + extra_gain,
        embedding_weights=embedding_weights,
        pixel_weights=pixels * priors.pixels_rad,
        motion_weights=motion * motion_scales[:, None],
        pixel_mean=seen.pixels.mean(axis=0),
        head_states=seen.head_states,
        head_mean=seen.head_states.mean(axis=0),
        middle_rad=seen.angles_rad.mean(axis=0) + solution.shared[:2] * priors.bias_rad,
    )
