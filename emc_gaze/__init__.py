"""Where each person looks, from one ordinary camera."""

from emc_gaze.calibration.profiles.profile import Profile
from emc_gaze.errors import CalibrationError, GazeError
from emc_gaze.estimation import FaceNetwork
from emc_gaze.faces.face import Face
from emc_gaze.gaze import Gaze, Reason
from emc_gaze.geometry.camera import Intrinsics
from emc_gaze.geometry.screen import Screen, Target
from emc_gaze.settings import Settings
from emc_gaze.tracker import Tracker

__all__ = [
    "CalibrationError",
    "Face",
    "FaceNetwork",
    "Gaze",
    "GazeError",
    "Intrinsics",
    "Profile",
    "Reason",
    "Screen",
    "Settings",
    "Target",
    "Tracker",
]
