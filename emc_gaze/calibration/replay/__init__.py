"""What a calibration stage tells of its work, and how another repeats it."""

from emc_gaze.calibration.replay.events import Event

__all__ = ["Event"]
