"""A profile, and whose it is."""

from emc_gaze.calibration.profiles.profile import Profile, fit_profile, load_profile
from emc_gaze.calibration.profiles.standing import Standing

__all__ = ["Profile", "Standing", "fit_profile", "load_profile"]
