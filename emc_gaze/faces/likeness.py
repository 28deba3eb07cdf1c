"""Whether two faces are the same, from the skin around the eyes and the face's shape.

A face's *signature* is a unit vector, and the product of two signatures is their likeness. It is a guard against
mix-ups between the few people who use one tracker. It cannot tell who someone is, and a photograph fools it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.geometry.head import HeadPose

WEIGHTS_PATH = Path(__file__).parents[1] / "assets/likeness.npz"
SAME_FACE = 0.51  # `tools/fit_likeness.py` prints how many pairs of strangers pass it
TEXTURE_SIZE = (48, 28)

_SHAPE_SHARE = 0.35  # of a likeness; the rest is the texture's
_MAX_OUTSIDE_SHARE = 0.2
_RECENT_SHARE = 0.1
_SAMPLED_SIZE = (2 * TEXTURE_SIZE[0], 2 * TEXTURE_SIZE[1])
_BLACK_LEVEL = 10.0
_SHADING_KERNEL = (17, 17)
_CONTRAST_KERNEL = (13, 13)
_CONTRAST_FLOOR = 0.3  # of the mean contrast, so that plain skin does not become loud noise


@dataclass(frozen=True, eq=False)
class Projection:
    """Damps what varies within one person, such as light and expression, and keeps what varies between people."""

    mean: Array
    matrix: Array

    def __call__(self, values: Array) -> Array:
        # A matrix product of this size would wake OpenBLAS's threads, which then spin for longer than a frame takes.
        return _unit(np.einsum("i,ij->j", values - self.mean, self.matrix))


@dataclass(frozen=True, eq=False, kw_only=True)
class Weights:
    grid_from_landmarks: Array  # (rows, columns, 478): a fixed grid on the mean face, as sums of landmarks
    texture: Projection
    shape: Projection

    def signature(self, flat: Array, head: HeadPose) -> Array:
        texture, shape = self.texture(texture_values(flat)), self.shape(shape_values(head))
        return np.concatenate([texture * math.sqrt(1 - _SHAPE_SHARE), shape * math.sqrt(_SHAPE_SHARE)])


@cache
def shipped_weights() -> Weights:
    with np.load(WEIGHTS_PATH) as arrays:
        texture, shape = (Projection(arrays[f"{name}_mean"], arrays[f"{name}_matrix"]) for name in ("texture", "shape"))
        return Weights(grid_from_landmarks=arrays["grid_from_landmarks"], texture=texture, shape=shape)


def flattened(rgb: Array, landmarks_px: Array, grid_from_landmarks: Array) -> Array | None:
    """The grey picture of the eyes and brows, warped onto the mean face. None if too much of it is outside `rgb`."""
    rows, columns, count = grid_from_landmarks.shape
    # OpenCV counts from a pixel's centre.
    grid_px = grid_from_landmarks.reshape(-1, count) @ (landmarks_px[:, :2] - 0.5).astype(np.float32)
    inside = cv2.inRange(grid_px[:, None], (0, 0), rgb.shape[1::-1])  # type: ignore[call-overload]
    if cv2.countNonZero(inside) < (1 - _MAX_OUTSIDE_SHARE) * len(grid_px):
        return None
    points_px = cv2.resize(grid_px.reshape(rows, columns, 2), _SAMPLED_SIZE)
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    sampled = cv2.remap(grey, points_px, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
    return np.asarray(cv2.resize(sampled, TEXTURE_SIZE, interpolation=cv2.INTER_AREA))


def texture_values(flat: Array) -> Array:
    """Fine detail at an even contrast. The two halves of the face are added, which cancels most side light."""
    detail: Array = cv2.log(flat.astype(np.float32) + _BLACK_LEVEL)
    detail -= cv2.blur(detail, _SHADING_KERNEL)
    power: Array = detail * detail
    detail /= cv2.sqrt(cv2.blur(power, _CONTRAST_KERNEL) + (_CONTRAST_FLOOR * cv2.mean(power)[0] + 1e-9))
    half = TEXTURE_SIZE[0] // 2
    return _unit((detail[:, :half] + detail[:, : half - 1 : -1]).ravel())


def shape_values(head: HeadPose) -> Array:
    return np.asarray(head.shape_m @ head.view_from_head, np.float32).ravel()


def mean_signature(signatures: Sequence[Array]) -> Array | None:
    return _unit(np.sum(signatures, axis=0)) if signatures else None


class Appearance:
    """How one face has looked lately: a running mean of its signatures."""

    def __init__(self) -> None:
        self.signature: Array | None = None
        self.count = 0

    def add(self, signature: Array) -> None:
        self.count += 1
        usual = signature if self.signature is None else self.signature
        self.signature = _unit(usual + max(_RECENT_SHARE, 1 / self.count) * (signature - usual))


def _unit(values: Array) -> Array:
    return values / (math.sqrt(values @ values) or 1.0)
