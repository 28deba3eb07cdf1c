"""Finds, fetches and checks the head model, ICT-FaceKit (Light), which this repository does not hold."""

import hashlib
import http.client
import json
import os
import urllib.request
import zipfile
import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.errors import ModelError
from emc_gaze.paths import user_path
from emc_gaze.storage.atomic import write_atomically
from emc_gaze.storage.downloads import cache_dir

HEAD_URL = "https://raw.githubusercontent.com/ICT-VGL/ICT-FaceKit/da5f95a607f5e6b37755b38d3385d7f2853732e5/FaceXModel"
HEAD_SHA256 = "f37ce2af569e6a03247d3a984f2e8a1f4bcd7bf403869a43a7532502aa48cfed"
HEAD_FOLDER_VARIABLE = "EMC_GAZE_HEAD_DIR"
PACKED_NAME = "ict_light.npz"

_NEUTRAL = "generic_neutral_mesh"
_IDENTITIES = [f"identity{index:03d}" for index in range(100)]
_PAIRED_SHAPES = (
    "browDown browInnerUp browOuterUp cheekRaiser cheekSquint eyeBlink eyeLookDown eyeLookIn eyeLookOut eyeLookUp "
    "eyeSquint mouthFrown mouthSmile mouthUpperUp noseSneer"
)
SHAPES = ["jawOpen", *(f"{name}_{side}" for name in _PAIRED_SHAPES.split() for side in "LR")]
_MM_PER_UNIT = 10

Progress = Callable[[list[str]], Iterable[str]]


def find_head(folder: Path | None = None) -> Path:
    """Return the folder with the packed head: the one given, else EMC_GAZE_HEAD_DIR, else the user's cache."""
    folder = user_path(folder or os.environ.get(HEAD_FOLDER_VARIABLE) or cache_dir() / "head")
    if not (folder / PACKED_NAME).is_file():
        raise ModelError(
            f"There is no {PACKED_NAME} in {folder}. Run `emc-gaze-train get-head`, "
            f"or name a folder that holds it with --head or {HEAD_FOLDER_VARIABLE}."
        )
    return folder


def read_head(folder: Path, *, sha256: str = HEAD_SHA256) -> dict[str, Array]:
    """Return the checked arrays of a packed head, in millimetres.

    They are `v` (vertices), `tri`, `idn` (identity modes), `ex` and `ex_names` (expressions) and `lm68` (landmarks).
    """
    path = folder / PACKED_NAME
    try:
        with np.load(path, allow_pickle=False) as packed:
            head = {name: packed[name] for name in ("v", "tri", "idn", "lm68")}
            names = packed["ex_names"].tolist()
            head |= {"ex": packed["ex"][[names.index(name) for name in SHAPES]], "ex_names": np.array(SHAPES)}
    except (OSError, zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError) as error:
        raise ModelError(f"{path} is not a packed head model ({error}). Run `emc-gaze-train get-head`.") from error
    _check(head, sha256, str(path))
    return head


def get_head(
    folder: Path | None = None, *, url: str = HEAD_URL, sha256: str = HEAD_SHA256, progress: Progress = iter
) -> Path:
    """Put the packed head in the user's cache, from `url` or from a folder with it or with the makers' files."""
    if folder is not None:
        folder = user_path(folder).resolve()
        url = _makers_folder(folder).as_uri()
    if folder is not None and (folder / PACKED_NAME).is_file():
        head = read_head(folder, sha256=sha256)
    else:
        head = pack_head(url, progress)
        _check(head, sha256, url)
    destination = cache_dir() / "head" / PACKED_NAME
    members: dict[str, Any] = head
    with write_atomically(destination) as file:
        np.savez(file, **members)
    return destination


def pack_head(url: str, progress: Progress = iter) -> dict[str, Array]:
    """Read the makers' OBJ files under `url` into arrays."""
    try:
        neutral = _fetch(f"{url}/{_NEUTRAL}.obj")
        vertices = _vertices_mm(neutral)
        landmarks = json.loads(_fetch(f"{url}/vertex_indices.json"))["idx_to_landmark_verts"]
        offsets = [_vertices_mm(_fetch(f"{url}/{name}.obj")) - vertices for name in progress(_IDENTITIES + SHAPES)]
        return {
            "v": vertices,
            "tri": _triangles(neutral),
            "idn": np.array(offsets[: len(_IDENTITIES)], np.float16),
            "ex": np.array(offsets[len(_IDENTITIES) :], np.float16),
            "ex_names": np.array(SHAPES),
            "lm68": np.array(landmarks, np.int64),
        }
    except (LookupError, TypeError, ValueError) as error:
        raise ModelError(f"The files under {url} are not those of ICT-FaceKit ({error}).") from error


def head_sha256(head: Mapping[str, Array]) -> str:
    """Return the checksum of the arrays themselves, which does not depend on how they were stored."""
    digest = hashlib.sha256()
    for name in ("v", "tri", "idn", "ex", "lm68"):
        digest.update(np.ascontiguousarray(head[name]).data)
    return digest.hexdigest()


def _check(head: Mapping[str, Array], sha256: str, origin: str) -> None:
    if head_sha256(head) != sha256:
        raise ModelError(f"The head model from {origin} is damaged or another version: its SHA-256 is not {sha256}.")


def _makers_folder(folder: Path) -> Path:
    return folder / "FaceXModel" if (folder / "FaceXModel").is_dir() else folder


def _fetch(url: str) -> str:
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            return str(response.read().decode())
    except (OSError, http.client.HTTPException) as error:
        raise ModelError(
            f"Cannot get {url}: {error}. With --from, name a clone of ICT-FaceKit or a folder that holds {PACKED_NAME}."
        ) from error


def _vertices_mm(obj: str) -> Array:
    rows = [line.split()[1:] for line in obj.splitlines() if line.startswith("v ")]
    return np.array(rows, np.float32).reshape(-1, 3) * _MM_PER_UNIT


def _triangles(obj: str) -> Array:
    faces = [line.split()[1:] for line in obj.splitlines() if line.startswith("f ")]
    polygons = [[int(corner.split("/")[0]) - 1 for corner in face] for face in faces]
    fans = [(each[0], each[index], each[index + 1]) for each in polygons for index in range(1, len(each) - 1)]
    return np.array(fans, np.int32)
