"""Tables and reports of tracked gaze."""

from emc_gaze.analysis.evaluation import evaluate_bag

__all__ = ["evaluate_bag"]
