"""Write the weights of the same-face check, and print how it does on people who were left out of a trial fit.

    emc-gaze get-landmarker
    emc-gaze-train render rendered --plan training --people 100
    python -m tools.fit_likeness rendered neutral_front smiling_front

The last two are folders of the Face Research Lab London Set (see NOTICE). Any frontal portraits serve, if their names
begin with the sitter's code and an underscore.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import typer
from rich.progress import track

from emc_gaze.arrays import Array, unit
from emc_gaze.faces import likeness
from emc_gaze.faces.face import Face
from emc_gaze.faces.finder import FaceFinder
from emc_gaze.faces.likeness import SAME_FACE, TEXTURE_SIZE, Projection, Weights
from emc_gaze.geometry.head import HeadPose
from emc_gaze.geometry.mesh import LANDMARK_COUNT, MIRRORED
from emc_gaze.storage.session import load_session
from emc_gaze_training.data.frames import session_paths
from emc_gaze_training.retakes import retakes, with_glasses

_RETAKES = 8
_GRID_SIZE = (16, 10)
_REGION_M = ((-0.059, 0.059), (-0.031, 0.035))  # x and y of the head frame
_REACH_M = 0.005  # how far a landmark pulls the grid
_SKIN_LANDMARKS = 468  # the rest are the irises
_FOLDS = 4
_BLINK_WEIGHT = 6
_BETWEEN_SHARE = 0.2  # Damping some of what tells people apart keeps one trait, such as glasses, from deciding alone.
_FROM_SKIN = np.arange(LANDMARK_COUNT) < _SKIN_LANDMARKS


@dataclass(frozen=True, eq=False)
class _Shots:
    """One person's frames."""

    flats: list[Array]
    heads: list[HeadPose]


def _sitters(folders: Sequence[Path]) -> list[list[Face]]:
    # Each sitter is seen by both back ends, so that a profile made with one is matched with the other.
    finders = [FaceFinder(max_faces=1, backend=backend) for backend in ("mediapipe", "litert")]
    faces: dict[str, list[Face]] = {}
    for path in track([path for folder in folders for path in sorted(folder.glob("[!.]*.jpg"))], "Portraits"):
        rgb = cv2.cvtColor(cv2.imread(str(path), cv2.IMREAD_REDUCED_COLOR_2), cv2.COLOR_BGR2RGB)
        for number, retake in enumerate(retakes(rgb, finders[0].observe(rgb)[0], path.stem, _RETAKES)):
            faces.setdefault(path.stem.partition("_")[0], []).extend(finders[number % 2].observe(retake))
    return list(faces.values())


def _rendered(folder: Path) -> Iterator[list[Face]]:
    for session in map(load_session, session_paths([folder])):
        seen = [sample.face for sample in session.samples if sample.phase != "hidden"]
        # The first hidden look is a blink, and the others are covered eyes.
        blinks = [sample.face for sample in session.samples if sample.phase == "hidden"][:1]
        yield [face for face in seen + _BLINK_WEIGHT * [each for each in blinks if each.blinking] if face.is_comparable]


def _centres_m(size: tuple[int, int]) -> Array:
    """The centres (rows, columns, 2) of the region's cells."""
    axes_m = [np.linspace(*ends_m, 2 * count + 1)[1::2] for ends_m, count in zip(_REGION_M, size, strict=True)]
    return np.stack(np.meshgrid(*axes_m), axis=2)


def _grid_from_landmarks(faces: Sequence[Face]) -> Array:
    """Moving least squares: each grid point follows the affine map that fits the landmarks near it."""
    shape_m = np.mean([likeness.shape_values(face.head) for face in faces], axis=0).reshape(-1, 3)[:, :2]
    shape_m = (shape_m + shape_m[MIRRORED] * (-1, 1)) / 2
    design, rows = np.column_stack([shape_m, np.ones(len(shape_m))]), []
    for point_m in _centres_m(_GRID_SIZE).reshape(-1, 2):
        pull = np.exp(-((shape_m - point_m) ** 2).sum(axis=1) / (2 * _REACH_M**2))
        weighted = design.T * (pull * (pull > 1e-6) * _FROM_SKIN)
        rows.append(np.append(point_m, 1) @ np.linalg.solve(weighted @ design, weighted))
    return np.array(rows, np.float32).reshape(*_GRID_SIZE[::-1], -1)


