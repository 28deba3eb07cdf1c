"""Smoothing. A file here that defines `make_filter(settings)` becomes a choice of the `smoothing` setting."""

from emc_gaze.filters.protocol import Filter
from emc_gaze.filters.smoother import Smoother

__all__ = ["Filter", "Smoother"]
