"""What a landmark back end must do. It keeps no state between calls: following faces is the finder's work."""

import sys
from typing import Protocol

from emc_gaze.arrays import Array
from emc_gaze.errors import ModelError
from emc_gaze.faces.box import Box


class LandmarkBackend(Protocol):
    name: str
    crop_size_px: int

    def detect(self, rgb: Array, *, far: bool) -> list[Box]:
        """Boxes around the faces of an image. `far` asks for the costlier search that finds small ones."""

    def mesh(self, crop: Array) -> Array | None:
        """Landmarks (478, 3) in pixels of an upright square crop, or None when it holds no face."""


def open_backend(name: str) -> LandmarkBackend:
    # Imported on demand: each back end's library is large, and exists only for some versions of Python.
    if name == "litert" or (name == "auto" and sys.version_info >= (3, 13)):
        from emc_gaze.faces.backends.litert import LiteRtBackend

        return LiteRtBackend()
    try:
        from emc_gaze.faces.backends.mediapipe import MediaPipeBackend
    except ImportError as error:
        raise ModelError(
            f"The mediapipe back end cannot load ({error}). It needs Python 3.12 or earlier, and the MediaPipe that "
            "`emc-gaze doctor` names. Or set the back end to litert."
        ) from error
    return MediaPipeBackend()
