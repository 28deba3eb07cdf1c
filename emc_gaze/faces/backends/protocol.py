"""What a landmark back end must do. It keeps no state between calls: following faces is the finder's work."""

import sys
from importlib import import_module
from typing import Protocol, runtime_checkable

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.errors import ModelError, SettingsError
from emc_gaze.faces.box import Box
from emc_gaze.geometry.mesh import LANDMARK_COUNT

_LEAST_MESH_WIDTH_PX = 2  # a narrower mesh is surely in fractions of the crop


@runtime_checkable
class LandmarkBackend(Protocol):
    name: str  # stored with each face
    crop_size_px: int  # the side of the crops that `mesh` takes

    def detect(self, rgb: Array, *, far: bool) -> list[Box]:
        """Boxes around the faces of an image. `far` asks for the costlier search that finds small ones."""

    def mesh(self, crop: Array) -> Array | None:
        """MediaPipe's landmarks (478, 3), in pixels of an upright square RGB crop, or None when it holds no face."""


class _Checked:
    """Refuses answers that would otherwise fail far from their cause, or give a wrong gaze."""

    def __init__(self, backend: LandmarkBackend) -> None:
        if isinstance(backend, type) or not isinstance(backend, LandmarkBackend):
            raise SettingsError(
                f"backend must be a name, or an object with name, crop_size_px, detect and mesh, not {backend!r}."
            )
        self.name, self.crop_size_px = backend.name, backend.crop_size_px
        if not (isinstance(self.name, str) and isinstance(self.crop_size_px, int) and self.crop_size_px > 0):
            raise SettingsError("A back end's name must be text, and its crop_size_px a whole number above 0.")
        self._backend = backend

    def detect(self, rgb: Array, *, far: bool) -> list[Box]:
        boxes = self._backend.detect(rgb, far=far)
        if not isinstance(boxes, list) or not all(isinstance(box, Box) for box in boxes):
            raise ModelError(f"The {self.name} back end's detect must return a list of emc_gaze.faces.backends.Box.")
        return boxes

    def mesh(self, crop: Array) -> Array | None:
        answer = self._backend.mesh(crop)
        if answer is None:
            return None
        landmarks_px = np.asarray(answer)
        if landmarks_px.shape != (LANDMARK_COUNT, 3):
            raise ModelError(
                f"The {self.name} back end's mesh must have the shape ({LANDMARK_COUNT}, 3), not {landmarks_px.shape}."
            )
        if not np.isfinite(landmarks_px).all():
            return None
        if np.ptp(landmarks_px[:, 0]) < _LEAST_MESH_WIDTH_PX:
            raise ModelError(f"The {self.name} back end's mesh must be in pixels of the crop, not in fractions of it.")
        return landmarks_px


def open_backend(backend: str | LandmarkBackend) -> LandmarkBackend:
    """Takes a value of the `backend` setting, or the caller's own object."""
    if not isinstance(backend, str):
        return _Checked(backend)
    if backend == "auto":
        backend = "litert" if sys.version_info >= (3, 13) else "mediapipe"
    # Imported on demand: each back end's library is large, and exists only for some versions of Python.
    return _Checked(import_module(f"{__package__}.{backend}").Backend())
