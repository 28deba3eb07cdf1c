"""Linear baselines on what the networks see, with settings chosen on people who are not scored."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.errors import StorageError
from emc_gaze.estimation.model import network_inputs
from emc_gaze.storage.session import load_session
from emc_gaze_training.evaluation.methods import Answers, Entrant, guess_centre
from emc_gaze_training.evaluation.scoring import errors_deg
from emc_gaze_training.evaluation.summary import Json, rms
from emc_gaze_training.evaluation.trial import PURSUIT, Trial

RIDGE, ELASTIC_NET = "Ridge", "Elastic Net"
# Pairs of scikit-learn's `alpha` and the share of it that is L1.
PENALTIES = {
    RIDGE: [(penalty, 0.0) for penalty in (1, 10, 30, 100, 300, 1e3, 3e3, 1e4, 1e5)],
    ELASTIC_NET: [(l1 / share, share) for l1 in (0.003, 0.01, 0.03, 0.1, 0.2) for share in (0.5, 0.05)],
}
_TUNING_SESSIONS = 12
_AXES = ("camera", "head")
_LEAST_SPREAD = 1e-6


def landmark_features(trial: Trial, axes: str) -> Array:
    """The paper's 486 inputs (N, 486): 161 landmarks along the camera's or the head's axes, and three head angles."""
    rows = []
    for sample in trial.samples:
        inputs = network_inputs(sample.face, None)
        landmarks_m = inputs["landmarks_m"] @ (sample.face.head.view_from_head if axes == "head" else np.eye(3))
        rows.append(np.append(landmarks_m, inputs["head_angles_rad"]))
    return np.array(rows)


@dataclass(frozen=True, eq=False)
class Linear:
    """A regression from standardised landmarks straight to the screen, fitted anew for each person."""

    penalty: float
    l1_share: float
    axes: str
    spreads: Array | None  # each input's, within a training session; None takes the calibration frames' own

    @property
    def settings(self) -> Json:
        scale = "calibration frames" if self.spreads is None else "training people"
        return {"penalty": self.penalty, "l1_share": self.l1_share, "axes": self.axes, "standardised_on": scale}

    def enter(self, trial: Trial) -> Entrant:
        features = landmark_features(trial, self.axes)
        return Entrant(lambda support, queries: self.answer(features, trial.targets, support, queries))

    def answer(self, features: Array, targets: Array, support: Array, queries: Array) -> Answers:
        # It takes seconds to load, and most jobs fit no baseline.
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import ElasticNet, Ridge

        if not len(support):
            return guess_centre(support, queries)
        spreads = features[support].std(axis=0) if self.spreads is None else self.spreads
        inputs = (features - features[support].mean(axis=0)) / np.where(spreads > _LEAST_SPREAD, spreads, np.inf)
        regression = (
            ElasticNet(self.penalty, l1_ratio=self.l1_share, tol=1e-3) if self.l1_share else Ridge(self.penalty)
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            regression.fit(inputs[support], targets[support])
        return Answers(regression.predict(inputs[queries]))


def tune(kind: str, paths: Sequence[Path]) -> Linear:
    """The settings with the lowest mean overall RMSE on a sample of the sessions."""
    trials = [Trial(load_session(path)) for path in paths[:: math.ceil(len(paths) / _TUNING_SESSIONS)]]
    trials = [trial for trial in trials if trial.can_be_scored and (trial.phases[trial.queries] != PURSUIT).any()]
    if not trials:
        raise StorageError("No session for tuning the baselines has both a calibration grid and other looks.")
    scores = {}
    for axes in _AXES:
        features = [landmark_features(trial, axes) for trial in trials]
        usual = np.mean([rows[trial.queries].std(axis=0) for rows, trial in zip(features, trials, strict=True)], axis=0)
        for (penalty, l1_share), spreads in product(PENALTIES[kind], (usual, None)):
            method = Linear(penalty, l1_share, axes, spreads)
            scores[method] = np.mean([_rmse_deg(method, *pair) for pair in zip(trials, features, strict=True)])
    return min(scores, key=lambda method: scores[method])


def _rmse_deg(method: Linear, trial: Trial, features: Array) -> float:
    answers = method.answer(features, trial.targets, trial.grid, trial.queries)
    return rms(errors_deg(trial, answers)[trial.phases[trial.queries] != PURSUIT])
