"""Runs a back end's detector and mesh on one picture. It knows nothing of earlier frames."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.faces.backends.protocol import LandmarkBackend
from emc_gaze.faces.box import Box
from emc_gaze.faces.continuity import Continuity
from emc_gaze.faces.face import Face
from emc_gaze.faces.follower import Follower
from emc_gaze.geometry.mesh import MIRRORED

# Distances between boxes, in box sides.
SAME_FACE_OFFSET = 0.3
_STUCK_OFFSET = 0.13  # the detector and a sound mesh agree better than this

# Further framings of a still: zoom, turn in radians, and whether it is mirrored.
_STILL_VIEWS = ((1.0, 0.0, True), (1.06, -0.06, False), (0.94, 0.06, True))
_CLOSE_UP_MARGIN = 1.5
_CLOSE_UP_CONFIDENCE = 0.65
_SURELY_UPRIGHT_CONFIDENCE = 0.94
_TURNED_CONFIDENCE = 0.75
_TURNED_MARGIN = 0.05
_CLEARLY_NEARER = 1.25  # a ratio of box sides


@dataclass(eq=False)
class Mesh:
    """A face's landmarks in one frame. The finder adds what it needs to follow them into the next."""

    landmarks_px: Array
    box: Box
    follower: Follower | None = None
    face: Face | None = None  # what the finder returned for it
    continuity: Continuity | None = None  # the same-face check of that face's id
    rests: int = 0  # frames in a row in which that face was returned again, unchanged
    paused: Follower | None = None  # from before the eyes changed, in case that was a blink
    same_skin: bool = False  # whether optical flow has shown this to be the face of the last mesh

    @property
    def carried(self) -> bool:
        return self.follower is not None and self.follower.age > 0

    @property
    def needs_check(self) -> bool:
        """Whether the face may be another's. Optical flow carries one only while the picture stays the same."""
        if self.same_skin and self.continuity is not None:
            return self.continuity.wants_glimpse
        return not self.carried


class Mesher:
    def __init__(self, backend: LandmarkBackend) -> None:
        self._backend = backend

    def steadied(self, rgb: Array, mesh: Mesh) -> Mesh:
        """The mesh's noise changes with the framing. Video averages it over time, and a still over several crops."""
        box = mesh.box
        views = [
            self.mesh(
                rgb, replace(box, side_px=box.side_px * zoom, roll_rad=box.roll_rad + turn_rad), mirrored=mirrored
            )
            for zoom, turn_rad, mirrored in _STILL_VIEWS
        ]
        return Mesh(np.mean([view.landmarks_px for view in (mesh, *views) if view], axis=0), box)

    def search(self, rgb: Array, known: list[Mesh], most: int, *, far: bool, window: Box | None = None) -> list[Mesh]:
        """Add the faces that the detector finds. After a jump a mesh can stick beside its face: replace that one."""
        meshes = list(known)
        boxes = self._detect_within(rgb, window) if window else self._backend.detect(rgb, far=far)
        for box in sorted(boxes, key=lambda box: -box.side_px):
            nearest = min(meshes, key=lambda mesh: box.offset(mesh.box), default=None)
            offset = box.offset(nearest.box) if nearest else math.inf
            # A search for small faces sees parts of a near one, and takes a spectacle lens for a face of its own.
            if offset < (SAME_FACE_OFFSET if far else _STUCK_OFFSET):
                continue
            if offset > SAME_FACE_OFFSET and not self._has_room_for(box, meshes, most):
                continue
            # A far face is a few pixels to the detector, and the mesh accepts most things.
            if (far or window) and self._close_up_confidence(rgb, box) <= _CLOSE_UP_CONFIDENCE:
                continue
            # The second pass sees the face framed as video frames will be.
            rough = self.mesh(rgb, self._right_way_up(rgb, box))
            if found := rough and self.mesh(rgb, rough.box):
                others = [mesh for mesh in meshes if found.box.offset(mesh.box) > SAME_FACE_OFFSET]
                if not far or len(others) == len(meshes):
                    meshes = [*others, found]
        return sorted(meshes, key=lambda mesh: -mesh.box.side_px)[:most]

    def _has_room_for(self, box: Box, meshes: list[Mesh], most: int) -> bool:
        """The nearest faces win. One must be clearly nearer, or two at one distance would take turns."""
        sides_px = sorted((mesh.box.side_px for mesh in meshes), reverse=True)
        return len(sides_px) < most or box.side_px > _CLEARLY_NEARER * sides_px[most - 1]

    def _right_way_up(self, rgb: Array, box: Box) -> Box:
        """The detector takes a face that is upside down for an upright one, and the mesh then fits it wrongly."""
        if box.confidence > _SURELY_UPRIGHT_CONFIDENCE:
            return box
        turned = replace(box, roll_rad=box.roll_rad + math.pi)
        turned_confidence = self._close_up_confidence(rgb, turned)
        if turned_confidence < _TURNED_CONFIDENCE:
            return box
        return turned if turned_confidence > self._close_up_confidence(rgb, box) + _TURNED_MARGIN else box

    def _close_up_confidence(self, rgb: Array, box: Box) -> float:
        close_up = replace(box, side_px=box.side_px * _CLOSE_UP_MARGIN)
        return max((seen.confidence for seen in self._detect_within(rgb, close_up)), default=0.0)

    def _detect_within(self, rgb: Array, window: Box) -> list[Box]:
        crop, image_from_crop = window.cut(rgb, self._backend.crop_size_px)
        return [
            replace(
                box,
                center_px=image_from_crop @ (*box.center_px, 1),
                side_px=box.side_px * window.side_px / len(crop),
                roll_rad=box.roll_rad + window.roll_rad,
            )
            for box in self._backend.detect(crop, far=False)
        ]

    def mesh(self, rgb: Array, box: Box, *, mirrored: bool = False) -> Mesh | None:
        crop, image_from_crop = box.cut(rgb, self._backend.crop_size_px)
        in_crop = self._backend.mesh(cv2.flip(crop, 1) if mirrored else crop)
        if in_crop is None:
            return None
        if mirrored:
            in_crop = in_crop[MIRRORED] * (-1, 1, 1) + (len(crop), 0, 0)
        landmarks_px = np.empty(in_crop.shape, np.float32)
        landmarks_px[:, :2] = in_crop[:, :2] @ image_from_crop[:, :2].T + image_from_crop[:, 2]
        landmarks_px[:, 2] = in_crop[:, 2] * (box.side_px / self._backend.crop_size_px)
        return Mesh(landmarks_px, Box.of_landmarks(landmarks_px))
