"""The lids, the crease and the iris of both eyes in a portrait."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline

from emc_gaze.arrays import Array
from emc_gaze.errors import StorageError

_POINTS_PER_CURVE = 9
_TEMPLATE_POINTS = 189
# A row an eye, and each curve from the image's left to its right.
_TEMPLATE_UPPER = [[18, 19, 20, 21, 22], [23, 24, 25, 26, 27]]
_TEMPLATE_LOWER = [[18, 28, 29, 30, 22], [23, 31, 32, 33, 27]]
_TEMPLATE_CREASE = [[34, 35, 36, 37, 38], [39, 40, 41, 42, 43]]
_TEMPLATE_LIMBUS = [[3, 4, 5, 6, 7, 8, 9], [11, 12, 13, 14, 15, 16, 17]]
_MESH_UPPER = [[33, 246, 161, 160, 159, 158, 157, 173, 133], [362, 398, 384, 385, 386, 387, 388, 466, 263]]
_MESH_LOWER = [[33, 7, 163, 144, 145, 153, 154, 155, 133], [362, 382, 381, 380, 374, 373, 390, 249, 263]]
_MESH_CREASE = [[247, 30, 29, 27, 28, 56, 190], [414, 286, 258, 257, 259, 260, 467]]
_MESH_LIMBUS = [[469, 470, 471, 472], [474, 475, 476, 477]]
_COMPASS = np.array([[1, 0], [0, 1], [-1, 0], [0, -1]])


@dataclass(frozen=True, eq=False)
class Outline:
    """Each eye has three curves of equally many points, then four points around its iris. So outlines can be mixed."""

    points_px: Array  # (2, 31, 2)

    @classmethod
    def of_mesh(cls, points_px: Array) -> "Outline":
        return cls._of(points_px, _MESH_UPPER, _MESH_LOWER, _MESH_CREASE, _MESH_LIMBUS)

    @classmethod
    def of_template(cls, points_px: Array) -> "Outline":
        return cls._of(points_px, _TEMPLATE_UPPER, _TEMPLATE_LOWER, _TEMPLATE_CREASE, _TEMPLATE_LIMBUS)

    @classmethod
    def _of(cls, points_px: Array, *indices: list[list[int]]) -> "Outline":
        eyes = [
            [*(_resampled(points_px[curve]) for curve in curves), _on_circle(points_px[limbus])]
            for *curves, limbus in zip(*indices, strict=True)
        ]
        return cls(np.array([np.concatenate(parts) for parts in eyes]))

    def curves_px(self, eye: int) -> Array:
        """The upper lid's margin, the lower lid's and the crease: (3, 9, 2)."""
        return self.points_px[eye, : -len(_COMPASS)].reshape(3, _POINTS_PER_CURVE, 2)

    def iris_px(self, eye: int) -> tuple[Array, float]:
        """The centre and the radius."""
        around_px = self.points_px[eye, -len(_COMPASS) :]
        centre_px = around_px.mean(axis=0)
        return centre_px, float(np.linalg.norm(around_px - centre_px, axis=1).mean())


def read_template(path: Path) -> Array:
    """The points (189, 2) of a WebMorph `.tem` file, such as the London Set's makers placed."""
    try:
        count, *numbers = path.read_text(encoding="utf-8-sig").split()
        if count != str(_TEMPLATE_POINTS):
            raise ValueError(f"it begins with {count[:20]!r}")
        return np.asarray_chkfinite(numbers[: 2 * _TEMPLATE_POINTS], float).reshape(_TEMPLATE_POINTS, 2)
    except (OSError, ValueError) as error:
        raise StorageError(
            f"{path} is not a template of {_TEMPLATE_POINTS} points ({error}). Remove it to use the face mesh's."
        ) from error


def _resampled(points_px: Array) -> Array:
    x_px, firsts = np.unique(points_px[:, 0], return_index=True)
    even_px = np.linspace(x_px[0], x_px[-1], _POINTS_PER_CURVE)
    return np.column_stack([even_px, CubicSpline(x_px, points_px[firsts, 1], bc_type="natural")(even_px)])


def _on_circle(points_px: Array) -> Array:
    """Four points of the circle that fits best."""
    terms = np.column_stack([2 * points_px, np.ones(len(points_px))])
    *centre_px, rest = np.linalg.lstsq(terms, (points_px**2).sum(axis=1), rcond=None)[0]
    return np.asarray(centre_px + np.sqrt(rest + np.dot(centre_px, centre_px)) * _COMPASS)
