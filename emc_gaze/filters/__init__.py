"""Smoothing: a protocol, and a file for each filter."""

from emc_gaze.filters.smoother import Smoother

__all__ = ["Smoother"]
