"""The landmarks stage: finds faces in stills and follows them through video."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.camera.images import checked_rgb
from emc_gaze.clock import NOMINAL_STEP_S, FrameClock
from emc_gaze.errors import SettingsError
from emc_gaze.eyes.aperture import eye_aspect_ratio, eyes_shut
from emc_gaze.eyes.timing import RISING_LIDS_FRAMES
from emc_gaze.faces.backends.protocol import LandmarkBackend, open_backend
from emc_gaze.faces.box import Box
from emc_gaze.faces.continuity import Continuity, Glimpse
from emc_gaze.faces.crop import CropLayout, cut_face
from emc_gaze.faces.face import Face, NetworkView, cut_eye_region
from emc_gaze.faces.follower import Follower
from emc_gaze.faces.identity import Identities
from emc_gaze.faces.searches import Searches
from emc_gaze.geometry.camera import Intrinsics, Mounting
from emc_gaze.geometry.mesh import MIRRORED
from emc_gaze.settings import Settings

# Distances between boxes, in box sides.
_SAME_FACE_OFFSET = 0.3
_STUCK_OFFSET = 0.13  # the detector and a sound mesh agree better than this
_JUMP_OFFSET = 0.05

_SLOW_STEP_S = 0.06
# Further framings of a still: zoom, turn in radians, and whether it is mirrored.
_STILL_VIEWS = ((1.0, 0.0, True), (1.06, -0.06, False), (0.94, 0.06, True))
_LOST_WINDOW = 3.0  # in box sides, around where a face that has just been lost should be
_CLOSE_UP_MARGIN = 1.5
_CLOSE_UP_CONFIDENCE = 0.65
_SURELY_UPRIGHT_CONFIDENCE = 0.94
_TURNED_CONFIDENCE = 0.75
_TURNED_MARGIN = 0.05
_CLEARLY_NEARER = 1.25  # a ratio of box sides
_guessed_camera = lru_cache(maxsize=1)(Intrinsics.from_fov)


@dataclass(eq=False)
class _Mesh:
    landmarks_px: Array
    box: Box
    follower: Follower | None = None
    face: Face | None = None  # as it was published
    continuity: Continuity | None = None  # of its id
    rests: int = 0  # frames in a row for which that face has stood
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


class FaceFinder:
    """Takes `Settings`, or settings by name. `backend` may also be an object. Faces come largest first."""

    def __init__(
        self,
        settings: Settings | None = None,
        *,
        first_id: int = 1,
        backend: str | LandmarkBackend | None = None,
        **overrides: Any,
    ) -> None:
        if isinstance(backend, str):
            overrides["backend"] = backend
        self.settings = (settings or Settings()).changed(**overrides)
        self._backend = open_backend(self.settings.backend if backend is None else backend)
        self.crop: CropLayout | None = None  # what to cut for a face network
        self._clock = FrameClock()
        self._identities = Identities(first_id)
        self._meshes: list[_Mesh] = []
        self._searches = Searches()

    def observe(self, rgb: Array, intrinsics: Intrinsics | None = None) -> list[Face]:
        """The faces of a still image. Earlier calls have no effect on it, and it has none on later ones."""
        rgb = checked_rgb(rgb)
        meshes = self._search(rgb, [], far=False)
        if len(meshes) < self.settings.max_faces:
            meshes = self._search(rgb, meshes, far=True)
        faces = [self._face(rgb, self._steadied(rgb, mesh), intrinsics) for mesh in meshes]
        return [face.annotated(blinking=eyes_shut(face)) for face in faces]

    def update(self, rgb: Array, stamp_s: float, intrinsics: Intrinsics | None = None) -> list[Face]:
        """The faces of the next frame of a video."""
        rgb = checked_rgb(rgb)
        if not math.isfinite(stamp_s):
            raise SettingsError(f"A frame's stamp must be a finite number of seconds, not {stamp_s}.")
        step_s = self._clock.step_s(stamp_s)
        if step_s is None:
            self._identities.forget()
            self._meshes, self._searches, step_s = [], Searches(), NOMINAL_STEP_S
        meshes = self._follow(rgb, step_s)
        faces = [
            mesh.face.annotated(stamp_s=stamp_s)
            if mesh.face
            else self._face(rgb, mesh, intrinsics, stamp_s=stamp_s, carried=mesh.carried)
            for mesh in meshes
        ]
        checked = [mesh.needs_check or self._identities.misses_someone for mesh in meshes]
        glimpses = [Glimpse.of(face) if check else None for face, check in zip(faces, checked, strict=True)]
        tracks = self._identities.assign([mesh.box for mesh in meshes], glimpses, step_s)
        self._meshes = []
        for row, (mesh, track) in enumerate(zip(meshes, tracks, strict=True)):
            blinking = track.blinks.update(eye_aspect_ratio(faces[row]), step_s)
            faces[row] = faces[row].annotated(face_id=track.face_id, blinking=blinking)
            if mesh.same_skin:
                track.continuity.vouch_for(faces[row])
            # What was learnt of the face that was here before must not bend this one.
            own = mesh if track.unbroken else _Mesh(mesh.landmarks_px, mesh.box)
            own.face, own.continuity = faces[row], track.continuity
            self._meshes.append(self._with_follower(rgb, own))
        return faces

    def _steadied(self, rgb: Array, mesh: _Mesh) -> _Mesh:
        """The mesh's noise changes with the framing. Video averages it over time, and a still over several crops."""
        box = mesh.box
        views = [
            self._mesh(
                rgb, replace(box, side_px=box.side_px * zoom, roll_rad=box.roll_rad + turn_rad), mirrored=mirrored
            )
            for zoom, turn_rad, mirrored in _STILL_VIEWS
        ]
        return _Mesh(np.mean([view.landmarks_px for view in (mesh, *views) if view], axis=0), box)

    def _follow(self, rgb: Array, step_s: float) -> list[_Mesh]:
        meshes: list[_Mesh] = []
        disturbed = False
        for last in self._meshes:
            mesh = self._resting(rgb, last) or self._resumed_or_next(rgb, last, step_s)
            if mesh is None or mesh.box.offset(last.box) > _JUMP_OFFSET:
                disturbed = True
                mesh = mesh and self._mesh(rgb, mesh.box)
            if mesh is not None and all(mesh.box.offset(other.box) > _SAME_FACE_OFFSET / 2 for other in meshes):
                meshes.append(self._with_follower(rgb, mesh, last.follower))
        near, far = self._searches.due(rgb, [mesh.box for mesh in meshes], step_s, self.settings.search_period_s)
        if disturbed or near:
            meshes = self._search(rgb, meshes, far=False)
        if far:
            meshes = self._search(rgb, meshes, far=True)
        for expected in self._identities.missed(step_s):
            window = replace(expected, side_px=expected.side_px * _LOST_WINDOW)
            meshes = self._search(rgb, meshes, far=False, window=window)
        return sorted(meshes, key=lambda mesh: -mesh.box.side_px)

    def _with_follower(self, rgb: Array, mesh: _Mesh, before: Follower | None = None) -> _Mesh:
        # Carried landmarks say nothing new of the eyes, so without eye pixels every frame needs the mesh.
        wanted = mesh.follower is None and self.settings.mesh_period > 1 and self.settings.keep_eye_pixels
        return replace(mesh, follower=Follower(rgb, mesh.landmarks_px, before)) if wanted else mesh

    def _resting(self, rgb: Array, last: _Mesh) -> _Mesh | None:
        """Eyes that have not changed keep their face, pixels and all, so that later stages can spare their work."""
        if last.rests >= self.settings.rest_frames or last.paused or not (last.face and last.follower):
            return None
        if last.face.carried and not last.face.blinking and last.follower.rests(rgb, last.landmarks_px):
            last.rests += 1
            return last
        return None

    def _resumed_or_next(self, rgb: Array, last: _Mesh, step_s: float) -> _Mesh | None:
        """A mesh of moving lids misplaces the eyes. Once they look as before, the landmarks from then are better."""
        paused = last.paused
        if paused and (carried_px := paused.resume(rgb, step_s)) is not None:
            return _Mesh(carried_px, Box.of_landmarks(carried_px), paused)
        mesh = self._next(rgb, last, step_s)
        waiting = next((each for each in (paused, last.follower) if each and each.waiting), None)
        if mesh is not None:
            mesh.paused, mesh.continuity = waiting, last.continuity
        return mesh

    def _next(self, rgb: Array, last: _Mesh, step_s: float) -> _Mesh | None:
        skips_pixels = self.settings.fine_period > 1
        sparing = skips_pixels or self.settings.rest_frames > 0
        # A slow camera leaves time for a mesh on each frame, and its few frames need every one to average the noise.
        follower = last.follower if sparing or step_s <= _SLOW_STEP_S else None
        blinking = last.face is not None and last.face.blinking
        # Lids that rise change the picture too little to be noticed, and would be carried along half open.
        if follower and follower.age >= RISING_LIDS_FRAMES and blinking and last.face and not eyes_shut(last.face):
            follower = None
        # The fine branch sees a saccade by itself, if it reads every frame. The end of a blink needs the mesh.
        carried_px = follower and follower.follow(rgb, stop_at_saccade=blinking or skips_pixels, blinking=blinking)
        if follower is None or carried_px is None:
            mesh = self._mesh(rgb, last.box)
            return mesh and replace(mesh, same_skin=follower is not None and follower.sees_same_skin())
        box = Box.of_landmarks(carried_px)
        doubtful = last.continuity is not None and last.continuity.is_doubtful
        if not follower.needs_mesh(self.settings.mesh_period, hurry=doubtful):
            return _Mesh(carried_px, box, follower)
        # The mesh errs differently on a mirror image, so taking turns averages more of its error away.
        if (mesh := self._mesh(rgb, box, mirrored=follower.meshes % 2 == 1)) is None:
            return None
        landmarks_px = follower.merged(carried_px, mesh.landmarks_px)
        return _Mesh(landmarks_px, Box.of_landmarks(landmarks_px), same_skin=follower.sees_same_skin())

    def _search(self, rgb: Array, known: list[_Mesh], *, far: bool, window: Box | None = None) -> list[_Mesh]:
        """Add the faces that the detector finds. After a jump a mesh can stick beside its face: replace that one."""
        meshes = list(known)
        boxes = self._detect_within(rgb, window) if window else self._backend.detect(rgb, far=far)
        for box in sorted(boxes, key=lambda box: -box.side_px):
            nearest = min(meshes, key=lambda mesh: box.offset(mesh.box), default=None)
            offset = box.offset(nearest.box) if nearest else math.inf
            # A search for small faces sees parts of a near one, and takes a spectacle lens for a face of its own.
            if offset < (_SAME_FACE_OFFSET if far else _STUCK_OFFSET):
                continue
            if offset > _SAME_FACE_OFFSET and not self._has_room_for(box, meshes):
                continue
            # A far face is a few pixels to the detector, and the mesh accepts most things.
            if (far or window) and self._close_up_confidence(rgb, box) <= _CLOSE_UP_CONFIDENCE:
                continue
            # The second pass sees the face framed as video frames will be.
            rough = self._mesh(rgb, self._right_way_up(rgb, box))
            if found := rough and self._mesh(rgb, rough.box):
                others = [mesh for mesh in meshes if found.box.offset(mesh.box) > _SAME_FACE_OFFSET]
                if not far or len(others) == len(meshes):
                    meshes = [*others, found]
        return sorted(meshes, key=lambda mesh: -mesh.box.side_px)[: self.settings.max_faces]

    def _has_room_for(self, box: Box, meshes: list[_Mesh]) -> bool:
        """The nearest faces win. One must be clearly nearer, or two at one distance would take turns."""
        sides_px = sorted((mesh.box.side_px for mesh in meshes), reverse=True)
        most = self.settings.max_faces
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

    def _mesh(self, rgb: Array, box: Box, *, mirrored: bool = False) -> _Mesh | None:
        crop, image_from_crop = box.cut(rgb, self._backend.crop_size_px)
        in_crop = self._backend.mesh(cv2.flip(crop, 1) if mirrored else crop)
        if in_crop is None:
            return None
        if mirrored:
            in_crop = in_crop[MIRRORED] * (-1, 1, 1) + (len(crop), 0, 0)
        landmarks_px = np.empty(in_crop.shape, np.float32)
        landmarks_px[:, :2] = in_crop[:, :2] @ image_from_crop[:, :2].T + image_from_crop[:, 2]
        landmarks_px[:, 2] = in_crop[:, 2] * (box.side_px / self._backend.crop_size_px)
        return _Mesh(landmarks_px, Box.of_landmarks(landmarks_px))

    def _face(self, rgb: Array, mesh: _Mesh, intrinsics: Intrinsics | None, **state: Any) -> Face:
        height_px, width_px = rgb.shape[:2]
        camera = intrinsics or _guessed_camera(width_px, height_px, self.settings.fov_deg)
        face = Face(
            landmarks_px=mesh.landmarks_px,
            intrinsics=camera.resized(width_px, height_px),
            backend=self._backend.name,
            mounting=Mounting(mirrored=self.settings.mirrored, rotation_deg=self.settings.rotation_deg),
            eye_region=cut_eye_region(rgb, mesh.landmarks_px) if self.settings.keep_eye_pixels else None,
            **state,
        )
        if self.crop is None:
            return face
        return face.annotated(network=NetworkView(self.crop.fingerprint, cut_face(rgb, face, self.crop)))
