"""One error type a layer. Each message names the cause and, where there is one, the remedy."""

from enum import IntEnum


class GazeError(Exception):
    """Base of every error that this package raises on purpose."""


class SettingsError(GazeError, ValueError):
    """A setting or an argument is out of range or of the wrong type."""


class ImageError(GazeError, ValueError):
    """An image cannot be used."""


class SourceError(GazeError):
    """A camera, file or stream cannot be read."""


class ModelError(GazeError):
    """A model is missing or damaged."""


class StorageError(GazeError):
    """A file cannot be read or written."""


class ErrorCode(IntEnum):
    """Why a calibration request failed."""

    OK = 0
    NOT_STARTED = 1
    BUSY = 2
    BAD_REQUEST = 3
    NO_FACE = 4
    TIMED_OUT = 5
    NO_SAMPLES = 6
    UNKNOWN_TARGET = 7
    NO_PROFILE = 8
    STORAGE = 9
    CANCELLED = 10
    NOT_FOLLOWED = 11
    INACTIVE = 100


class CalibrationError(GazeError):
    """A calibration request failed. The profile in use is as it was."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.code = code
