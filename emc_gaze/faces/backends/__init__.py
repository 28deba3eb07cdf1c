"""Landmark back ends. A file here that defines a class `Backend` becomes a choice of the `backend` setting."""

from emc_gaze.faces.backends.protocol import LandmarkBackend, open_backend
from emc_gaze.faces.box import Box

__all__ = ["Box", "LandmarkBackend", "open_backend"]
