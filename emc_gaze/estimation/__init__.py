"""From faces to features: the models and their schedule."""

from emc_gaze.estimation.estimator import Estimator, read_still
from emc_gaze.estimation.features import Features, Reading
from emc_gaze.estimation.model import Model

__all__ = ["Estimator", "Features", "Model", "Reading", "read_still"]
