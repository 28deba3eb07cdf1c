"""The ridge solve, in its dual form and in float64: there are far fewer samples than features.

Columns arrive scaled by their priors, so every weight has a penalty of one and the noise carries the units.
"""

from dataclasses import dataclass

import numpy as np
import scipy  # loads each submodule at its first use, which most nodes never reach

from emc_gaze.arrays import Array


@dataclass(frozen=True, eq=False)
class Solution:
    weights: Array  # (D, 2), for the features
    shared: Array  # (P,), for the coupled columns
    dual: Array  # (2N,)
    precision: Array  # (2N, 2N)

    def held_out(self, rows: Array) -> tuple[Array, float]:
        """The mean residual (2,) of some samples under a fit without them, and its size in standard deviations."""
        entries = (2 * rows[:, None] + (0, 1)).ravel()
        covariance = np.linalg.inv(self.precision[np.ix_(entries, entries)])
        residual = (covariance @ self.dual[entries]).reshape(-1, 2).mean(axis=0)
        mean_covariance = covariance.reshape(len(rows), 2, len(rows), 2).mean(axis=(0, 2))
        return residual, float(np.sqrt(residual @ np.linalg.solve(mean_covariance, residual)))


def solve(features: Array, coupled: Array, residuals: Array, noise: Array) -> Solution:
    """Explain `residuals` (N, 2) as `features @ weights + coupled @ shared`.

    Each axis has its own weights for `features` (N, D). Both share the weights of `coupled` (N, 2, P), such as the
    screen's pose. `noise` (N, N) is the covariance between samples, the same on both axes.
    """
    features = features.astype(np.float64)
    columns = coupled.reshape(residuals.size, -1).astype(np.float64)
    kernel = np.kron(features @ features.T + noise, np.eye(2)) + columns @ columns.T
    precision = scipy.linalg.cho_solve(scipy.linalg.cho_factor(kernel), np.eye(len(kernel)))
    dual = precision @ residuals.ravel()
    return Solution(features.T @ dual.reshape(-1, 2), columns.T @ dual, dual, precision)
