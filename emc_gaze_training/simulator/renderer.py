"""Turns people in a scene into a camera frame and its truth."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from emc_gaze.arrays import Array, unit
from emc_gaze.geometry.camera import Intrinsics
from emc_gaze_training.simulator.figure import NECK_PIVOT_MM, Figure, make_figure
from emc_gaze_training.simulator.lighting import Illumination
from emc_gaze_training.simulator.person import Person
from emc_gaze_training.simulator.pose import Pose, Truth
from emc_gaze_training.simulator.randomness import stream
from emc_gaze_training.simulator.rasteriser import rasteriser_for
from emc_gaze_training.simulator.scene import Scene
from emc_gaze_training.simulator.sensor import smear
from emc_gaze_training.simulator.vectors import MM_PER_M
from emc_gaze_training.simulator.view import Box, View

_NECK_MM = -160
_JPEG_BLOCK_PX = 16


@dataclass(frozen=True, eq=False)
class Frame:
    """An 8-bit RGB image, and the truth of each person in the order given."""

    rgb: Array
    truths: tuple[Truth, ...]


def render(scene: Scene, people: Sequence[tuple[Person, Pose]], *, index: int = 0, face_only: bool = False) -> Frame:
    """Render one frame. Its noise depends on the scene's seed and `index` alone.

    With `face_only`, only the region of the heads is drawn and developed; the rest is a fixed image of the room.
    """
    camera = scene.intrinsics
    whole = Box(0, 0, camera.width_px, camera.height_px)
    figures = [make_figure(person, pose) for person, pose in people]
    views = [View(camera_matrix(camera), figure) for figure in figures]
    boxes = [_head_box(figure, view, face_only).within(whole) for figure, view in zip(figures, views, strict=True)]
    region = _enclose([box for box in boxes if not box.empty]).within(whole) if face_only else whole

    rgb = scene.backdrop(developed=face_only).copy()
    irises_px = [view.project(figure.seen_irises_mm()) for figure, view in zip(figures, views, strict=True)]
    hidden = [False] * len(figures)
    if not region.empty:
        rgb[region.slices] = scene.backdrop(developed=False)[region.slices]
        far_to_near = sorted(range(len(figures)), key=lambda each: -figures[each].pose.origin_m[2])
        for place, each in enumerate(far_to_near):
            if boxes[each].empty:
                continue
            alpha = paint(rgb, region, scene, figures[each], views[each], boxes[each])
            for behind in far_to_near[:place]:
                hidden[behind] |= _covers(alpha, boxes[each], irises_px[behind])
        rgb[region.slices] = scene.sensor.develop(rgb[region.slices], stream(scene.seed, f"noise {index}"))
    truths = (truth_of(*each, whole) for each in zip(figures, views, irises_px, hidden, strict=True))
    return Frame(rgb, tuple(truths))


def camera_matrix(camera: Intrinsics) -> Array:
    """Return the pinhole's projection."""
    return np.array([[camera.fx_px, 0, camera.cx_px], [0, camera.fy_px, camera.cy_px], [0, 0, 1]])


def _head_box(figure: Figure, view: View, face_only: bool) -> Box:
    outline = np.concatenate([figure.vertices_mm[::7], figure.props[::6, :3]])
    if face_only:
        outline = outline[outline[:, 1] > _NECK_MM]
    return view.box_around(outline, 2 + 6 * view.px_per_mm)


def _enclose(boxes: Sequence[Box]) -> Box:
    """Return the box around all, on the grid on which a whole frame would be compressed."""
    if not boxes:
        return Box(0, 0, 0, 0)
    corners = np.array(boxes) / _JPEG_BLOCK_PX
    blocks = np.r_[np.floor(corners[:, :2].min(axis=0)), np.ceil(corners[:, 2:].max(axis=0))]
    return Box(*(int(block) * _JPEG_BLOCK_PX for block in blocks))


def paint(rgb: Array, region: Box, scene: Scene, figure: Figure, view: View, box: Box) -> Array:
    """Lay one person over the image, and return their head's opacity within `box`."""
    pose = figure.pose
    corners_m = towards_screen = None
    if scene.screen is not None:
        corners_m = scene.screen.plane.position_m(np.array([(0, 0), (1, 0), (0, 1)]))
        towards_screen = unit(corners_m[1:].mean(axis=0) - pose.origin_m)
    light = scene.light.on_head(figure.rotation, towards_screen, float(figure.person.appearance.skin.mean()))
    _paint_trunk(rgb, region, figure, view, light)

    head = rasteriser_for(figure.person.template).draw(figure, light, view, box, corners_m)
    travel_m = pose.velocity_m_s * scene.sensor.exposure_s
    ends_px = view.project(figure.model_from_optical(pose.origin_m + np.outer([-0.5, 0.5], travel_m)))
    head = smear(head, ends_px[1] - ends_px[0])
    alpha = cv2.extractChannel(head, 3)
    room = cv2.multiply(rgb[box.slices], cv2.cvtColor(~alpha, cv2.COLOR_GRAY2RGB), scale=1 / 255)
    rgb[box.slices] = cv2.add(cv2.cvtColor(head, cv2.COLOR_RGBA2RGB), room)
    return alpha


def _paint_trunk(rgb: Array, region: Box, figure: Figure, view: View, light: Illumination) -> None:
    chest_m = figure.optical_from_model(NECK_PIVOT_MM) + np.array([0, 0.29, 0.01])
    x, y = view.project(figure.model_from_optical(chest_m)) - [region.left, region.top]
    px_per_mm = view.px_per_mm * figure.pose.origin_m[2] / max(chest_m[2], 100 / MM_PER_M)
    colour = 255 * np.sqrt(0.8 * figure.person.appearance.shirt * light.mean_irradiance)
    half_axes = (round(235 * px_per_mm), round(215 * px_per_mm))
    cv2.ellipse(rgb[region.slices], (round(x), round(y)), half_axes, 0, 0, 360, colour.tolist(), cv2.FILLED)


def _covers(alpha: Array, box: Box, points_px: Array) -> bool:
    places = np.floor(points_px).astype(int) - [box.left, box.top]
    return any(0 <= x < box.width and 0 <= y < box.height and alpha[y, x] > 127 for x, y in places)


def truth_of(figure: Figure, view: View, iris_px: Array, hidden: bool, whole: Box) -> Truth:
    """Return what is true of a figure in the image `whole`."""
    pose = figure.pose
    in_image = ((iris_px >= 0) & (iris_px < [whole.right, whole.bottom])).all()
    turned_to_camera = unit(figure.camera_mm)[2] > 0.17
    return Truth(
        origin_m=pose.origin_m,
        direction=unit(pose.looks_at_m - pose.origin_m),
        head_rotation=pose.head_rotation,
        eyes_visible=bool(in_image and turned_to_camera and not hidden and pose.cover is None and pose.blink < 0.4),
        iris_px=iris_px,
        eye_centres_m=figure.optical_from_model(figure.person.anatomy.eye_centres_mm),
        landmarks_px=view.project(figure.vertices_mm[figure.person.template.landmarks]),
    )
