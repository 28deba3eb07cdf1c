"""One eye of a portrait, taken apart into the iris and the lids around a blank eyeball, so that each can move."""

from dataclasses import dataclass

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze_training.portraits.portrait import MIDDLE_PX, PX_PER_MM, Portrait, blend, ramp, sampled
from emc_gaze_training.simulator.randomness import Random, sometimes

_TILE_PX = (88, 80)
_TILE_CORNERS_PX = MIDDLE_PX.astype(int) + np.array([[-106, -46], [18, -46]])
_X, _Y = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in _TILE_PX))
_RINGS = np.linspace(0.1, 0.9, 7)  # in iris radii
_BESIDE_IRIS = 1.35
_LASH_LINE_PX = 1.5 * PX_PER_MM  # rides on the lid's margin, unstretched
_UNFOLDED_PX = 5 * PX_PER_MM  # the upper lid's fall at which its crease has opened


@dataclass(frozen=True, kw_only=True)
class Lids:
    """How one person's lids follow the eye. The first five are shares of the iris's own rise or fall."""

    upper_down: float
    upper_up: float
    lower: float
    crease: float
    corners: float
    lash_mm: float  # how far the lashes hang over a lowered lid's margin
    lash_shade: float
    skin_gain: float  # unfolded skin faces the ceiling, so it tends to be lighter
    # These make more shapes of eye than the portraits have.
    corners_mm: float  # below their own place
    lower_mm: float
    creaseless: float  # 1 hides the crease

    @classmethod
    def draw(cls, random: Random) -> "Lids":
        uniform = random.uniform
        return cls(
            upper_down=uniform(0.6, 1.15),
            upper_up=uniform(0.5, 0.95),
            lower=uniform(0.1, 0.45),
            crease=uniform(0.1, 0.45),
            corners=uniform(0, 0.25),
            lash_mm=uniform(0.5, 2.2),
            lash_shade=uniform(0.3, 0.75),
            skin_gain=uniform(0.9, 1.25),
            corners_mm=random.normal(0, 0.6),
            lower_mm=random.normal(0, 0.35),
            creaseless=sometimes(random, 0.3, 0.4, 1),
        )


