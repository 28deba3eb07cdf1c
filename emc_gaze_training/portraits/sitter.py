"""Draws a portrait's sitter with any gaze and head pose, as a webcam would see them."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial

import cv2
import numpy as np

from emc_gaze.arrays import Array, unit
from emc_gaze.geometry.camera import Intrinsics
from emc_gaze_training.portraits.eye import Eye, Lids
from emc_gaze_training.portraits.glasses import Glasses
from emc_gaze_training.portraits.light import Light
from emc_gaze_training.portraits.portrait import (
    GRID_PX,
    MIDDLE_PX,
    PX_PER_MM,
    SIZE_PX,
    Portrait,
    blend,
    enlarged,
    ramp,
    sampled,
)
from emc_gaze_training.simulator.randomness import Random, sometimes
from emc_gaze_training.simulator.sensor import make_sensor

FORWARD = np.array([0.0, 0.0, -1.0])
_GLASSES_SHARE = 0.45
_PX_PER_MM_RANGE = (0.52, 1.9)  # of the webcam: 47 to 171 px between the outer eye corners
_CORNEA_CENTRE_MM = 5.5  # in front of the eyeball's; glints lie about it
_IRIS_REACH_PX = 20
_AROUND_IRIS_PX = np.dstack(np.meshgrid(*[np.arange(-_IRIS_REACH_PX, _IRIS_REACH_PX, dtype=np.float32)] * 2))
_CHEEK_PX = np.s_[240:260, 130:150]


@dataclass(frozen=True, eq=False, kw_only=True)
class Pose:
    """In the camera's optical frame. The camera is aimed between the eyes."""

    rotation: Array  # (3, 3), from the head as it was photographed
    gaze: Array | None  # None leaves the eyes as they were photographed, so they turn with the head
    light: Light
    droop_mm: float = 0.0
    closures: tuple[float, float] = (0.0, 0.0)  # of each eye, the image-left one first
    covered_eye: int | None = None

    @property
    def direction(self) -> Array:
        return np.asarray(self.rotation @ FORWARD) if self.gaze is None else self.gaze


@dataclass(frozen=True, eq=False)
class Shot:
    rgb: Array
    intrinsics: Intrinsics
    mesh_px: Array  # (478, 3): about where the face is


