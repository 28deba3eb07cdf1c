"""Imports MPIIFaceGaze, in its official layout, as one session for each person and day."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
from scipy.io import loadmat
from scipy.io.matlab import MatReadError
from scipy.spatial.transform import Rotation

from emc_gaze.arrays import Array, unit
from emc_gaze.errors import SettingsError, StorageError
from emc_gaze.faces.face import Face
from emc_gaze.faces.finder import FaceFinder
from emc_gaze.geometry.camera import Intrinsics
from emc_gaze.geometry.screen import Screen, Target
from emc_gaze.storage.samples import Sample
from emc_gaze.storage.session import Session, save_session
from emc_gaze_training.evaluation.trial import MAX_POINTS, spread_order

_COLUMNS = 28
_FACE_CENTRE, _TARGET = slice(21, 24), slice(24, 27)
_IMAGE = re.compile(r"(day\d+)/\d+\.jpg")
_GRID_POINTS = 9


@dataclass(frozen=True, eq=False)
class Annotation:
    image: str
    day: str
    face_centre_m: Array
    direction: Array
    target: Target


def person_folders(root: Path) -> list[Path]:
    folders = sorted(folder for folder in root.glob("p[0-9][0-9]") if folder.is_dir())
    if not folders:
        raise StorageError(f"{root} has no folders p00 to p14. Name the folder into which MPIIFaceGaze was unpacked.")
    return folders


def read_screen(folder: Path) -> Screen:
    size_names = ("width_pixel", "height_pixel", "width_mm", "height_mm")
    sizes = _read_mat(folder, "screenSize", dict.fromkeys(size_names, 1))
    width_px, height_px, width_mm, height_mm = (size.item() for size in sizes)
    rotation_vector, corner_mm = _read_mat(folder, "monitorPose", {"rvects": 3, "tvecs": 3})
    rotation = Rotation.from_rotvec(rotation_vector)
    centre_mm = corner_mm + rotation.apply([width_mm / 2, height_mm / 2, 0])
    return Screen(
        width_px, height_px, width_mm / 1000, height_mm / 1000, tuple(centre_mm / 1000), tuple(rotation.as_quat())
    )


def _read_mat(folder: Path, name: str, sizes: dict[str, int]) -> list[Array]:
    path = folder / "Calibration" / f"{name}.mat"
    try:
        with path.open("rb") as file:
            content = loadmat(file)
        return [content[key].astype(float).reshape(size) for key, size in sizes.items()]
    except (OSError, KeyError, ValueError, IndexError, MatReadError) as error:
        raise StorageError(f"Cannot read {', '.join(sizes)} from {path}: {error!r}.") from error


def read_annotations(path: Path, screen: Screen) -> list[Annotation]:
    """A target is where the line from the face centre to the annotated 3D target meets the screen."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeError) as error:
        raise StorageError(f"Cannot read {path}: {error}.") from error
    annotations = []
    for number, line in enumerate(lines, 1):
        try:
            annotations += [_annotation(line.split(), screen)] if line.strip() else []
        except ValueError as error:
            raise StorageError(f"{path}, line {number}: {error}") from error
    if not annotations:
        raise StorageError(f"{path} lists no image.")
    return annotations


def _annotation(fields: Sequence[str], screen: Screen) -> Annotation:
    if len(fields) != _COLUMNS:
        raise SettingsError(f"expected {_COLUMNS} columns with spaces between them, found {len(fields)}.")
    if (image := _IMAGE.fullmatch(fields[0])) is None:
        raise SettingsError(f"the image must be named like day01/0005.jpg, not {fields[0]!r}.")
    centre_m, target_m = (np.array(fields[columns], float) / 1000 for columns in (_FACE_CENTRE, _TARGET))
    point = screen.plane.intersect(centre_m, target_m - centre_m) if np.isfinite([centre_m, target_m]).all() else None
    if point is None:
        raise SettingsError("the line from the face centre to the target does not meet the screen.")
    return Annotation(fields[0], image[1], centre_m, unit(target_m - centre_m), Target(point=point))


def import_person(folder: Path, out: Path, backend: str) -> list[Path]:
    """Write a session for each of a person's days that has none yet, and return all their files."""
    screen = read_screen(folder)
    matrix, distortion = _read_mat(folder, "Camera", {"cameraMatrix": 9, "distCoeffs": -1})
    days: dict[Path, list[Annotation]] = {}
    for annotation in read_annotations(folder / f"{folder.name}.txt", screen):
        days.setdefault(out / f"{folder.name}-{annotation.day}.npz", []).append(annotation)
    finder = FaceFinder(backend=backend, max_faces=1)
    for path, annotations in days.items():
        if not path.exists():
            faces = [_find(finder, folder / annotation.image, matrix, distortion) for annotation in annotations]
            save_session(_session(folder.name, screen, annotations, faces), path)
    return sorted(days)


def _find(finder: FaceFinder, path: Path, matrix: Array, distortion: Array) -> Face | None:
    bgr = cv2.imread(str(path)) if path.is_file() else None
    if bgr is None:
        raise StorageError(f"{path} is missing or not an image.")
    intrinsics = Intrinsics.from_matrix(bgr.shape[1], bgr.shape[0], matrix, distortion)
    return next(iter(finder.observe(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), intrinsics)), None)


def _session(subject: str, screen: Screen, annotations: Sequence[Annotation], faces: Sequence[Face | None]) -> Session:
    """The 16 images that best cover the screen calibrate. All the others are queries, whatever the number of shots."""
    found = {index: face for index, face in enumerate(faces) if face is not None}
    kept = [annotations[index] for index in found]
    shots = spread_order(np.array([annotation.target.point for annotation in kept]), MAX_POINTS) if kept else []
    phases = {row: "grid" if rank < _GRID_POINTS else "extra" for rank, row in enumerate(shots)}
    samples = [
        Sample(
            face=replace(face, stamp_s=float(index)),
            target=annotations[index].target,
            target_index=index,
            phase=phases.get(row, "moved"),
        )
        for row, (index, face) in enumerate(found.items())
    ]
    truth = {
        "origin_m": np.array([annotation.face_centre_m for annotation in kept]).reshape(-1, 3),
        "direction": np.array([annotation.direction for annotation in kept]).reshape(-1, 3),
    }
    traits = {"source": "MPIIFaceGaze", "frames_lost": len(faces) - len(found)}
    return Session(subject=subject, screen=screen, samples=samples, traits=traits, truth=truth)
