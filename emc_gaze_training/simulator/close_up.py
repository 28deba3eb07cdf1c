"""Renders only the band around one person's eyes, which is all that a fine branch reads."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from emc_gaze.arrays import Array, unit
from emc_gaze.faces.face import EyeRegion
from emc_gaze_training.simulator.figure import make_figure
from emc_gaze_training.simulator.person import Person
from emc_gaze_training.simulator.pose import Pose, Truth
from emc_gaze_training.simulator.randomness import stream
from emc_gaze_training.simulator.renderer import camera_matrix, paint, truth_of
from emc_gaze_training.simulator.scene import Scene
from emc_gaze_training.simulator.template import Template
from emc_gaze_training.simulator.view import Box, View

REACH_MM = np.array([27.0, 19.0])  # drawn to each side of an eye's middle, and above and below it
_CORNERS = np.array([[36, 39], [42, 45]])  # among dlib's 68 points
# From the nose's tip to the forehead, and back to the temples: what can be seen in the band, or shade it.
_BAND_HEIGHTS_MM = (0, 80)
_BAND_BACK_MM = 10


@dataclass(frozen=True, eq=False)
class CloseUp:
    region: EyeRegion
    middles_m: Array  # (2, 3), optical frame: where the camera sees the point between each eye's corners
    truth: Truth


def eye_band(person: Person) -> Person:
    """The same person, with two thirds of the skin left out."""
    return replace(person, template=_band(person.template))


@cache
def _band(template: Template) -> Template:
    _, y, z = np.moveaxis(template.vertices_mm[template.skin_triangles], -1, 0)
    low_mm, high_mm = _BAND_HEIGHTS_MM
    kept = (y.max(axis=1) > low_mm) & (y.min(axis=1) < high_mm) & (z.max(axis=1) > _BAND_BACK_MM)
    return replace(template, skin_triangles=template.skin_triangles[kept])


def render_close_up(scene: Scene, person: Person, pose: Pose, *, index: int = 0) -> CloseUp:
    """The eyes must be in the image."""
    camera, figure = scene.intrinsics, make_figure(person, pose)
    view, whole = View(camera_matrix(camera), figure), Box(0, 0, camera.width_px, camera.height_px)
    middles_mm = figure.vertices_mm[person.template.landmarks[_CORNERS]].mean(axis=1)
    if figure.glasses is not None:
        middles_mm = np.array([figure.glasses.apparent(eye, middles_mm[eye], figure.camera_mm) for eye in range(2)])
    middles_px = view.project(middles_mm)
    along = np.abs(unit(middles_px[1] - middles_px[0]))
    reach_px = REACH_MM @ [along, along[::-1]] * view.px_per_mm * 1.05 + 2
    corners_px = np.concatenate([middles_px.min(axis=0) - reach_px, middles_px.max(axis=0) + reach_px + 1])
    box = Box(*corners_px.astype(int).tolist()).within(whole)

    rgb = scene.backdrop(developed=False).copy()
    paint(rgb, box, scene, figure, view, box)
    developed = scene.sensor.develop(rgb[box.slices], stream(scene.seed, f"noise {index}"))
    truth = truth_of(figure, view, view.project(figure.seen_irises_mm()), False, whole)
    return CloseUp(EyeRegion(developed, box.left, box.top), figure.optical_from_model(middles_mm), truth)
