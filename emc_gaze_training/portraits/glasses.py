"""Glasses, drawn onto a portrait once its head has been turned."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze_training.portraits.light import Light
from emc_gaze_training.portraits.portrait import PX_PER_MM, SIZE_PX, blend, ramp, sampled
from emc_gaze_training.simulator.randomness import Random, pick, sometimes

_ROWS = slice(116, 290)  # of the canvas: all that glasses reach
_X, _Y = np.meshgrid(np.arange(SIZE_PX[0], dtype=np.float32), np.arange(_ROWS.stop - _ROWS.start, dtype=np.float32))
_AROUND_RAD = np.linspace(0, 2 * np.pi, 40)
_CIRCLE = np.column_stack([np.cos(_AROUND_RAD), np.sin(_AROUND_RAD)])
_HALF_BRIDGE_MM = 8
_FRACTION_BITS = 3  # OpenCV draws between pixels in fixed point


@dataclass(frozen=True, eq=False, kw_only=True)
class Glasses:
    half_size_mm: Array  # (2,) of one lens
    roundness: float  # 1 is an ellipse, and 0 a rectangle
    drop_mm: float
    gap_mm: float  # in front of the lids
    rim_px: int
    rim_rgb: Array
    magnification: float
    tint: float
    coating_rgb: Array

    @classmethod
    def draw(cls, random: Random) -> "Glasses":
        uniform = random.uniform
        return cls(
            half_size_mm=uniform((22, 14), (28, 24)),
            roundness=uniform(0.5, 1),
            drop_mm=uniform(1, 11),
            gap_mm=uniform(9, 17),
            rim_px=pick(random, {1: 2, 2: 3, 3: 2, 5: 2, 8: 2}),
            rim_rgb=(pick(random, {15: 3, 35: 2, 70: 2, 170: 2}) * uniform(0.8, 1.2, 3)).astype(np.float32),
            magnification=uniform(0.97, 1.04) - sometimes(random, 0.7, 0, 0.13),
            tint=uniform(0, 0.2),
            coating_rgb=uniform(0.4, 1, 3).astype(np.float32),
        )

    def put_on(self, rgb: Array, project: Callable[[Array], Array], facing: Array, light: Light) -> None:
        """Draw in place. `project` takes millimetres of the head to the canvas; `facing` is the head's direction."""
        band = rgb[_ROWS].astype(np.float32)
        ring_mm = np.sign(_CIRCLE) * np.abs(_CIRCLE) ** self.roundness * self.half_size_mm
        rim, lens = np.zeros((2, *_X.shape), np.uint8)
        centres_px = []
        for side in (-1, 1):
            centre_mm = (side * (self.half_size_mm[0] + _HALF_BRIDGE_MM), self.drop_mm + light.slip_mm)
            ring_px = project(np.column_stack([ring_mm + centre_mm, np.full(len(ring_mm), -self.gap_mm)]))
            ring_px = ring_px - (0, _ROWS.start)
            polygon = [(ring_px * 2**_FRACTION_BITS).astype(np.int32)]
            cv2.polylines(rim, polygon, True, (255,), self.rim_px, cv2.LINE_AA, _FRACTION_BITS)
            cv2.fillPoly(lens, polygon, (255,), cv2.LINE_AA, _FRACTION_BITS)
            centres_px.append(ring_px.mean(axis=0).tolist())
        rim_share, lens_share = rim / np.float32(255), lens / np.float32(255)
        (left_x, left_y), (right_x, right_y) = centres_px
        on_left = _X[:1] < (left_x + right_x) / 2
        across_px = _X - np.where(on_left, left_x, right_x).astype(np.float32)
        down_px = _Y - np.where(on_left, left_y, right_y).astype(np.float32)

        shadow = np.roll(cv2.blur(rim_share, (7, 7)), light.rim_shadow_px, axis=0)
        band *= (1 - 0.4 * shadow - self.tint * lens_share)[..., None]
        spread = (1 / self.magnification - 1) * lens_share
        band = sampled(band, np.dstack([_X + across_px * spread, _Y + down_px * spread]))
        glare_x, glare_y = ((light.glare_at_mm - 120 * facing[:2]) * PX_PER_MM).tolist()
        half_px = light.glare_mm * PX_PER_MM
        glare = ramp((half_px - abs(across_px - glare_x)) / 5) * ramp((0.7 * half_px - abs(down_px - glare_y)) / 5)
        band += ((glare * light.glare + light.veil) * lens_share)[..., None] * self.coating_rgb
        blend(band, self.rim_rgb, rim_share)
        rgb[_ROWS] = np.clip(band, 0, 255)
