"""Where targets go on the screen, in 0..1 from the top left."""

from collections.abc import Callable

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.errors import SettingsError
from emc_gaze.geometry.screen import Point
from emc_gaze.settings import refuse_unknown

MARGIN = 0.1
POSE_HOLDS = ("yaw_left", "yaw_right", "pitch_up", "pitch_down", "roll_left", "roll_right")


def grid(count: int) -> list[Point]:
    """5 (corners and centre), 9 or 16 points, row by row."""
    if count == 5:
        return grid(9)[::2]
    if count not in (9, 16):
        raise SettingsError(f"A grid has 5, 9 or 16 points, not {count}.")
    steps = np.linspace(MARGIN, 1 - MARGIN, round(count**0.5)).round(6).tolist()
    return [(x, y) for y in steps for x in steps]


def poisson_disk(count: int, rng: np.random.Generator, *, margin: float = 0.05) -> list[Point]:
    """Random points, no two of them close."""
    spacing = 0.7 * (1 - 2 * margin) / np.sqrt(count)
    points: list[Point] = []
    while len(points) < count:
        x, y = rng.uniform(margin, 1 - margin, 2).tolist()
        if all(np.hypot(x - other_x, y - other_y) >= spacing for other_x, other_y in points):
            points.append((x, y))
        else:
            spacing *= 0.999  # an unlucky start can leave no room
    return points


def _serpentine(turn: Array) -> tuple[Array, Array]:
    return -np.cos(2 * turn), turn / np.pi - 1


# Each takes 0..2π to x and y in -1..1.
PURSUIT_PATHS: dict[str, Callable[[Array], tuple[Array, Array]]] = {
    "serpentine": _serpentine,
    "figure_eight": lambda turn: (np.sin(turn), np.sin(2 * turn)),
    "horizontal": lambda turn: (np.sin(turn), np.zeros_like(turn)),
    "vertical": lambda turn: (np.zeros_like(turn), np.sin(turn)),
    "lissajous": lambda turn: (np.sin(2 * turn), np.sin(3 * turn)),
}


def pursuit_points(path: str, progress: Array) -> Array:
    """Points (..., 2) of a named path, for `progress` (...) from 0 to 1."""
    refuse_unknown("pursuit path", [path], PURSUIT_PATHS)
    swing = np.stack(PURSUIT_PATHS[path](2 * np.pi * np.asarray(progress, float)), axis=-1)
    return np.asarray(0.5 + (0.5 - MARGIN) * swing)
