"""Recursive least squares with forgetting, which stays bounded and rejects outliers.

Columns arrive scaled by their priors and rows by their noise. Evidence is forgotten but the prior is not, so the
covariance never outgrows the prior's, however one-sided the observations are.
"""

import math
from dataclasses import dataclass

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.geometry.screen import Point

FORGETTING = 0.85
_RECENT = 12
_SAME_PLACE = 0.08
_OUTLIER_DEVIATIONS = 3.0
_RUN = 5  # so many observations of which all but one disagree with the past: the past may be what is wrong


@dataclass(eq=False)
class Observation:
    place: Point
    design: Array  # (2, D)
    value: Array  # (2,)
    weight: float = 1.0
    trusted: bool = True


class RobustRls:
    """The latest observations are judged again at each update, since the first few cannot be judged when they come."""

    def __init__(self, size: int) -> None:
        self.weights = np.zeros(size)
        self._information, self._moment = np.zeros((size, size)), np.zeros(size)
        self._recent: list[Observation] = []

    @property
    def places(self) -> int:
        """How many distinct places the latest trusted observations cover."""
        return sum(entry.trusted for entry in self._recent)

    def update(self, new: Observation) -> None:
        """Learn from `new`, and set its `trusted`."""
        self._make_room(new.place)
        self._recent.append(new)
        _judge(self._recent, self._information, self._moment)
        self._follow_change()
        information, moment = self._information.copy(), self._moment.copy()
        for entry in self._recent:
            _absorb(entry, information, moment)
        self.weights = np.linalg.solve(np.eye(len(moment)) + information, moment)

    def _make_room(self, place: Point) -> None:
        nearest = min(self._recent, key=lambda entry: math.dist(entry.place, place), default=None)
        # Coming back to a place says nothing of the others, so nothing about them is forgotten.
        if nearest is not None and math.dist(nearest.place, place) < _SAME_PLACE:
            self._recent.remove(nearest)
            return
        if len(self._recent) == _RECENT:
            _absorb(self._recent.pop(0), self._information, self._moment)
        self._information *= FORGETTING
        self._moment *= FORGETTING
        for entry in self._recent:
            entry.weight *= FORGETTING

    def _follow_change(self) -> None:
        """Start afresh from the last few observations, if they disagree with the past but agree with each other."""
        run = self._recent[-_RUN:]
        if sum(not entry.trusted for entry in run) < _RUN - 1:
            return
        blank = np.zeros_like(self._information), np.zeros_like(self._moment)
        _judge(run, *blank, scale_to_data=False)
        if sum(entry.trusted for entry in run) >= _RUN - 1:
            self._recent, (self._information, self._moment) = run, blank
        else:
            _judge(self._recent, self._information, self._moment)


def _absorb(entry: Observation, information: Array, moment: Array) -> None:
    if entry.trusted:
        information += entry.weight * entry.design.T @ entry.design
        moment += entry.weight * entry.design.T @ entry.value


def _judge(entries: list[Observation], information: Array, moment: Array, *, scale_to_data: bool = True) -> None:
    """Distrust, worst first, each observation that a fit without it misses by too much."""
    covariance = np.linalg.inv(np.eye(len(moment)) + information)
    designs = np.array([entry.design for entry in entries])
    surprises = np.array([entry.value for entry in entries]) - designs @ (covariance @ moment)
    kept = list(range(len(entries)))
    while kept:
        deviations = _held_out_deviations(designs[kept], surprises[kept], covariance)
        # Real eyes are noisier than the priors expect, so an observation is also judged against the others.
        usual = max(float(np.quantile(deviations, 0.25)), 1.0) if scale_to_data and len(kept) > _RUN else 1.0
        if max(deviations) <= _OUTLIER_DEVIATIONS * usual:
            break
        del kept[int(np.argmax(deviations))]
    for row, entry in enumerate(entries):
        entry.trusted = row in kept


def _held_out_deviations(designs: Array, surprises: Array, covariance: Array) -> Array:
    """By how many standard deviations (N,) a fit to the other observations misses each one."""
    count, rows = len(designs), np.concatenate(designs)
    precision = np.linalg.inv(rows @ covariance @ rows.T + np.eye(2 * count))
    dual = (precision @ surprises.ravel()).reshape(count, 2)
    blocks = np.einsum("iaib->iab", precision.reshape(count, 2, count, 2))
    return np.asarray(np.einsum("ia,iab,ib->i", dual, np.linalg.inv(blocks), dual) ** 0.5)
