"""From features to gaze, with each face's own profile."""

from emc_gaze.calibration.calibrator import Calibrator
from emc_gaze.calibration.conductor import Conductor, State
from emc_gaze.calibration.routines.job import Request
from emc_gaze.calibration.runner import Cue

__all__ = ["Calibrator", "Conductor", "Cue", "Request", "State"]
