"""Cameras, screens, heads and the frames between them."""

from emc_gaze.geometry.camera import Intrinsics, Mounting
from emc_gaze.geometry.screen import Plane, Screen, Target

__all__ = ["Intrinsics", "Mounting", "Plane", "Screen", "Target"]
