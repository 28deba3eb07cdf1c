"""A room's light in place of the studio's, and the other things that change from one visit to the next."""

from dataclasses import dataclass

import cv2
import numpy as np

from emc_gaze.arrays import Array, unit
from emc_gaze_training.portraits.portrait import GRID_PX, GRID_STEP_PX, MIDDLE_PX, PX_PER_MM, Portrait, enlarged
from emc_gaze_training.simulator.randomness import Random, sometimes


@dataclass(frozen=True, eq=False, kw_only=True)
class Light:
    lamp: Array  # (3,) toward the lamp: right, down, and out of the face
    lamp_share: float
    socket_shade: float
    socket_mm: Array  # (3,) the shade's half width, its half height, and how far above the eye it lies
    lid_shade: float  # on the eyeball, under the upper lid
    white_gain: float
    glint: float  # grey levels, as are `glare` and `veil`
    glint_at_mm: Array
    glint_mm: float
    gamma: float
    exposure: float
    slip_mm: float  # of glasses, down the nose
    rim_shadow_px: int
    glare: float
    glare_at_mm: Array
    glare_mm: float
    veil: float

    @classmethod
    def draw(cls, random: Random) -> "Light":
        uniform, normal = random.uniform, random.normal
        return cls(
            lamp=unit(np.append(normal((0, -0.6), (0.9, 0.8)), 1)),
            lamp_share=uniform(0, 0.8),
            socket_shade=sometimes(random, 0.65, 0, 0.65),
            socket_mm=uniform((18, 11, 0), (32, 20, 6)),
            lid_shade=uniform(0, 0.45),
            white_gain=1 - sometimes(random, 0.6, 0, 0.35),
            glint=sometimes(random, 0.7, 10, 170),
            glint_at_mm=normal((0, -0.3), 1.2),
            glint_mm=uniform(0.4, 1.3),
            gamma=uniform(0.8, 1.35),
            exposure=uniform(0.8, 1.25) * (1 - sometimes(random, 0.25, 0.2, 0.6)),
            slip_mm=normal(0, 1),
            rim_shadow_px=int(uniform(0, 16)),
            glare=sometimes(random, 0.4, 0, 90),
            glare_at_mm=normal(0, 10, 2),
            glare_mm=uniform(3, 12),
            veil=uniform(0, 20),
        )

    def shading(self, portrait: Portrait) -> Array:
        """The share of the studio's light that reaches each pixel of the canvas."""
        depth_px = cv2.GaussianBlur(portrait.depth_px[::GRID_STEP_PX, ::GRID_STEP_PX], (0, 0), 1.2)
        normals = unit(np.dstack([*np.gradient(depth_px, GRID_STEP_PX)[::-1], np.ones_like(depth_px)]))
        lit = 1 - self.lamp_share + self.lamp_share * np.clip(normals @ self.lamp, 0, 1)
        lit /= np.percentile(lit, 70)  # as the camera's automatic exposure would
        x_mm, y_mm = np.moveaxis((GRID_PX - MIDDLE_PX) / PX_PER_MM, 2, 0)
        half_width_mm, half_height_mm, above_mm = self.socket_mm
        from_socket = np.hypot((abs(x_mm) - 29) / half_width_mm, (y_mm + above_mm) / half_height_mm)
        return enlarged(lit * (1 - self.socket_shade * np.exp(-(from_socket**3))))

    def exposed(self, rgb: Array) -> Array:
        levels = 255 * self.exposure * np.linspace(0, 1, 256) ** self.gamma
        return cv2.LUT(rgb, np.clip(levels.round(), 0, 255).astype(np.uint8))