def _shots(faces: Sequence[Face], grid: Array) -> _Shots:
    pairs = [(flat, face.head) for face in faces if (flat := face.flattened(grid)) is not None]
    return _Shots([flat for flat, _ in pairs], [head for _, head in pairs])


def _projection(people: Sequence[Array], *, ridge: float, size: int) -> Projection:
    """Whiten the variation within a person, then keep the `size` directions that vary most."""
    means = np.array([values.mean(axis=0) for values in people], float)
    within, between = np.mean([np.cov(values.T, bias=True) for values in people], axis=0), np.cov(means.T, bias=True)
    damped = within + _BETWEEN_SHARE * between
    variances, axes = np.linalg.eigh(damped)
    whitening = axes / np.sqrt(variances + ridge * variances.mean())
    kept = np.linalg.eigh(whitening.T @ (within + between) @ whitening)[1][:, -size:]
    return Projection(means.mean(axis=0).astype(np.float32), (whitening @ kept).astype(np.float32))


def _fit(sitters: Sequence[_Shots], rendered: Sequence[_Shots], grid: Array) -> Weights:
    random, points_m = np.random.default_rng(0), _centres_m(TEXTURE_SIZE)
    flats = [shots.flats for shots in (*sitters, *rendered)]
    for shots in sitters:  # once as another person who wears glasses, and once putting them on and off
        worn = with_glasses(shots.flats, points_m, random)
        flats += [worn, shots.flats[::2] + worn[1::2]]
    textures = [np.array([*map(likeness.texture_values, each)]) for each in flats]
    # A face's two halves are averaged, as the mesh errs differently on each.
    mirror = np.kron(np.eye(LANDMARK_COUNT, dtype=np.float32)[MIRRORED], np.diag(np.array([-1, 1, 1], np.float32)))
    symmetric = (np.eye(len(mirror), dtype=np.float32) + mirror) / 2 * np.repeat(_FROM_SKIN, 3)
    shapes = [np.array([*map(likeness.shape_values, shots.heads)]) @ symmetric for shots in (*sitters, *rendered)]
    shape = _projection(shapes, ridge=0.02, size=32)
    return Weights(
        grid_from_landmarks=grid,
        texture=_projection(textures, ridge=0.3, size=96),
        shape=replace(shape, matrix=symmetric @ shape.matrix),
    )


def _likenesses(weights: Weights, people: Sequence[_Shots]) -> tuple[list[float], list[float]]:
    """Of each person's later frames to the mean of their own first ones, and to that of the others'."""
    signatures = [np.array([*map(weights.signature, shots.flats, shots.heads)]) for shots in people]
    references = unit(np.array([each[:_RETAKES].mean(axis=0) for each in signatures]))
    own, others = [], []
    for number, each in enumerate(signatures):
        products = each[_RETAKES:] @ references.T
        own += products[:, number].tolist()
        others += np.delete(products, number, axis=1).ravel().tolist()
    return own, others


def main(sessions: Path, portraits: list[Path]) -> None:
    faces = _sitters(portraits)
    grid = _grid_from_landmarks([face for each in faces for face in each])
    sitters = [_shots(each, grid) for each in faces]
    rendered = [shots for each in _rendered(sessions) if len((shots := _shots(each, grid)).flats) > 2 * _RETAKES]
    scores: dict[str, list[tuple[list[float], list[float]]]] = {"Sitters": [], "Rendered people": []}
    for fold in range(_FOLDS):
        rest = [[each for row, each in enumerate(group) if row % _FOLDS != fold] for group in (sitters, rendered)]
        trial = _fit(rest[0], rest[1], grid)
        for name, group in zip(scores, (sitters, rendered), strict=True):
            scores[name].append(_likenesses(trial, group[fold::_FOLDS]))
    for name, folds in scores.items():
        own, others = (np.concatenate(values) for values in zip(*folds, strict=True))
        typer.echo(
            f"{name}: {np.mean(own > SAME_FACE):.1%} of own frames and {np.mean(others > SAME_FACE):.2%} of others' "
            f"pass {SAME_FACE}. One in a thousand of others' passes {np.quantile(others, 0.999):.2f}."
        )
    weights = _fit(sitters, rendered, grid)
    np.savez_compressed(
        likeness.WEIGHTS_PATH,
        grid_from_landmarks=grid,
        texture_mean=weights.texture.mean,
        texture_matrix=weights.texture.matrix,
        shape_mean=weights.shape.mean,
        shape_matrix=weights.shape.matrix,
    )


if __name__ == "__main__":
    typer.run(main)
