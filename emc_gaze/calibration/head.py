"""A ridge head: one person's correction to one branch's gaze angles."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.calibration.ridge import Solution, solve
from emc_gaze.calibration.screen_fit import SCREEN_MODES, moved_plane, target_angles, target_modes_m
from emc_gaze.estimation.features import Reading
from emc_gaze.estimation.model import Priors
from emc_gaze.geometry.screen import Plane, Screen
from emc_gaze.storage.samples import Sample

# One unit of head motion along x, y, z (metres) and in yaw, pitch, roll (radians).
HEAD_SCALES = np.array([0.08, 0.08, 0.15, 0.25, 0.25, 0.25])
MAX_HEAD_CORRECTION_RAD = math.radians(4)
# Motion is only learnt along axes on which the head moved this far while the eyes held one target.
_MIN_HEAD_RANGE = 0.3

_PASSES = 2  # angles are nearly linear in the screen's pose
_MIN_TARGETS_TO_DOUBT = 5
_SUSPECT_DEVIATIONS = 3.5
_SUSPECT_ERROR_RAD = math.radians(4)
_SUSPECT_NOISE_RAD = 1.0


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

    def distance_from_calibration(self, reading: Reading) -> float:
        """To the nearest calibrated pose, in units of `HEAD_SCALES`."""
        return math.sqrt((((self.head_states - reading.head_state) / HEAD_SCALES) ** 2).sum(axis=1).min())

    def correct(self, reading: Reading) -> Array:
        """Calibrated yaw and pitch in the reading's view frame."""
        # Raw pixels say little once the head has left the pose in which they were seen.
        fade = 1 / (1 + (self.distance_from_calibration(reading) / self.priors.pixel_reach) ** 2)
        motion_rad = (reading.head_state - self.head_mean) @ self.motion_weights
        angles_rad: Array = (
            reading.angles_rad * self.gain
            + self.bias_rad
            + reading.embedding @ self.embedding_weights
            + fade * ((reading.pixels - self.pixel_mean) @ self.pixel_weights)
            + motion_rad.clip(-MAX_HEAD_CORRECTION_RAD, MAX_HEAD_CORRECTION_RAD)
        )
        return angles_rad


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
    """Fit a head and the screen's pose together. A second branch takes pose and suspects from `settled`."""
    problem = _Problem(samples, readings, priors, screen, settled.plane if settled else None)
    suspects = set(settled.suspects if settled else ())
    while True:
        solution = problem.solve(suspects)
        held_out = {index: solution.held_out(rows) for index, rows in problem.rows_by_target.items()}
        worst = None if settled else _worst_target(held_out, suspects)
        if worst is None:
            break
        suspects.add(worst)
    errors_rad = {index: math.hypot(*residual) for index, (residual, _) in held_out.items()}
    return HeadFit(
        problem.head(solution), problem.plane(solution.shared[-SCREEN_MODES:]), errors_rad, frozenset(suspects)
    )


def _worst_target(held_out: dict[int, tuple[Array, float]], suspects: set[int]) -> int | None:
    trusted = {index: result for index, result in held_out.items() if index not in suspects}
    if len(trusted) < _MIN_TARGETS_TO_DOUBT or len(suspects) >= len(held_out) // 4:
        return None
    worst = max(trusted, key=lambda index: trusted[index][1])
    residual, deviations = trusted[worst]
    # Real faces are noisier than the priors expect, so a target is judged against the others.
    usual = max(float(np.quantile([result[1] for result in trusted.values()], 0.4)), 1.0)
    return worst if deviations > _SUSPECT_DEVIATIONS * usual and math.hypot(*residual) > _SUSPECT_ERROR_RAD else None


class _Problem:
    """The samples as matrices, and the way back from a solution to a head."""

    def __init__(
        self,
        samples: Sequence[Sample],
        readings: Sequence[Reading],
        priors: Priors,
        screen: Screen,
        fixed: Plane | None,
    ) -> None:
        self._priors, self._screen, self._fixed = priors, screen, fixed
        self._targets = [sample.target for sample in samples]
        self._indices = np.array([sample.target_index for sample in samples])
        self.rows_by_target = {int(index): np.flatnonzero(self._indices == index) for index in np.unique(self._indices)}
        self._angles_rad, self._embeddings, self._pixels, self._states, self._optical_from_view = (
            np.array([getattr(reading, name) for reading in readings], np.float64)
            for name in ("angles_rad", "embedding", "pixels", "head_state", "optical_from_view")
        )
        # A head that follows the targets would pass the eyes' errors off as its own, hence "within one target".
        ranges = np.max([np.ptp(self._states[rows], axis=0) for rows in self.rows_by_target.values()], axis=0)
        self._motion_scales = priors.head_motion_rad / HEAD_SCALES * (ranges / HEAD_SCALES > _MIN_HEAD_RANGE)
        groups = (
            self._embeddings * priors.embedding_rad,
            self._pixels * priors.pixels_rad,
            self._states * self._motion_scales,
        )
        self._features = np.hstack([group - group.mean(axis=0) for group in groups])
        centred_rad = self._angles_rad - self._angles_rad.mean(axis=0)
        per_axis = np.broadcast_to(np.eye(2), (len(samples), 2, 2))
        self._person = np.concatenate(
            [per_axis * priors.bias_rad, per_axis * centred_rad[:, None] * priors.gain], axis=2
        )
        self._modes_m = target_modes_m(screen, self._targets) * (fixed is None)

    def plane(self, amounts: Array) -> Plane:
        return self._fixed or moved_plane(self._screen, amounts)

    def solve(self, suspects: set[int]) -> Solution:
        priors = self._priors
        target_noise_rad = np.where(np.isin(self._indices, list(suspects)), _SUSPECT_NOISE_RAD, priors.target_noise_rad)
        noise = (self._indices[:, None] == self._indices) * target_noise_rad**2
        noise += np.eye(len(noise)) * priors.frame_noise_rad**2
        amounts = np.zeros(SCREEN_MODES)
        for _ in range(1 if self._fixed else _PASSES):
            plane = self.plane(amounts)
            offsets_m = np.array([target.locate_m(plane) for target in self._targets]) - self._states[:, :3]
            target_rad, slopes = target_angles(offsets_m, self._optical_from_view, self._modes_m)
            residuals_rad = target_rad - slopes @ amounts - self._angles_rad
            solution = solve(self._features, np.concatenate([self._person, -slopes], axis=2), residuals_rad, noise)
            amounts = solution.shared[-SCREEN_MODES:]
        return solution

    def head(self, solution: Solution) -> RidgeHead:
        priors = self._priors
        embedding, pixels, motion = np.split(
            solution.weights, np.cumsum([self._embeddings.shape[1], self._pixels.shape[1]])
        )
        embedding_weights = embedding * priors.embedding_rad
        extra_gain = solution.shared[2:4] * priors.gain
        centring_rad = self._angles_rad.mean(axis=0) * extra_gain + self._embeddings.mean(axis=0) @ embedding_weights
        return RidgeHead(
            priors=priors,
            bias_rad=solution.shared[:2] * priors.bias_rad - centring_rad,
            gain=1 + extra_gain,
            embedding_weights=embedding_weights,
            pixel_weights=pixels * priors.pixels_rad,
            motion_weights=motion * self._motion_scales[:, None],
            pixel_mean=self._pixels.mean(axis=0),
            head_states=self._states,
            head_mean=self._states.mean(axis=0),
        )
