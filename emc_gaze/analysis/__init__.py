"""Tables and reports of tracked gaze."""

from emc_gaze.analysis.evaluation import evaluate_bag
from emc_gaze.analysis.study import Participant, run_study

__all__ = ["Participant", "evaluate_bag", "run_study"]
