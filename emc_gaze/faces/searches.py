"""When to search for new faces. A search costs about as much as a mesh, and an unchanged picture has no new face."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.faces.box import Box

_FAR_EVERY = 3  # searches, with nobody in view; otherwise half as often
_LONGEST_UNSEARCHED_S = 4.0  # A face may have been missed, or be hard to tell from its background.
_CELLS = 80  # along the picture's longer side
_SAMPLES_PER_CELL = 3  # each way
_NEAR_FACE_CELLS, _FAR_FACE_CELLS = 6, 2  # the side of the smallest face that each search finds
_CHANGE_SHARE = 0.1  # of the picture's mean brightness
_LEAST_CHANGE_LEVELS = 4.0
_FACE_SHARE = 0.5  # of a face's cells. The edge of a moving shoulder changes fewer.


class Searches:
    """Near and far searches take turns. Each is left out while the picture is as it last saw it."""

    def __init__(self) -> None:
        self._since_turn_s = math.inf
        self._turns = 0
        self._time_s = 0.0
        self._last: dict[bool, tuple[float, Array]] = {}  # the time and the picture of the last far and near search

    def due(self, rgb: Array, known: Sequence[Box], step_s: float, period_s: float) -> tuple[bool, bool]:
        """Whether this frame gets a near search, and a far one. `known` are the faces that are being followed."""
        self._time_s += step_s
        self._since_turn_s += step_s
        if self._since_turn_s < period_s:
            return False, False
        far = self._turns % (_FAR_EVERY * (2 if known else 1)) == 1
        self._since_turn_s, self._turns = 0.0, self._turns + 1
        cells = _cells(rgb)
        then_s, then = self._last.get(far, (-math.inf, cells))
        if self._time_s - then_s < _LONGEST_UNSEARCHED_S and then.shape == cells.shape:
            changed = _changed(cells, then, known, max(rgb.shape) / _CELLS)
            side = _FAR_FACE_CELLS if far else _NEAR_FACE_CELLS
            if cv2.blur(changed, (side, side)).max() <= _FACE_SHARE:
                return False, False
        self._last[far] = self._time_s, cells
        return not far, far


def _cells(rgb: Array) -> Array:
    """The picture, so small that its noise has averaged out."""
    columns, rows = (max(round(side_px * _CELLS / max(rgb.shape)), 1) for side_px in rgb.shape[1::-1])
    samples = cv2.resize(rgb, (columns * _SAMPLES_PER_CELL, rows * _SAMPLES_PER_CELL), interpolation=cv2.INTER_NEAREST)
    return cv2.resize(samples, (columns, rows), interpolation=cv2.INTER_AREA)


def _changed(cells: Array, then: Array, known: Sequence[Box], cell_px: float) -> Array:
    """1 for each cell that has changed and is no part of a known face, and 0 for the others."""
    least_levels = max(_CHANGE_SHARE * float(cells.mean()), _LEAST_CHANGE_LEVELS)
    changed = (cv2.cvtColor(cv2.absdiff(cells, then), cv2.COLOR_RGB2GRAY) > least_levels).astype(np.float32)
    for box in known:
        center = (box.center_px / cell_px).round().astype(int).tolist()
        cv2.circle(changed, center, round(box.side_px / cell_px / 2), (0,), cv2.FILLED)
    return changed
