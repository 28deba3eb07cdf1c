"""A filter for a gaze that rests and jumps: it averages over a fixation, and lets go of it when the eyes do."""

import math
import statistics
from collections import deque

import numpy as np

from emc_gaze.arrays import Array

_SACCADES_HZ = 0.6  # lower than people's rate: a false alarm shows as jitter, and a late one costs only a frame
_SACCADE_RAD = math.radians(8)
_FIRST_STEP_RAD = math.radians(1.5)  # stands in for the noise until there are frames to measure it on
_NOISE_FRAMES = 45
_NOISE_PER_STEP = 0.72  # a fifth more than normal noise in two dimensions has, for the median step between frames
_LEAST_NOISE_RAD = 1e-4
_TAIL_DEGREES = 30  # of Student's t
_GUESSES = 4
_SLACK = 0.4  # of one frame's noise: the answer stays put while the estimate wanders within this


class FixationFilter:
    """Keeps the likeliest guesses at when the fixation began, each with a Kalman filter, and answers with their mean.

    A measurement is a unit direction, followed by any other values that are to be averaged with the same weights.
    """

    def __init__(self, first: Array, before: "FixationFilter | None" = None) -> None:
        """`before` filtered the same face, and knows how noisy it is."""
        self._steps_rad: deque[float] = before._steps_rad if before else deque([_FIRST_STEP_RAD], _NOISE_FRAMES)
        self._last = self._estimate = self._answer = first
        self._last_step_s = math.inf
        self._means = first[None]
        self._variances = np.array([self._noise_variance()])
        self._weights = np.ones(1)

    def update(self, measured: Array, step_s: float, drift_rad: float) -> Array:
        """`drift_rad` is how far a resting gaze may wander in a second."""
        noise = self._noise_variance()
        self._steps_rad.append(math.dist(measured[:3], self._last[:3]))
        self._last = measured
        # The first frame after a blink is the least sound, so the gap must not make a saccade likelier.
        stays = math.exp(-_SACCADES_HZ * min(step_s, self._last_step_s))
        self._last_step_s = step_s
        means = np.concatenate([self._means, self._estimate[None]])
        variances = np.array([*(self._variances + drift_rad**2 * step_s), _SACCADE_RAD**2])
        weights = np.array([*(self._weights * stays), 1 - stays])

        surprises, spreads = measured - means, variances + noise
        distances = (surprises[:, :3] ** 2).sum(axis=1) / spreads
        weights *= (1 + distances / _TAIL_DEGREES) ** (-1 - _TAIL_DEGREES / 2) / spreads
        gains = variances / spreads
        kept = weights.argsort()[-_GUESSES:]
        self._means = (means + gains[:, None] * surprises)[kept]
        self._variances = gains[kept] * noise
        self._weights = weights[kept] / weights[kept].sum()
        votes = self._weights**2  # unlikely guesses only add noise
        self._estimate = votes @ self._means / votes.sum()

        # The further the answer is left behind, the nearer it comes, so the slack does not slow a saccade.
        apart = math.dist(self._answer[:3], self._estimate[:3]) ** 2 / (_SLACK**2 * noise)
        if apart > 1:
            self._answer = self._estimate + (self._answer - self._estimate) / apart
        return self._answer

    def _noise_variance(self) -> float:
        return max(_NOISE_PER_STEP * statistics.median(self._steps_rad), _LEAST_NOISE_RAD) ** 2
