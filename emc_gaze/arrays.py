"""The array type, and the vector helper that every layer needs."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


def unit(vectors: Array) -> Array:
    """Scale vectors along the last axis to length one."""
    if vectors.ndim == 1:  # needed on every frame, and NumPy is slow on three numbers
        return vectors / math.hypot(*vectors.tolist())
    scaled: Array = vectors / np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    return scaled
