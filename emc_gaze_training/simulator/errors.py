"""The simulator's error."""

from emc_gaze.errors import GazeError


class SimulatorError(GazeError):
    """OpenGL is missing, or a rendering process failed."""
