"""The state of each eye. No other folder knows what a blink is."""

from emc_gaze.eyes.aperture import BlinkDetector, openness
from emc_gaze.eyes.falls import FallGuard
from emc_gaze.eyes.state import Clarity, Eyes, EyeState
from emc_gaze.eyes.watch import EyeWatch

__all__ = ["BlinkDetector", "Clarity", "EyeState", "EyeWatch", "Eyes", "FallGuard", "openness"]