class Eye:
    """Works in a tile of the canvas. `iris_px` is on the canvas."""

    def __init__(self, portrait: Portrait, side: int) -> None:
        corner_px = _TILE_CORNERS_PX[side]
        (left, top), (width, height) = corner_px, _TILE_PX
        self.tile = np.s_[top : top + height, left : left + width]
        rgb, curves_px = portrait.rgb[self.tile].astype(np.float32), portrait.outline.curves_px(side) - corner_px
        upper, lower, crease = (
            cv2.GaussianBlur(np.interp(_X[:1], *curve.T).astype(np.float32), (0, 0), 1) for curve in curves_px
        )
        self._upper, self._lower = upper, np.maximum(lower, upper + 0.1)
        self._crease = np.minimum(crease, upper - _LASH_LINE_PX - 2)
        self._ends_px = first_px, last_px = curves_px[0, [0, -1], 0].tolist()
        along = np.clip((_X[:1] - first_px) / (last_px - first_px), 0, 1)
        self._bow = np.abs(np.sin(np.pi * along)) ** 0.7
        self._near = ramp(np.minimum(_X[:1] - first_px, last_px - _X[:1]) / 8 + 0.5)
        self._opening = ramp(np.minimum(_Y - upper, lower - _Y) / 1.2) * ramp(4 * self._bow - 0.5)
        self.iris_px, self.radius_px = portrait.outline.iris_px(side)
        self._centre_px = self.iris_px - corner_px
        radii = np.hypot(_X - self._centre_px[0], _Y - self._centre_px[1]).astype(np.float32) / self.radius_px
        self._iris = self._whole_iris(rgb, radii)
        self._blank = np.dstack([self._without_iris(rgb, radii), self._opening])
        above = ramp(self._upper - _LASH_LINE_PX - _Y)[..., None] + 1e-4
        self._skin = cv2.GaussianBlur(rgb * above, (0, 0), 4) / cv2.GaussianBlur(above, (0, 0), 4)[..., None]

    def iris(self, offsets_px: Array) -> Array:
        """The iris's colours at offsets (rows, columns, 2) from its centre."""
        return sampled(self._iris, self._centre_px + offsets_px)

    def posed(self, lids: Lids, fall_px: float, droop_px: float, closure: float) -> Array:
        """The tile without its iris, and as a fourth channel how much of each pixel is eyeball.

        The lids follow an iris that has fallen by `fall_px`. They narrow by `droop_px`, then shut by a share.
        """
        upper, lower, bow = self._upper, self._lower, self._bow
        corners_px = self._near * lids.corners * fall_px + (self._near - bow) * lids.corners_mm * PX_PER_MM
        upper_share = lids.upper_down if fall_px > 0 else lids.upper_up
        sag_px = lids.lower_mm * PX_PER_MM - 0.4 * droop_px
        new_lower = lower + corners_px + bow * ((lids.lower - lids.corners) * fall_px + sag_px)
        new_upper = upper + corners_px + bow * ((upper_share - lids.corners) * fall_px + droop_px)
        gap = np.maximum(new_lower - new_upper, 0.2 * (lower - upper)) * (1 - closure) + 0.01
        new_lower = new_lower - 0.15 * closure * (lower - upper)
        new_upper = new_lower - gap
        lowered_px = new_upper - upper
        # A rising lid tucks under its crease, and then lifts it.
        new_crease = np.minimum(self._crease + lids.crease * lowered_px, new_upper - _LASH_LINE_PX - 1)

        brow, cheek = self._crease - 7 * PX_PER_MM, lower + 9 * PX_PER_MM
        old = [brow, self._crease, upper - _LASH_LINE_PX, upper, lower, cheek]
        new = [brow, new_crease, new_upper - _LASH_LINE_PX, new_upper, new_lower, cheek]
        source_y = _Y.copy()
        for index in range(len(new) - 1):
            start, end = new[index], new[index + 1]
            change = (old[index + 1] - end) - (old[index] - start)
            source_y += change * np.clip((_Y - start) / np.maximum(end - start, 0.01), 0, 1)
        layers = sampled(self._blank, np.dstack([_X, source_y]))
        rgb = np.ascontiguousarray(layers[..., :3])

        # Stretching alone would smear the crease and the lashes over the lid. A real one shows smooth skin.
        unfolded = np.clip(lowered_px / _UNFOLDED_PX, 0, 1)
        on_lid = ramp((new_upper - 1 - _Y) / 2) * ramp((_Y - new_crease + 5) / 5)
        blend(rgb, self._skin * lids.skin_gain, 0.8 * np.maximum(unfolded, lids.creaseless * self._near) * on_lid)
        lash_px = lids.lash_mm * PX_PER_MM * unfolded
        lashes = ramp(_Y - new_upper + 1) * ramp((new_upper + lash_px - _Y) / 2) * np.sqrt(unfolded)
        rgb *= 1 - lids.lash_shade * lashes[..., None]
        return np.dstack([rgb, layers[..., 3] * np.minimum(gap, 1) * (1 - 0.5 * lashes)])

    def _whole_iris(self, rgb: Array, radii: Array) -> Array:
        """What the lids hide, and the studio's glints, are filled in from the rest of each ring."""
        clear = (self._opening > 0.95) & (self._upper + 2 < _Y)
        rings = [clear & (abs(radii - ring) < 0.1) for ring in _RINGS]
        colours = np.array([np.percentile(rgb[ring], 35, axis=0) if ring.any() else (30, 25, 20) for ring in rings])
        iris = np.dstack([np.interp(radii, _RINGS, channel) for channel in colours.T]).astype(np.float32)
        blend(iris, np.minimum(rgb, 1.2 * iris + 5), cv2.blur(clear.astype(np.float32), (3, 3)) * clear)
        return iris

    def _without_iris(self, rgb: Array, radii: Array) -> Array:
        """Fills in along the lids from both sides, which keeps their shadow and leaves no trace of the iris's edge."""
        height = (_Y - self._upper) / (self._lower - self._upper)
        reach_px = _BESIDE_IRIS * self.radius_px
        first_px, last_px = self._ends_px
        sides_px = np.clip(self._centre_px[0] + np.array([-reach_px, reach_px]), first_px + 4, last_px - 4)
        smooth, beside = cv2.GaussianBlur(rgb, (0, 0), 0.7), []
        for column in np.clip(sides_px.round().astype(int), 0, _TILE_PX[0] - 1):
            rows_px = self._upper[0, column] + height * (self._lower - self._upper)[0, column]
            beside.append(sampled(smooth, np.dstack([np.full_like(_X, column), rows_px])))
        across = np.clip((_X - sides_px[0]) / (sides_px[1] - sides_px[0]), 0, 1).astype(np.float32)
        blend(beside[0], beside[1], across)
        # The eyeball's front catches more light than its sides.
        white = beside[0] * (1 + 0.4 * across * (1 - across) * self._opening)[..., None]
        blank = rgb.copy()
        blend(blank, white, ramp((_BESIDE_IRIS - radii) * 5) * ramp(np.minimum(_Y - self._upper, self._lower + 2 - _Y)))
        return blank
