"""Packs: a corpus cut down to what some models need, in one file that is quick to load and small enough to carry."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.estimation.patches import PatchLayout
from emc_gaze.paths import user_path
from emc_gaze.storage.archive import Format
from emc_gaze_training.data.frames import Frames, join, read_sessions, session_paths

PACK_FORMAT = Format("pack", version=1, max_unpacked_mb=65536)
PACK_SUFFIX = ".pack"
_SHEET_FRAMES = 256
_JPEG_QUALITY = 88


def save_pack(frames: Frames, path: Path, *, small: bool) -> None:
    """`small` stores the patches as JPEG and compresses the rest; otherwise the file is large and loads fastest."""
    arrays = frames.columns | {"landmarks_m": frames.columns["landmarks_m"].astype(np.float16)}
    for number, patches in enumerate(frames.patches.values()):
        if small:
            sheets = [
                _encode(patches[first : first + _SHEET_FRAMES]) for first in range(0, len(patches), _SHEET_FRAMES)
            ]
            arrays[f"sheet_ends_{number}"] = np.cumsum([len(sheet) for sheet in sheets])
        arrays[f"patches_{number}"] = np.concatenate(sheets) if small else patches
    header = {"subjects": frames.subjects, "layouts": [asdict(layout) for layout in frames.patches], "small": small}
    PACK_FORMAT.write(path, header, arrays, compress=small)


def _encode(patches: Array) -> Array:
    sheet = patches.reshape(-1, patches.shape[-1])
    return cv2.imencode(".jpg", sheet, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY, cv2.IMWRITE_JPEG_OPTIMIZE, 1])[1]


def load_pack(path: Path) -> Frames:
    with PACK_FORMAT.read(path) as (header, arrays):
        patches = {}
        for number, layout in enumerate(PatchLayout(**entry) for entry in header["layouts"]):
            pixels = arrays.pop(f"patches_{number}")
            if header["small"]:
                sheets = np.split(pixels, arrays.pop(f"sheet_ends_{number}")[:-1])
                pixels = np.concatenate([np.asarray(cv2.imdecode(sheet, cv2.IMREAD_GRAYSCALE)) for sheet in sheets])
            patches[layout] = pixels.reshape(-1, 2, layout.height_px, layout.width_px)
        return Frames(header["subjects"], arrays | {"landmarks_m": arrays["landmarks_m"].astype(np.float32)}, patches)


def _packs_in(folder: Path) -> list[Path]:
    """A pack beside session files was most likely made of them."""
    folder = user_path(folder)
    return [] if any(folder.glob("*.npz")) else sorted(folder.glob(f"*{PACK_SUFFIX}"))


def load_frames(places: Sequence[Path], layout: PatchLayout | None) -> Frames:
    """Any mix of packs, session files and folders of either."""
    places = [path for place in places for path in _packs_in(place) or [place]]
    layouts = [layout] if layout else []
    parts = [load_pack(place) for place in places if place.suffix == PACK_SUFFIX]
    if sessions := [place for place in places if place.suffix != PACK_SUFFIX]:
        parts.append(read_sessions(session_paths(sessions), layouts))
    return join([part.with_layouts(layouts) for part in parts])
