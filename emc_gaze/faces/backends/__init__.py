"""Landmark back ends: a protocol, and a file for each."""

from emc_gaze.faces.backends.protocol import LandmarkBackend, open_backend

__all__ = ["LandmarkBackend", "open_backend"]
