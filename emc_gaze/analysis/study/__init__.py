"""A folder of recordings and logs, to verdicts, tables and a report."""

from emc_gaze.analysis.study.result import Participant
from emc_gaze.analysis.study.runner import run_study

__all__ = ["Participant", "run_study"]
