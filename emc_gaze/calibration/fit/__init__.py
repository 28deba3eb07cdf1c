"""The maths of a calibration: the screen's pose and the ridge heads."""

from emc_gaze.calibration.fit.head import RidgeHead, fit_ridge_head

__all__ = ["RidgeHead", "fit_ridge_head"]
