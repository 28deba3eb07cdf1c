"""How samples are gathered: targets, steps, drafts and reports."""

from emc_gaze.calibration.routines.plans import ROUTINES, Step, Task

__all__ = ["ROUTINES", "Step", "Task"]
