"""Named random streams, so that no draw depends on what was drawn elsewhere."""

import hashlib
from collections.abc import Mapping
from typing import TypeVar

import cv2
import numpy as np

from emc_gaze.arrays import Array

Seed = int | str
Random = np.random.Generator
_Option = TypeVar("_Option")


def stream(seed: Seed, topic: str) -> Random:
    """Return the generator for one aspect of one seed. Different seeds or topics never share draws."""
    digest = hashlib.sha256(f"{seed}|{topic}".encode()).digest()
    return np.random.default_rng(int.from_bytes(digest[:16], "little"))


def pick(random: Random, weights: Mapping[_Option, float]) -> _Option:
    """Draw a key with a probability proportional to its weight."""
    bounds = np.cumsum(list(weights.values()))
    return list(weights)[int(np.searchsorted(bounds, random.random() * bounds[-1], side="right"))]


def sometimes(random: Random, chance: float, low: float, high: float) -> float:
    """Draw from `low` to `high` with the given chance, else return zero."""
    value = random.uniform(low, high)
    return value if random.random() < chance else 0.0


def smooth_noise(random: Random, size_px: int, columns: int, rows: int | None = None) -> Array:
    """Return a square image of unit noise that varies `columns` times across and `rows` times down."""
    coarse = random.standard_normal((rows or columns, columns), dtype=np.float32)
    return cv2.resize(coarse, (size_px, size_px), interpolation=cv2.INTER_CUBIC)
