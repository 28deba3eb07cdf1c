"""Sessions as flat arrays with a row a frame: what the networks see, cut by the runtime's own code, and the labels."""

import multiprocessing
import os
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from rich.progress import track

from emc_gaze.arrays import Array
from emc_gaze.errors import StorageError
from emc_gaze.estimation.model import network_inputs
from emc_gaze.estimation.patches import PatchLayout, cut_patches
from emc_gaze.faces.face import Face
from emc_gaze.geometry.angles import angles_from_direction, view_angles
from emc_gaze.geometry.head import view_frame
from emc_gaze.paths import user_path
from emc_gaze.storage.session import Session, load_session

_MARGIN_M = 0.004  # around a patch, for augmentation to move into
_SESSIONS_PER_WORKER = 50


class NoPatchesError(StorageError):
    """The data lacks the eye pixels that a model reads."""


@dataclass(frozen=True, eq=False)
class Frames:
    """`columns["session"]` says which entry of `subjects` a row belongs to. Rows keep their sessions' order."""

    subjects: list[str]  # one for each session
    columns: dict[str, Array]
    patches: dict[PatchLayout, Array]  # (N, 2, height, width) uint8, margin included

    def __len__(self) -> int:
        return len(self.columns["session"])

    @property
    def has_landmarks(self) -> bool:
        return bool(self.columns["landmarks_m"].shape[1])

    def without_landmarks(self) -> "Frames":
        return replace(self, columns=self.columns | {"landmarks_m": self.columns["landmarks_m"][:, :0]})

    def select(self, rows: Array) -> "Frames":
        columns = {name: values[rows] for name, values in self.columns.items()}
        return Frames(self.subjects, columns, {layout: patches[rows] for layout, patches in self.patches.items()})

    def with_layouts(self, layouts: Sequence[PatchLayout]) -> "Frames":
        return replace(self, patches={with_margin(layout): self.patches_for(layout) for layout in layouts})

    def patches_for(self, layout: PatchLayout, *, margin: bool = True) -> Array:
        """The patches of `layout`, cut from any stored ones that contain them."""
        wanted = with_margin(layout) if margin else layout
        for stored, patches in self.patches.items():
            spare_x, spare_y = stored.width_px - wanted.width_px, stored.height_px - wanted.height_px
            centred = min(spare_x, spare_y) >= 0 and spare_x % 2 == spare_y % 2 == 0
            if centred and (stored.anchor, stored.m_per_px) == (wanted.anchor, wanted.m_per_px):
                return patches[..., spare_y // 2 :, spare_x // 2 :][..., : wanted.height_px, : wanted.width_px]
        raise NoPatchesError(f"This pack has no patches for {layout}. Pack the sessions again with this config.")


def with_margin(layout: PatchLayout) -> PatchLayout:
    margin_px = 2 * round(_MARGIN_M / layout.m_per_px)
    return replace(layout, width_px=layout.width_px + margin_px, height_px=layout.height_px + margin_px)


def face_frames(subject: str, faces: Sequence[Face], layouts: Sequence[PatchLayout]) -> Frames:
    """What the networks see of some faces, without labels."""
    inputs = [network_inputs(face, None) for face in faces]
    columns = {name: np.array([entry[name] for entry in inputs]) for name in inputs[0]}
    regions = [face.eye_region for face in faces if face.eye_region is not None]
    if layouts and len(regions) < len(faces):
        raise NoPatchesError(f"A session of {subject!r} has no eye pixels. It suits only a model like `emc`.")
    patches = {
        layout: np.array([cut_patches(face, region, layout) for face, region in zip(faces, regions, strict=True)])
        for layout in map(with_margin, layouts)
    }
    return Frames([subject], columns | {"session": np.zeros(len(faces), np.int64)}, patches)


def session_frames(session: Session, layouts: Sequence[PatchLayout]) -> Frames:
    samples, screen = session.samples, session.screen
    faces, targets = [sample.face for sample in samples], [sample.target for sample in samples]
    states = np.array([face.head.state for face in faces])
    optical_from_view = np.array([face.head.optical_from_view for face in faces])
    offsets_m = np.array([target.locate_m(screen.plane) for target in targets]) - states[:, :3]
    target_rad = view_angles(offsets_m, optical_from_view)
    gaze_rad = _true_angles_rad(session, optical_from_view) if session.truth else target_rad
    numbers = {
        "head_state": states,
        "target_rad": target_rad,  # where the person was asked to look, as the tracker's geometry has it
        "gaze_rad": gaze_rad,  # where they did look
        "target_point": np.array([target.point or (0.5, 0.5) for target in targets]),
        "screen_size_rad": screen.size_m / np.linalg.norm(offsets_m, axis=1, keepdims=True),
    }
    columns = {name: values.astype(np.float32) for name, values in numbers.items()} | {
        "target_index": np.array([sample.target_index for sample in samples]),
        "on_screen": np.array([target.point is not None for target in targets]),
        "is_grid": np.array([sample.phase == "grid" for sample in samples]),
        "is_pursuit": np.array([sample.phase.startswith("pursuit") for sample in samples]),
        "visible": session.truth.get("eyes_visible", np.array([not face.blinking for face in faces])),
    }
    frames = face_frames(session.subject, faces, layouts)
    return replace(frames, columns=frames.columns | columns)


def _true_angles_rad(session: Session, optical_from_view: Array) -> Array:
    # About the true line of sight: a wrong field of view turns the tracker's view frame, but not what the eyes show.
    rows = zip(session.truth["direction"], session.truth["origin_m"], optical_from_view, strict=True)
    return angles_from_direction(np.array([gaze @ view_frame(origin, frame[:, 0]) for gaze, origin, frame in rows]))


def join(parts: Sequence[Frames]) -> Frames:
    """Keeps only what every part has."""
    if not all(part.has_landmarks for part in parts):
        parts = [part.without_landmarks() for part in parts]
    firsts = np.cumsum([0] + [len(part.subjects) for part in parts[:-1]])
    names = [name for name in parts[0].columns if all(name in part.columns for part in parts)]
    columns = {name: np.concatenate([part.columns[name] for part in parts]) for name in names}
    columns["session"] += np.repeat(firsts, [len(part) for part in parts])
    patches = {layout: np.concatenate([part.patches[layout] for part in parts]) for layout in parts[0].patches}
    return Frames([subject for part in parts for subject in part.subjects], columns, patches)


def _file_frames(path: Path, layouts: Sequence[PatchLayout]) -> Frames | None:
    session = load_session(path)
    return session_frames(session, layouts) if session.samples else None


def read_sessions(paths: Sequence[Path], layouts: Sequence[PatchLayout]) -> Frames:
    """Prepare session files, on all cores when there are many."""
    read = partial(_file_frames, layouts=layouts)
    workers = min(os.cpu_count() or 1, len(paths) // _SESSIONS_PER_WORKER)
    if workers < 2:
        parts = [read(path) for path in paths]
    else:
        with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), cv2.setNumThreads, (1,)) as pool:
            parts = list(track(pool.map(read, paths, chunksize=8), "Reading sessions", total=len(paths)))
    if not any(parts):
        raise StorageError("The sessions hold no frame.")
    return join([part for part in parts if part])


def session_paths(places: Sequence[Path]) -> list[Path]:
    """The files named, and the `.npz` files in the folders named."""
    places = [user_path(place) for place in places]
    paths = [path for place in places for path in (sorted(place.glob("*.npz")) if place.is_dir() else [place])]
    if not paths:
        raise StorageError(f"No session files (*.npz) in {', '.join(map(str, places))}.")
    return paths
