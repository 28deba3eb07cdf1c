"""The state of each eye. No other folder knows what a blink is."""

from emc_gaze.eyes.aperture import BlinkDetector
from emc_gaze.eyes.lids import LidWatch

__all__ = ["BlinkDetector", "LidWatch"]
