"""Lucas-Kanade flow of a few small windows.

`cv2.calcOpticalFlowPyrLK` takes a change of light for motion: brightening one eye's side by 10% and dimming the other's
moves its points by 1.2 px on a rendered face, and these by 0.2 px. On two cores its thread pool also makes it 1.9 times
as costly at 30 Hz, though on one thread it costs 0.8 times as much.

Points are complex numbers, x + iy, because NumPy is slow along an axis of length two.
"""

import math

import cv2
import numpy as np

from emc_gaze.arrays import Array

_SIDE = 13  # samples
_MAX_ITERATIONS = 6
_SETTLED = 0.2  # samples; a step this small ends the iterations
_LEAST_TEXTURE = 30.0  # added to each window's squared slopes, so that a blank window does not move
_COFACTOR_SIGNS = np.array([[1, -1], [-1, 1]], np.float32)


def as_complex(pairs: Array) -> Array:
    """Pairs of x and y as a column (N, 1) of x + iy."""
    return np.ascontiguousarray(pairs, np.float32).view(np.complex64).reshape(-1, 1)


def sample_grid(width: int, height: int) -> Array:
    """Offsets from a window's centre, row by row."""
    return as_complex(np.indices((height, width))[::-1].reshape(2, -1).T - np.subtract((width, height), 1) / 2).ravel()


def grey_at(rgb: Array, points_px: Array) -> Array:
    """The brightness at points (N, M)."""
    centred_px = (points_px - (0.5 + 0.5j))[..., None].view(np.float32)  # OpenCV counts from a pixel's centre
    colours = cv2.remap(rgb, centred_px, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
    return np.asarray(cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY), np.float32)


_GRID = sample_grid(_SIDE, _SIDE)
_WIDER_GRID = sample_grid(_SIDE + 2, _SIDE + 2)


class Windows:
    """Squares of one image around `centres_px` (N, 2), sampled every `step_px`."""

    def __init__(self, rgb: Array, centres_px: Array, step_px: float) -> None:
        self._step_px = step_px
        self._points_px = as_complex(centres_px) + _GRID * step_px
        wider = grey_at(rgb, as_complex(centres_px) + _WIDER_GRID * step_px).reshape(-1, _SIDE + 2, _SIDE + 2)
        # Sobel gradients, for all windows at once.
        across, down = wider[:, :, 2:] - wider[:, :, :-2], wider[:, 2:] - wider[:, :-2]
        across = across[:, :-2] + 2 * across[:, 1:-1] + across[:, 2:]
        down = down[..., :-2] + 2 * down[..., 1:-1] + down[..., 2:]
        slopes = np.stack([across, down], axis=1).reshape(len(wider), 2, -1) / 8
        slopes -= slopes.mean(axis=2, keepdims=True)  # so that a change of brightness moves nothing
        self._key = wider[:, 1:-1, 1:-1].reshape(len(wider), -1)
        texture = slopes @ slopes.transpose(0, 2, 1) + np.float32(_LEAST_TEXTURE) * np.eye(2, dtype=np.float32)
        self._slopes, self._residuals = slopes, self._key
        # The 2x2 inverse is written out, because NumPy's wakes OpenBLAS's threads, which then spin.
        determinants = texture[:, :1, :1] * texture[:, 1:, 1:] - texture[:, :1, 1:] ** 2
        self._solvers = (texture[:, ::-1, ::-1] * _COFACTOR_SIGNS / determinants) @ slopes

    def find(self, rgb: Array, guess: Array) -> Array:
        """Each window's shift in `rgb`, as x and y in samples (2N,). `guess` must be within about 3 samples of it."""
        flow = guess.astype(np.float32)
        for _ in range(_MAX_ITERATIONS):
            seen = grey_at(rgb, self._points_px + as_complex(flow * self._step_px))
            self._residuals = self._key - seen
            step = (self._solvers @ self._residuals[..., None]).ravel()
            flow += step
            if step @ step < _SETTLED**2 * len(seen):
                break
        return flow

    def mismatch(self) -> float:
        """How much the windows still differed after the last `find`, as the shift in samples that differs as much."""
        return math.sqrt(
            np.vdot(self._residuals, self._residuals) / (np.vdot(self._slopes, self._slopes) + _LEAST_TEXTURE)
        )
