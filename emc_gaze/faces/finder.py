"""The landmarks stage: finds faces in stills and follows them through video."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import Any

from emc_gaze.arrays import Array
from emc_gaze.camera.images import checked_rgb
from emc_gaze.clock import NOMINAL_STEP_S, FrameClock
from emc_gaze.errors import SettingsError
from emc_gaze.eyes.aperture import eye_aspect_ratio, eyes_shut
from emc_gaze.eyes.timing import RISING_LIDS_FRAMES
from emc_gaze.faces.backends.protocol import LandmarkBackend, open_backend
from emc_gaze.faces.box import Box
from emc_gaze.faces.continuity import Glimpse
from emc_gaze.faces.crop import CropLayout, cut_face
from emc_gaze.faces.face import Face, NetworkView, cut_eye_region
from emc_gaze.faces.follower import Follower
from emc_gaze.faces.identity import Identities
from emc_gaze.faces.mesher import SAME_FACE_OFFSET, Mesh, Mesher
from emc_gaze.faces.searches import Searches
from emc_gaze.geometry.camera import Intrinsics, Mounting
from emc_gaze.settings import Settings

_JUMP_OFFSET = 0.05  # in box sides
_SLOW_STEP_S = 0.06
_LOST_WINDOW = 3.0  # in box sides, around where a face that has just been lost should be
_guessed_camera = lru_cache(maxsize=1)(Intrinsics.from_fov)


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
        self._mesher = Mesher(self._backend)
        self.crop: CropLayout | None = None  # what to cut for a face network
        self._clock = FrameClock()
        self._identities = Identities(first_id)
        self._meshes: list[Mesh] = []
        self._searches = Searches()

    def observe(self, rgb: Array, intrinsics: Intrinsics | None = None) -> list[Face]:
        """The faces of a still image. Earlier calls have no effect on it, and it has none on later ones."""
        rgb = checked_rgb(rgb)
        meshes = self._mesher.search(rgb, [], self.settings.max_faces, far=False)
        if len(meshes) < self.settings.max_faces:
            meshes = self._mesher.search(rgb, meshes, self.settings.max_faces, far=True)
        faces = [self._face(rgb, self._mesher.steadied(rgb, mesh), intrinsics) for mesh in meshes]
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
            own = mesh if track.unbroken else Mesh(mesh.landmarks_px, mesh.box)
            own.face, own.continuity = faces[row], track.continuity
            self._meshes.append(self._with_follower(rgb, own, step_s))
        return faces

    def _follow(self, rgb: Array, step_s: float) -> list[Mesh]:
        meshes: list[Mesh] = []
        disturbed = False
        for last in self._meshes:
            mesh = self._resting(rgb, last) or self._resumed_or_next(rgb, last, step_s)
            if mesh is None or mesh.box.offset(last.box) > _JUMP_OFFSET:
                disturbed = True
                mesh = mesh and self._mesher.mesh(rgb, mesh.box)
            if mesh is not None and all(mesh.box.offset(other.box) > SAME_FACE_OFFSET / 2 for other in meshes):
                meshes.append(self._with_follower(rgb, mesh, step_s, last.follower))
        near, far = self._searches.due(rgb, [mesh.box for mesh in meshes], step_s, self.settings.search_period_s)
        if disturbed or near:
            meshes = self._mesher.search(rgb, meshes, self.settings.max_faces, far=False)
        if far:
            meshes = self._mesher.search(rgb, meshes, self.settings.max_faces, far=True)
        for expected in self._identities.missed(step_s):
            window = replace(expected, side_px=expected.side_px * _LOST_WINDOW)
            meshes = self._mesher.search(rgb, meshes, self.settings.max_faces, far=False, window=window)
        return sorted(meshes, key=lambda mesh: -mesh.box.side_px)

    def _with_follower(self, rgb: Array, mesh: Mesh, step_s: float, before: Follower | None = None) -> Mesh:
        wanted = mesh.follower is None and self._may_carry(step_s)
        return replace(mesh, follower=Follower(rgb, mesh.landmarks_px, before)) if wanted else mesh

    def _may_carry(self, step_s: float) -> bool:
        settings = self.settings
        # Carried landmarks say nothing new of the eyes, so without eye pixels every frame needs the mesh.
        if settings.mesh_period == 1 or not settings.keep_eye_pixels:
            return False
        # A slow camera leaves time for a mesh on each frame, and its few frames need every one to average the noise.
        return step_s <= _SLOW_STEP_S or settings.fine_period > 1 or settings.rest_frames > 0

    def _resting(self, rgb: Array, last: Mesh) -> Mesh | None:
        """Eyes that have not changed keep their face, pixels and all, so that later stages can spare their work."""
        if last.rests >= self.settings.rest_frames or last.paused or not (last.face and last.follower):
            return None
        if last.face.carried and not last.face.blinking and last.follower.rests(rgb, last.landmarks_px):
            last.rests += 1
            return last
        return None

    def _resumed_or_next(self, rgb: Array, last: Mesh, step_s: float) -> Mesh | None:
        """A mesh of moving lids misplaces the eyes. Once they look as before, the landmarks from then are better."""
        paused = last.paused
        if paused and (carried_px := paused.resume(rgb, step_s)) is not None:
            return Mesh(carried_px, Box.of_landmarks(carried_px), paused)
        mesh = self._next(rgb, last, step_s)
        waiting = next((each for each in (paused, last.follower) if each and each.waiting), None)
        if mesh is not None:
            mesh.paused, mesh.continuity = waiting, last.continuity
        return mesh

    def _next(self, rgb: Array, last: Mesh, step_s: float) -> Mesh | None:
        follower = last.follower if self._may_carry(step_s) else None
        blinking = last.face is not None and last.face.blinking
        half_open = last.face is not None and blinking and not eyes_shut(last.face)
        # Lids that rise change the picture too little to be noticed, and would be carried along half open.
        if follower and half_open and follower.age >= RISING_LIDS_FRAMES:
            follower = None
        # The fine branch sees a saccade by itself, if it reads every frame. The end of a blink needs the mesh.
        stops = blinking or self.settings.fine_period > 1
        carried_px = follower.follow(rgb, stop_at_saccade=stops, blinking=blinking) if follower else None
        if follower is None or carried_px is None:
            mesh = self._mesher.mesh(rgb, last.box)
            return mesh and replace(mesh, same_skin=follower is not None and follower.sees_same_skin())
        box = Box.of_landmarks(carried_px)
        doubtful = last.continuity is not None and last.continuity.is_doubtful
        if not follower.needs_mesh(self.settings.mesh_period, hurry=doubtful):
            return Mesh(carried_px, box, follower)
        # The mesh errs differently on a mirror image, so taking turns averages more of its error away.
        if (mesh := self._mesher.mesh(rgb, box, mirrored=follower.meshes % 2 == 1)) is None:
            return None
        landmarks_px = follower.merged(carried_px, mesh.landmarks_px)
        return Mesh(landmarks_px, Box.of_landmarks(landmarks_px), same_skin=follower.sees_same_skin())

    def _face(self, rgb: Array, mesh: Mesh, intrinsics: Intrinsics | None, **state: Any) -> Face:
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
