"""A portrait on a common canvas, with the eyes level and a usual distance apart; and morphs between two of them."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from scipy.interpolate import LinearNDInterpolator, RBFInterpolator
from scipy.spatial import KDTree

from emc_gaze.arrays import Array
from emc_gaze.geometry.mesh import EYE_CORNERS, LOWER_LIDS, UPPER_LIDS
from emc_gaze_training.portraits.outline import Outline

PX_PER_MM = 2.0
SIZE_PX = (400, 460)
MIDDLE_PX = np.array([200.0, 190.0], np.float32)  # between the outer eye corners
GRID_STEP_PX = 4  # smooth fields are computed this coarsely, then enlarged
GRID_PX = (np.dstack(np.meshgrid(*(np.arange(0, side, GRID_STEP_PX) for side in SIZE_PX))) + 1.5).astype(np.float32)
_EYE_SPAN_MM = 90
_SKIN_POINTS = 468  # the rest of the mesh is the irises
# Mesh points that a morph lines up besides the outlines: the face's edge, the brows, the nose and the mouth.
_MORPH_POINTS = [
    *(10, 67, 297, 54, 284, 162, 389, 234, 454, 132, 361, 172, 397, 149, 378, 152),
    *(70, 105, 107, 46, 52, 55, 300, 334, 336, 276, 282, 285),
    *(168, 195, 1, 2, 98, 327, 118, 347, 61, 291, 0, 13, 14, 17),
]
_CANVAS_CORNERS_PX = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * SIZE_PX
_MORPH_SMOOTHING = 10  # narrow eyes put some points almost on top of each other


@dataclass(frozen=True, eq=False)
class Portrait:
    rgb: Array  # (460, 400, 3) uint8
    mesh_px: Array  # (478, 3); depth is from the lids' margins, away from the camera
    outline: Outline
    has_template: bool = False

    @classmethod
    def aligned(cls, rgb: Array, landmarks_px: Array, template_px: Array | None = None) -> "Portrait":
        """From a photograph, its face mesh and, if someone has placed them, the points of its template."""
        landmarks_px = landmarks_px - (0.5, 0.5, landmarks_px[[UPPER_LIDS[:, 1], LOWER_LIDS[:, 1]], 2].mean())
        left_px, right_px = landmarks_px[EYE_CORNERS[:, 0], :2]
        x, y = (right_px - left_px) * _EYE_SPAN_MM * PX_PER_MM / ((right_px - left_px) ** 2).sum()
        linear, scale = np.array([[x, y], [-y, x]]), np.hypot(x, y)
        shift_px = MIDDLE_PX - linear @ (left_px + right_px) / 2
        smooth = cv2.GaussianBlur(rgb, (0, 0), 0.35 / scale)
        canvas = cv2.warpAffine(smooth, np.column_stack([linear, shift_px]), SIZE_PX, borderMode=cv2.BORDER_REPLICATE)
        mesh_px = np.column_stack([landmarks_px[:, :2] @ linear.T + shift_px, landmarks_px[:, 2] * scale])
        if template_px is None:
            return cls(canvas, mesh_px, Outline.of_mesh(mesh_px[:, :2]))
        return cls(canvas, mesh_px, Outline.of_template((template_px - 0.5) @ linear.T + shift_px), has_template=True)

    @cached_property
    def depth_px(self) -> Array:
        """The mesh's depth at each pixel. Beside the face it is that of the nearest point."""
        points_px, depths_px = self.mesh_px[:_SKIN_POINTS, :2], self.mesh_px[:_SKIN_POINTS, 2]
        depth_px = LinearNDInterpolator(points_px, depths_px)(GRID_PX)
        beside = np.isnan(depth_px)
        depth_px[beside] = depths_px[KDTree(points_px).query(GRID_PX[beside])[1]]
        return enlarged(cv2.GaussianBlur(depth_px, (0, 0), 0.8))


def morph(first: Portrait, second: Portrait, shape_share: float, skin_share: float) -> Portrait:
    """A new person. The shares are the second's; a `shape_share` outside 0 to 1 exaggerates what tells them apart."""
    points_px = [
        np.concatenate([each.outline.points_px.reshape(-1, 2), each.mesh_px[_MORPH_POINTS, :2], _CANVAS_CORNERS_PX])
        for each in (first, second)
    ]
    apart_px = points_px[1] - points_px[0]
    spline = RBFInterpolator(points_px[0] + shape_share * apart_px, apart_px, smoothing=_MORPH_SMOOTHING)
    field_px = spline(GRID_PX.reshape(-1, 2)).reshape(GRID_PX.shape)
    first_rgb = sampled(first.rgb, enlarged(GRID_PX - shape_share * field_px))
    second_rgb = sampled(second.rgb, enlarged(GRID_PX + (1 - shape_share) * field_px))
    outline_px = first.outline.points_px + shape_share * (second.outline.points_px - first.outline.points_px)
    return Portrait(
        cv2.addWeighted(first_rgb, 1 - skin_share, second_rgb, skin_share, 0),
        first.mesh_px + shape_share * (second.mesh_px - first.mesh_px),
        Outline(outline_px),
    )


def enlarged(on_grid: Array) -> Array:
    return cv2.resize(on_grid.astype(np.float32), SIZE_PX)


def sampled(image: Array, points_px: Array) -> Array:
    """The image's values at points (rows, columns, 2)."""
    return cv2.remap(image, np.asarray(points_px, np.float32), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload,no-any-return]


def ramp(values: Array) -> Array:
    """A soft edge: 0 below -0.5, and 1 above 0.5."""
    return np.asarray(np.clip(values + 0.5, 0, 1), np.float32)


def blend(image: Array, colour: Array, share: Array) -> None:
    """Move `image` toward `colour` in place, each pixel by its share."""
    image += (colour - image) * share[..., None]
