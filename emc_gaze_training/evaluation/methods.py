"""What is evaluated: anything that calibrates on some of a trial's frames and answers for others."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Protocol

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.calibration.fit.ridge import solve
from emc_gaze.calibration.profiles.profile import fit_as_labelled
from emc_gaze.calibration.ray import gaze_from_features
from emc_gaze.errors import ModelError
from emc_gaze.estimation.features import Features
from emc_gaze.estimation.model import Branch, Model
from emc_gaze.estimation.stills import read_still
from emc_gaze.geometry.screen import Screen
from emc_gaze_training.evaluation.trial import CENTRE, Trial

CENTRE_NAME = "Screen centre"


@dataclass(frozen=True, eq=False)
class Answers:
    """A row for each query. Only the tracker has a validity, a direction and a radius."""

    points: Array  # (N, 2); NaN where there is none
    valid: Array | None = None
    directions: Array | None = None
    radii_rad: Array | None = None


class Predictor(Protocol):
    def __call__(self, support: Array, queries: Array) -> Answers:
        """Calibrate on the rows `support`, which may be none."""


@dataclass(frozen=True, eq=False)
class Entrant:
    """A method made ready for one trial. `variants` are the same method with one thing changed."""

    predict: Predictor
    variants: Mapping[str, Predictor] = field(default_factory=dict)


class Method(Protocol):
    def enter(self, trial: Trial) -> Entrant: ...


def guess_centre(support: Array, queries: Array) -> Answers:
    return Answers(np.tile(CENTRE, (len(queries), 1)))


@dataclass(frozen=True)
class ScreenCentre:
    def enter(self, trial: Trial) -> Entrant:
        return Entrant(guess_centre)


@dataclass(frozen=True)
class Trained:
    """A shipped model's name, or a model's folder."""

    name: str

    def enter(self, trial: Trial) -> Entrant:
        model, screen = Model(self.name), trial.session.screen
        if model.head == "screen":
            return Entrant(ScreenHead.reading(model, trial))
        features = [read_still(model, sample.face) for sample in trial.samples]
        tracker = _Tracker(model, screen, trial, features)
        variants = {"no_motion_term": replace(tracker, model=_without_motion_term(model))}
        if screen.size_is_known:
            variants["size_unknown"] = replace(tracker, screen=replace(screen, width_m=None, height_m=None))
        if any(entry.fine is not None for entry in features):
            variants["coarse"] = replace(tracker, features=[replace(entry, fine=None) for entry in features])
        return Entrant(tracker, variants)


@dataclass(frozen=True, eq=False)
class _Tracker:
    model: Model
    screen: Screen
    trial: Trial
    features: Sequence[Features]

    def __call__(self, support: Array, queries: Array) -> Answers:
        samples, read = [self.trial.samples[row] for row in support], [self.features[row] for row in support]
        profile = fit_as_labelled(self.model, self.screen, samples, read) if samples else None
        gazes = [gaze_from_features(self.features[row], self.screen, profile) for row in queries]
        return Answers(
            np.array([gaze.point or (np.nan, np.nan) for gaze in gazes]),
            np.array([gaze.valid for gaze in gazes]),
            np.array([gaze.direction for gaze in gazes]),
            np.array([gaze.radius_rad for gaze in gazes]),
        )


@dataclass(frozen=True, eq=False)
class ScreenHead:
    """The paper's own head: ridge from the embedding and a penalised bias to the screen, about the pose residual."""

    embeddings: Array
    offsets: Array
    targets: Array
    penalty: float

    @classmethod
    def reading(cls, model: Model, trial: Trial) -> "ScreenHead":
        if not model.ridge_lambda:
            raise ModelError(f"{model.name} has the screen head but no ridge_lambda. Export it again.")
        readings = [model.coarse.read(sample.face) for sample in trial.samples]
        embeddings, offsets = (
            np.array([one.embedding for one in readings]),
            np.array([one.angles_rad for one in readings]),
        )
        return cls(embeddings, offsets, trial.targets, model.ridge_lambda)

    def __call__(self, support: Array, queries: Array) -> Answers:
        if not len(support):
            return guess_centre(support, queries)
        inputs = np.column_stack([self.embeddings, np.ones(len(self.embeddings))])
        residuals, nothing_shared = (self.targets - self.offsets)[support], np.zeros((len(support), 2, 1))
        weights = solve(inputs[support], nothing_shared, residuals, self.penalty * np.eye(len(support))).weights
        return Answers(inputs[queries] @ weights + self.offsets[queries])


def _without_motion_term(model: Model) -> Model:
    def changed(branch: Branch) -> Branch:
        twin = copy.copy(branch)
        twin.priors = replace(branch.priors, head_motion_rad=0.0)
        return twin

    other = copy.copy(model)
    other.coarse, other.fine = changed(model.coarse), model.fine and changed(model.fine)
    return other
