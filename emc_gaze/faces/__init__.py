"""From an image to faces: landmarks, ids and eye pixels."""

from emc_gaze.faces.face import EyeRegion, Face
from emc_gaze.faces.finder import FaceFinder
from emc_gaze.faces.upright import UprightFinder

__all__ = ["EyeRegion", "Face", "FaceFinder", "UprightFinder"]
