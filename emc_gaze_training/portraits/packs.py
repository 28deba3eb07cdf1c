"""From a folder of portraits to training packs, through the runtime's own face mesh."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.errors import StorageError
from emc_gaze.estimation.patches import PatchLayout
from emc_gaze.eyes.aperture import eyes_shut
from emc_gaze.faces.backends.protocol import LandmarkBackend, open_backend
from emc_gaze.faces.box import Box
from emc_gaze.faces.face import Face, cut_eye_region
from emc_gaze.faces.finder import FaceFinder
from emc_gaze.geometry.angles import view_angles
from emc_gaze.paths import user_path
from emc_gaze_training.data.frames import Frames, face_frames, join
from emc_gaze_training.data.pack import PACK_SUFFIX, save_pack
from emc_gaze_training.portraits.outline import read_template
from emc_gaze_training.portraits.plan import plan_looks
from emc_gaze_training.portraits.portrait import Portrait, morph
from emc_gaze_training.portraits.sitter import Shot, Sitter
from emc_gaze_training.simulator.randomness import Random, pick, stream

SITTINGS_PER_PACK = 100
HELD_OUT_EVERY = 8
_SUFFIXES = (".jpg", ".jpeg", ".png")
_MIN_EYE_SPAN_PX = 90  # a millimetre a pixel
_MAX_TURN_RAD = np.radians(20)
_MORPH_SHARE = 0.6
_TEMPLATE_ODDS = 4  # a template's outline is truer than the mesh's
_log = logging.getLogger(__name__)

People = dict[str, list[Portrait]]


def read_people(folder: Path, *, held_out: bool = False) -> People:
    """The portraits in a folder and below it. A file's name up to its first underscore says who it shows.

    Every eighth person is kept for judging a model: `held_out` gives those alone, and otherwise they are left out.
    """
    paths = [path for path in sorted(user_path(folder).rglob("[!.]*")) if path.suffix.lower() in _SUFFIXES]
    names = sorted({_who(path) for path in paths})
    reserved = names[HELD_OUT_EVERY - 1 :: HELD_OUT_EVERY]
    finder = FaceFinder(max_faces=1)
    people: People = {}
    for path in paths:
        if (_who(path) in reserved) == held_out and (portrait := _read_portrait(path, finder)):
            people.setdefault(_who(path), []).append(portrait)
    if not people:
        whom = f" of a held-out person (one in {HELD_OUT_EVERY})" if held_out else ""
        raise StorageError(f"{folder} has no usable portrait{whom}. It needs JPEG or PNG files of frontal faces.")
    return people


def _who(path: Path) -> str:
    return path.stem.partition("_")[0]


def _read_portrait(path: Path, finder: FaceFinder) -> Portrait | None:
    bgr = cv2.imread(str(path))
    if bgr is None:
        _log.warning("Left out %s: it cannot be read as an image.", path)
        return None
    rgb = cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB)
    face = next(iter(finder.observe(rgb)), None)
    if face is None or face.eye_span_px < _MIN_EYE_SPAN_PX:
        _log.warning("Left out %s: it has no face with %d px between the outer eye corners.", path, _MIN_EYE_SPAN_PX)
        return None
    if eyes_shut(face) or face.head.view_from_head[2, 2] < np.cos(_MAX_TURN_RAD):
        _log.warning("Left out %s: the eyes are shut, or the head is turned away.", path)
        return None
    template = path.with_suffix(".tem")
    return Portrait.aligned(rgb, face.landmarks_px, read_template(template) if template.exists() else None)


def sitting_frames(people: People, index: int, layouts: Sequence[PatchLayout], backend: LandmarkBackend) -> Frames:
    """Sitting `index`: the people take turns, as themselves or morphed with another."""
    random, names = stream(index, "portrait sitting"), list(people)
    name = names[index % len(names)]
    portrait = _one_of(people[name], random)
    if random.random() < _MORPH_SHARE:
        other = _one_of(people[names[random.integers(len(names))]], random)
        portrait = morph(portrait, other, random.uniform(-0.4, 1), random.uniform(0, 0.5))
    sitter = Sitter(portrait, random)
    seen = [(row, look, _face(sitter.shot(look.pose), backend)) for row, look in enumerate(plan_looks(random))]
    rows, looks, faces = zip(*(entry for entry in seen if entry[2]), strict=True)
    directions = np.array([look.pose.direction for look in looks])
    gaze_rad = view_angles(directions, np.array([face.head.optical_from_view for face in faces]))
    numbers = {
        "head_state": np.array([face.head.state for face in faces]) + [(*look.shift_m, 0, 0, 0) for look in looks],
        "target_rad": gaze_rad,
        "gaze_rad": gaze_rad,
        "target_point": np.array([(0.5, 0.5) if look.point is None else look.point for look in looks]),
        "screen_size_rad": np.array([look.screen_size_rad for look in looks]),
    }
    columns = {key: values.astype(np.float32) for key, values in numbers.items()} | {
        "target_index": np.array(rows),
        "on_screen": np.array([look.point is not None for look in looks]),
        "is_grid": np.array([look.phase == "grid" for look in looks]),
        "is_pursuit": np.zeros(len(looks), bool),
        "visible": np.array([look.visible for look in looks]),
    }
    frames = face_frames(f"portrait {name}", faces, layouts)
    return replace(frames, columns=frames.columns | columns)


def _one_of(portraits: list[Portrait], random: Random) -> Portrait:
    return pick(random, {portrait: _TEMPLATE_ODDS if portrait.has_template else 1 for portrait in portraits})


def _face(shot: Shot, backend: LandmarkBackend) -> Face | None:
    """The face's place is known, so one run of the mesh does, where a search takes five."""
    box = Box.of_landmarks(shot.mesh_px)
    crop, image_from_crop = box.cut(shot.rgb, backend.crop_size_px)
    if (in_crop := backend.mesh(crop)) is None:
        return None
    flat_px: Array = in_crop[:, :2] @ image_from_crop[:, :2].T + image_from_crop[:, 2]
    landmarks_px = np.column_stack([flat_px, in_crop[:, 2] * box.side_px / len(crop)]).astype(np.float32)
    region = cut_eye_region(shot.rgb, landmarks_px)
    return Face(landmarks_px=landmarks_px, intrinsics=shot.intrinsics, backend=backend.name, eye_region=region)


def reaim_packs(people: People, folder: Path, sittings: range, layouts: Sequence[PatchLayout]) -> Iterator[Path]:
    """Gives each pack once it is there. Those that exist are kept."""
    backend = open_backend("auto")
    for start in range(0, len(sittings), SITTINGS_PER_PACK):
        group = sittings[start : start + SITTINGS_PER_PACK]
        path = folder / f"portraits-{group[0]:05d}-{group[-1]:05d}{PACK_SUFFIX}"
        if not path.exists():
            save_pack(join([sitting_frames(people, index, layouts, backend) for index in group]), path, small=False)
        yield path
