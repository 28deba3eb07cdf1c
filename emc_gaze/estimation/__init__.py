"""From faces to features: the model protocol, our own models, face networks, and their schedule."""

from emc_gaze.estimation.estimator import Estimator
from emc_gaze.estimation.face_network import FaceNetwork
from emc_gaze.estimation.features import Features, Reading
from emc_gaze.estimation.model import Model
from emc_gaze.estimation.opening import open_model
from emc_gaze.estimation.protocol import GazeModel
from emc_gaze.estimation.stills import read_still

__all__ = ["Estimator", "FaceNetwork", "Features", "GazeModel", "Model", "Reading", "open_model", "read_still"]
