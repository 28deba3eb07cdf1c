"""A filter for a gaze that rests and jumps: it averages over a fixation, and lets go of it when the eyes do.

It is online Bayesian change-point detection, cut down to the few likeliest times of the last saccade.
"""

import math
import statistics
from collections import deque
from dataclasses import dataclass, replace
from operator import attrgetter, mul

import numpy as np

from emc_gaze.arrays import unit
from emc_gaze.clock import NOMINAL_STEP_S
from emc_gaze.filters.protocol import low_pass_share
from emc_gaze.gaze import Gaze
from emc_gaze.settings import Settings

_SACCADES_HZ = 2.0
_SACCADE_RAD = math.radians(8)
_IN_FLIGHT_RAD = math.radians(4)  # the first frame of a saccade often catches the eyes on their way
_FIRST_STEP_RAD = math.radians(1.5)  # stands in for the noise until there are frames to measure it on
_NOISE_FRAMES = 45
_NOISE_PER_STEP = 0.6  # of normal noise in two dimensions, for the median step between frames
_NOISE_MARGIN = 1 / 3
_LONGEST_STEP_FRAMES = 3  # at 30 Hz; over longer times, too many steps would hold a saccade
_LEAST_NOISE_RAD = 1e-4
_TAIL_DEGREES = 30  # of Student's t
_GUESSES = 4
_SLACK = 0.6  # of one frame's noise: the answer stays put while the estimate wanders within this
_SETTLING_S = 0.5  # the slack grows for this long, so that a fixation is found before it is held
_ORIGIN_CUTOFF_HZ = 4.0


class FixationFilter:
    """Ray and point are averaged with the same weights, so that they stay in step."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._last: Gaze | None = None
        self._guesses: _Guesses | None = None

    def update(self, gaze: Gaze, step_s: float) -> Gaze:
        last, measured = self._last, [*gaze.direction.tolist(), *(gaze.point or ())]
        if last is None or self._guesses is None or (gaze.point is None) != (last.point is None):
            self._last, self._guesses = gaze, _Guesses(measured, self._guesses)
            return gaze
        drift_rad = math.radians(self._settings.fixation_drift_deg)
        period = max(self._settings.fine_period, self._settings.rest_frames + 1)
        estimate = self._guesses.update(measured, step_s, drift_rad, period)
        *_, x, y = estimate
        self._last = replace(
            gaze,
            point=gaze.point and (x, y),
            origin=last.origin + low_pass_share(_ORIGIN_CUTOFF_HZ, step_s) * (gaze.origin - last.origin),
            direction=unit(np.array(estimate[:3])),
        )
        return self._last


def make_filter(settings: Settings) -> FixationFilter:
    return FixationFilter(settings)


@dataclass(eq=False, slots=True)
class _Guess:
    """One guess at when the fixation began, with its Kalman filter."""

    mean: list[float]
    variance: float
    weight: float
    age_s: float

    def correct(self, measured: list[float], noise: float) -> None:
        spread = self.variance + noise
        distance = _apart_rad(measured, self.mean) ** 2 / spread
        self.weight *= (1 + distance / _TAIL_DEGREES) ** (-1 - _TAIL_DEGREES / 2) / spread
        gain = self.variance / spread
        self.mean, self.variance = _mixed(self.mean, measured, gain), gain * noise


class _Guesses:
    """Keeps the likeliest guesses at when the fixation began, and answers with their mean.

    A measurement is a unit direction, followed by any other values that are to be averaged with the same weights.
    They are lists, as NumPy is slow on so few numbers.
    """

    def __init__(self, first: list[float], before: "_Guesses | None" = None) -> None:
        """`before` filtered the same face, and knows how noisy it is."""
        self._steps_rad: deque[float] = before._steps_rad if before else deque([_FIRST_STEP_RAD], _NOISE_FRAMES)
        self._recent = deque([first], _LONGEST_STEP_FRAMES)
        self._estimate = self._answer = first
        self._last_step_s = math.inf
        self._caution = 1.0
        self._guesses = [_Guess(first, self._noise_variance(), 1.0, NOMINAL_STEP_S)]

    def update(self, measured: list[float], step_s: float, drift_rad: float, period: int) -> list[float]:
        """`drift_rad` is how far a resting gaze may wander in a second. Every `period`th measurement is a new one."""
        # The first frame after a blink is the least sound, so the gap must not make a saccade likelier.
        frame_s, self._last_step_s = min(step_s, self._last_step_s), step_s
        # A slow camera has too few frames in a fixation to spend them on making sure.
        self._caution = NOMINAL_STEP_S / max(frame_s, NOMINAL_STEP_S)
        noise = self._noise_variance()
        # A repeated measurement would pass for one without noise, so a step reaches back to the one before it.
        back = min(period, len(self._recent), max(round(_LONGEST_STEP_FRAMES * self._caution), 1))
        self._steps_rad.append(_apart_rad(measured, self._recent[-back]))
        self._recent.append(measured)
        stays = math.exp(-_SACCADES_HZ * frame_s)
        for guess in self._guesses:
            in_flight_rad = 0.0 if guess.age_s else _IN_FLIGHT_RAD * self._caution
            guess.variance += drift_rad**2 * step_s + in_flight_rad**2
            guess.weight *= stays
            guess.age_s = min(guess.age_s + step_s, _SETTLING_S)
        guesses = [*self._guesses, _Guess(self._estimate, _SACCADE_RAD**2, 1 - stays, 0.0)]
        for guess in guesses:
            guess.correct(measured, noise)
        self._guesses = guesses = sorted(guesses, key=attrgetter("weight"))[-_GUESSES:]
        weights = _shares([guess.weight for guess in guesses])
        for guess, weight in zip(guesses, weights, strict=True):
            guess.weight = weight
        votes = _shares([weight**2 for weight in weights])  # unlikely guesses only add noise
        columns = zip(*[(*guess.mean, guess.age_s) for guess in guesses], strict=True)
        *self._estimate, age_s = [sum(map(mul, votes, column)) for column in columns]

        # The further the answer is left behind, the nearer it comes, so the slack does not slow a saccade.
        slack = (_SLACK * self._caution * age_s / _SETTLING_S) ** 2 * noise
        apart = _apart_rad(self._answer, self._estimate) ** 2
        if apart > slack:
            self._answer = _mixed(self._estimate, self._answer, slack / apart)
        return self._answer

    def _noise_variance(self) -> float:
        noise_rad = _NOISE_PER_STEP * statistics.median(self._steps_rad)
        return max(noise_rad * (1 + _NOISE_MARGIN * self._caution), _LEAST_NOISE_RAD) ** 2


def _apart_rad(first: list[float], second: list[float]) -> float:
    return math.dist(first[:3], second[:3])


def _mixed(first: list[float], second: list[float], second_share: float) -> list[float]:
    return [one + second_share * (other - one) for one, other in zip(first, second, strict=True)]


def _shares(values: list[float]) -> list[float]:
    total = sum(values)
    return [value / total for value in values]
