"""Photographs as frames. Each is read alone."""

from dataclasses import replace
from pathlib import Path

from emc_gaze.calibration.profiles.cameras import camera_difference
from emc_gaze.calibration.profiles.one_face import signature_of
from emc_gaze.calibration.profiles.profile import Profile
from emc_gaze.camera.photographs import read_photograph
from emc_gaze.faces.face import Face
from emc_gaze.faces.likeness import SAME_FACE
from emc_gaze.tracked import Frame, Seen
from emc_gaze.tracker import Tracker


def track_photograph(tracker: Tracker, path: Path, profile: Profile | None) -> Frame:
    """Faces are numbered from 1, the largest first. `profile` goes to its own face alone."""
    rgb, shrunk = read_photograph(path)
    faces = tracker.observe(rgb)
    owner = profile and _owner(faces, profile, unchecked=tracker.settings.single_user)
    seen = []
    for number, face in enumerate(faces, 1):
        own = profile if face is owner else None
        gaze = replace(tracker.estimate(face, own), face_id=number)
        seen.append(Seen(face=face, gaze=gaze, raw=gaze, screen=(own or tracker).screen))
    return Frame(number=0, time_s=0.0, stamp_s=0.0, seen=seen, shrunk=shrunk)


def _owner(faces: list[Face], profile: Profile, *, unchecked: bool) -> Face | None:
    if not faces or camera_difference(profile, faces[0].intrinsics, faces[0].mounting):
        return None
    signature = signature_of(profile.samples)
    if signature is None or unchecked:
        return faces[0] if len(faces) == 1 else None
    likenesses = {face: float(signature @ face.signature) for face in faces if face.signature is not None}
    return max((face for face in likenesses if likenesses[face] > SAME_FACE), key=likenesses.__getitem__, default=None)
