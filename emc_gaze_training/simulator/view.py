"""How a pinhole camera sees one figure. Pixel (0, 0) is the image's top left corner."""

from typing import NamedTuple

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze_training.simulator.figure import Figure
from emc_gaze_training.simulator.vectors import MM_PER_M


class Box(NamedTuple):
    """Whole pixels; `right` and `bottom` lie just outside."""

    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def empty(self) -> bool:
        """Whether the box holds no pixel."""
        return self.width <= 0 or self.height <= 0

    @property
    def slices(self) -> tuple[slice, slice]:
        """The index that cuts the box out of an image."""
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def within(self, other: "Box") -> "Box":
        """Return the part that lies in another box."""
        return Box(
            max(self.left, other.left),
            max(self.top, other.top),
            min(self.right, other.right),
            min(self.bottom, other.bottom),
        )


class View:
    """The projection from one figure's model frame to pixels."""

    def __init__(self, camera_matrix: Array, figure: Figure) -> None:
        origin_mm = figure.pose.origin_m * MM_PER_M
        self._px_from_model = camera_matrix @ np.c_[figure.rotation, origin_mm]
        self._near_mm, self._far_mm = max(origin_mm[2] - 300, 20), origin_mm[2] + 400
        self.px_per_mm = float(camera_matrix[0, 0] / origin_mm[2])

    def project(self, points_mm: Array) -> Array:
        """Return the pixels of model points."""
        scaled = points_mm @ self._px_from_model[:, :3].T + self._px_from_model[:, 3]
        return np.asarray(scaled[..., :2] / np.maximum(scaled[..., 2:], self._near_mm))

    def box_around(self, points_mm: Array, margin_px: float) -> Box:
        """Return the box that holds model points, whether or not it lies in the image."""
        x, y = self.project(points_mm).T
        return Box(
            int(x.min() - margin_px),
            int(y.min() - margin_px),
            int(x.max() + margin_px) + 1,
            int(y.max() + margin_px) + 1,
        )

    def clip_from_model(self, box: Box) -> Array:
        """Return OpenGL's projection matrix for a viewport that shows `box`, with its top in row 0."""
        x, y, depth = self._px_from_model
        near, far = self._near_mm, self._far_mm
        return np.array(
            [
                (2 * x - (box.left + box.right) * depth) / box.width,
                (2 * y - (box.top + box.bottom) * depth) / box.height,
                ((far + near) * depth - [0, 0, 0, 2 * far * near]) / (far - near),
                depth,
            ]
        )

    def ray_from_px(self, box: Box) -> Array:
        """Return the matrix that takes (x, y, 1), counted from the box's corner, to a ray in the model frame."""
        return np.asarray(np.linalg.solve(self._px_from_model[:, :3], [[1, 0, box.left], [0, 1, box.top], [0, 0, 1]]))