class Sitter:
    """A portrait, and what it does not show of its sitter and their webcam. Those are drawn at random."""

    def __init__(self, portrait: Portrait, random: Random) -> None:
        uniform = random.uniform
        self._portrait, self._random = portrait, random
        self._eyes = [Eye(portrait, side) for side in range(2)]
        self._lids = Lids.draw(random)
        self._glasses = Glasses.draw(random) if random.random() < _GLASSES_SHARE else None
        self._iris_arm_mm = uniform(9.8, 11.2)  # from the eyeball's centre
        self._iris_depth_mm = uniform(0.5, 3)  # behind the lids' margins
        self._iris_gain = 1 - sometimes(random, 0.5, 0, 0.6)
        self._relief = uniform(0.9, 1.2)
        self._distance_mm = uniform(400, 1000)
        self._zoom = float(np.exp(uniform(*np.log(_PX_PER_MM_RANGE)))) / PX_PER_MM
        # The simulator's cameras are for ideal images. A photograph has been through one lens already.
        sensor = make_sensor(int(random.integers(2**31)), 640)
        self._sensor = replace(sensor, blur_px=0.6 * sensor.blur_px, noise_levels=0.5 * sensor.noise_levels)
        self._lit = lru_cache(maxsize=4)(self._lit_by)

    def shot(self, pose: Pose) -> Shot:
        canvas, shading = self._lit(pose.light)
        layers = self._turned(canvas if pose.gaze is None else self._with_lids(canvas, shading, pose), pose.rotation)
        rgb = cv2.cvtColor(layers, cv2.COLOR_RGBA2RGB)
        project = partial(self._project, pose.rotation)
        for eye in self._eyes if pose.gaze is not None else ():
            self._draw_iris(rgb, layers[..., 3], eye, pose, float(shading[eye.tile].mean()))
        if self._glasses:
            self._glasses.put_on(rgb, project, pose.rotation @ FORWARD, pose.light)
        if pose.covered_eye is not None:
            self._cover(rgb, project(self._ball_mm(self._eyes[pose.covered_eye])))

        width_px, height_px = (round(side_px * self._zoom) for side_px in SIZE_PX)
        small = cv2.resize(pose.light.exposed(rgb), (width_px, height_px), interpolation=cv2.INTER_AREA)
        zoom = np.divide((width_px, height_px), SIZE_PX)
        (fx_px, fy_px), (cx_px, cy_px) = self._distance_mm * PX_PER_MM * zoom, MIDDLE_PX * zoom
        camera = Intrinsics.from_matrix(width_px, height_px, [fx_px, 0, cx_px, 0, fy_px, cy_px, 0, 0, 1])
        mesh_mm = (self._portrait.mesh_px - (*MIDDLE_PX, 0)) / PX_PER_MM
        mesh_px = np.column_stack([project(mesh_mm) * zoom, np.zeros(len(mesh_mm))])
        return Shot(self._sensor.develop(small, self._random), camera, mesh_px)

    def _lit_by(self, light: Light) -> tuple[Array, Array]:
        """The canvas with an empty fourth channel, and its shading."""
        shading = light.shading(self._portrait)
        rgb = np.minimum(self._portrait.rgb * shading[..., None], 255).astype(np.uint8)
        return np.dstack([rgb, np.zeros_like(rgb[..., 0])]), shading

    def _with_lids(self, canvas: Array, shading: Array, pose: Pose) -> Array:
        canvas = canvas.copy()
        fall_px = float(pose.direction @ pose.rotation[:, 1]) * self._iris_arm_mm * PX_PER_MM
        for eye, closure in zip(self._eyes, pose.closures, strict=True):
            tile = eye.posed(self._lids, fall_px, pose.droop_mm * PX_PER_MM, closure)
            tile[..., :3] *= (shading[eye.tile] * (1 + (pose.light.white_gain - 1) * tile[..., 3]))[..., None]
            tile[..., 3] *= 255
            canvas[eye.tile] = np.clip(tile, 0, 255)
        return canvas

    def _project(self, rotation: Array, points_mm: Array) -> Array:
        turned_mm = points_mm @ rotation.T
        return np.asarray(MIDDLE_PX + turned_mm[..., :2] * PX_PER_MM / (1 + turned_mm[..., 2:] / self._distance_mm))

    def _turned(self, canvas: Array, rotation: Array) -> Array:
        """Where a pixel came from depends on the depth there, so it is found in a few rounds."""
        rotation = rotation.astype(np.float32)
        (x_from_x, x_from_y), (y_from_x, y_from_y) = np.linalg.inv(rotation[:2, :2]).tolist()
        seen_x, seen_y = np.moveaxis(GRID_PX - MIDDLE_PX, 2, 0).copy()
        x, y, depth = seen_x, seen_y, np.zeros_like(seen_x)
        for _ in range(4):
            farther = 1 + (rotation[2, 0] * x + rotation[2, 1] * y + rotation[2, 2] * depth) / (
                self._distance_mm * PX_PER_MM
            )
            flat_x, flat_y = seen_x * farther - depth * rotation[0, 2], seen_y * farther - depth * rotation[1, 2]
            x, y = x_from_x * flat_x + x_from_y * flat_y, y_from_x * flat_x + y_from_y * flat_y
            source_px = np.dstack([x + MIDDLE_PX[0], y + MIDDLE_PX[1]])
            depth = 0.1 * depth + 0.9 * self._relief * sampled(self._portrait.depth_px, source_px)
        return sampled(canvas, enlarged(source_px))

    def _ball_mm(self, eye: Eye) -> Array:
        return np.array([*(eye.iris_px - MIDDLE_PX) / PX_PER_MM, self._iris_depth_mm + self._iris_arm_mm])

    def _draw_iris(self, rgb: Array, opening: Array, eye: Eye, pose: Pose, shading: float) -> None:
        light, ball_mm = pose.light, self._ball_mm(eye)
        # Both eyes aim at one point, about as far away as the camera.
        gaze = unit(pose.direction * self._distance_mm - pose.rotation[:, 0] * ball_mm[0])
        centre_px, cornea_px = self._project(
            pose.rotation, ball_mm + np.outer([self._iris_arm_mm, _CORNEA_CENTRE_MM], gaze @ pose.rotation)
        )
        x, y = nearest_px = centre_px.round().astype(int)
        window = np.s_[y - _IRIS_REACH_PX : y + _IRIS_REACH_PX, x - _IRIS_REACH_PX : x + _IRIS_REACH_PX]
        pixels_px = _AROUND_IRIS_PX + nearest_px
        # A turned disc looks shorter along the way that it has turned.
        unshortened = np.eye(2) + np.outer(gaze[:2], gaze[:2]) / (-gaze[2] * (1 - gaze[2]))
        offsets_px = (pixels_px - centre_px) @ unshortened
        share = opening[window] / np.float32(255)
        patch = rgb[window].astype(np.float32)
        inside = ramp((eye.radius_px + 0.5 - np.linalg.norm(offsets_px, axis=2)) / 2)
        blend(patch, eye.iris(offsets_px) * shading * self._iris_gain, inside * share)
        under_lid = share * (1 - np.roll(cv2.blur(share, (5, 5)), 4, axis=0))
        patch *= (1 - light.lid_shade * under_lid * inside)[..., None]
        from_glint_mm = np.linalg.norm((pixels_px - cornea_px) / PX_PER_MM - light.glint_at_mm, axis=2)
        patch += (light.glint * np.exp(-((from_glint_mm / light.glint_mm) ** 2)) * share)[..., None]
        rgb[window] = np.clip(patch, 0, 255)

    def _cover(self, rgb: Array, centre_px: Array) -> None:
        """A hand, hair or a patch."""
        uniform = self._random.uniform
        colour = rgb[_CHEEK_PX].mean(axis=(0, 1)) * uniform(0.1, 1.2)
        centre_px, axes_px = centre_px + uniform(-8, 8, 2), uniform((40, 35), (60, 90))
        cv2.ellipse(rgb, (centre_px.tolist(), (2 * axes_px).tolist(), uniform(-30, 30)), colour.tolist(), cv2.FILLED)
