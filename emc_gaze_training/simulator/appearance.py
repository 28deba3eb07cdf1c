"""The colours of one person: skin, make-up, brows and irises. Colours are linear RGB."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from emc_gaze.arrays import Array
from emc_gaze_training.simulator.anatomy import Anatomy
from emc_gaze_training.simulator.randomness import Random, Seed, pick, smooth_noise, sometimes, stream
from emc_gaze_training.simulator.template import Template
from emc_gaze_training.simulator.vectors import bell, smoothstep

SKIN_TONES = ("very_light", "light", "medium", "dark", "very_dark")
SKIN_MAP_PX = 512
IRIS_MAP_PX = 64
# The skin map is a front view of the mean head: 200 mm square, from this corner.
_MAP_CORNER_MM = np.array([-100.0, -95.0])
_MAP_PX_PER_MM = SKIN_MAP_PX / 200
_SKIN_RAMP = np.array([[228, 200, 188], [214, 178, 158], [184, 144, 118], [138, 102, 82], [90, 68, 58]])
_BLACK, _DARK_BROWN, _BROWN, _BLOND, _GREY = (28, 24, 22), (52, 38, 30), (84, 64, 48), (146, 122, 90), (140, 138, 135)
_BLACK_IRIS, _BROWN_IRIS, _HAZEL_IRIS = (44, 30, 24), (84, 54, 34), (100, 80, 50)
_GREEN_IRIS, _BLUE_IRIS = (88, 100, 78), (90, 107, 124)


@dataclass(frozen=True, eq=False, kw_only=True)
class Appearance:
    """What the shaders need to colour a head."""

    skin: Array
    hair: Array
    lips: Array
    sclera: Array
    shirt: Array
    albedo: Array
    # Per vertex: what multiplies the light with the lids open, and with them shut.
    lid_shades: Array
    # Per vertex: two skin map coordinates and the gloss.
    surface: Array
    # Channels: brightness, redness, lips, facial hair.
    skin_map: Array
    iris_map: Array


def make_appearance(
    template: Template, anatomy: Anatomy, seed: Seed, *, tone: float, age: float, make_up: float
) -> Appearance:
    """Draw a person's colours. `tone` runs from 0, very light, to 1; so do `age` and `make_up` from none."""
    random = stream(seed, "appearance")
    skin = linear([np.interp(tone, np.linspace(0, 1, 5), channel) for channel in _SKIN_RAMP.T])
    skin = skin * random.normal(1, 0.03, 3)
    hair_odds = {_BLACK: 2, _DARK_BROWN: 3, _BROWN: 2.5, _BLOND: 1.5} if tone < 0.4 else {_BLACK: 7, _DARK_BROWN: 2}
    hair = linear(pick(random, {**hair_odds, _GREY: 0.2 + 10 * age**2}))
    shirt = linear(random.uniform(30, 150) * random.uniform(0.7, 1.2, 3))

    x, y, z = template.vertices_mm.T
    albedo = _paint_eye_region(template, _paint_face(template, skin, random), skin, make_up, random)
    albedo = _blend(
        albedo, shirt, smoothstep(-128, -134, y + np.maximum(z, 0) * 0.35 - smoothstep(50, 80, abs(x)) * 25)
    )
    albedo = _blend(albedo, hair * np.exp(random.normal(0, 0.25, (len(x), 1))), anatomy.scalp)
    off_lashes = smoothstep(0.8, 3, np.minimum(template.to_upper_mm, template.to_lower_mm))
    gloss = (1 - 0.85 * anatomy.scalp) * off_lashes * random.uniform(0.02, 0.09) * (1 - 0.45 * tone)
    lipstick = sometimes(random, 0.6, 0.2, 0.6) * make_up
    return Appearance(
        skin=skin,
        hair=hair,
        lips=np.array([0.85, 0.54 - 0.6 * lipstick, 0.57 - 0.55 * lipstick]) * random.uniform(0.75, 1.1),
        sclera=np.array([1, 0.95 - 0.04 * tone, 0.9 - 0.12 * tone]) * random.uniform(0.36, 0.7) * (1 - 0.55 * tone),
        shirt=shirt,
        albedo=albedo.astype(np.float32),
        lid_shades=_lid_shades(template, anatomy.crease, random),
        surface=np.c_[(template.vertices_mm[:, :2] - _MAP_CORNER_MM) / 200, gloss].astype(np.float32),
        skin_map=_skin_map(template, age, make_up, random),
        iris_map=_iris_map(tone, random),
    )


def linear(colour: ArrayLike) -> Array:
    """Convert 8-bit colour to linear light. The shaders encode with a square root."""
    return np.asarray((np.asarray(colour, dtype=float) / 255) ** 2)


def _blend(colours: Array, other: ArrayLike, share: Array) -> Array:
    return np.asarray(colours + (np.asarray(other) - colours) * np.clip(share, 0, 1)[..., None])


def _patch(template: Template, x_mm: float, y_mm: float, width_mm: float, height_mm: float) -> Array:
    """Return a soft spot on both halves of the face."""
    x, y, z = template.vertices_mm.T
    return np.asarray(bell(np.abs(x), x_mm, width_mm) * bell(y, y_mm, height_mm) * (z > 50))


def _paint_face(template: Template, skin: Array, random: Random) -> Array:
    ears = smoothstep(72, 80, np.abs(template.vertices_mm[:, 0]))
    flushed = _patch(template, 42, 5, 22, 18) + 0.8 * _patch(template, 0, 3, 14, 14) + ears
    sockets = _patch(template, 27, 27, 14, 5) + _patch(template, 28, 43, 17, 6) + _patch(template, 17, 35, 5, 9)
    albedo = _blend(skin, skin * [1.02, 0.76, 0.76], np.clip(flushed, 0, 1) * random.uniform(0.1, 0.8))
    return _blend(albedo, albedo * [0.6, 0.5, 0.5], np.clip(sockets, 0, 1) * random.uniform(0.1, 0.9))


def _paint_eye_region(template: Template, albedo: Array, skin: Array, make_up: float, random: Random) -> Array:
    upper, lower, upper_share = template.to_upper_mm, template.to_lower_mm, template.upper_share
    shadow_colour = random.uniform(0.15, 0.6) * random.uniform([0.9, 0.6, 0.6], [1.2, 1.0, 1.3])
    eye_shadow = smoothstep(random.uniform(5, 11), 2, upper) * sometimes(random, 0.7, 0.4, 1) * make_up
    albedo = _blend(albedo, albedo * shadow_colour, eye_shadow * (0.25 + 0.75 * upper_share))

    caruncle = _patch(template, 19.5, 33, 2.6, 1.8) * random.uniform(0.6, 1.3)
    rims = smoothstep(1.6, 0.3, np.minimum(upper, lower)) * random.uniform(0.15, 0.5)
    albedo = _blend(albedo, skin**0.75 * [0.62, 0.37, 0.36], caruncle + rims)

    wing = _patch(template, 47, 36, 3.5, 1.1) * sometimes(random, 0.4, 0.8, 1.4) * make_up
    lash_line = smoothstep(random.uniform(1.6, 2.9) + make_up, 0.6, upper) * random.uniform(0.7 + 0.2 * make_up, 0.98)
    albedo = _blend(albedo, [0.015, 0.011, 0.01], lash_line + wing)
    lower_line = smoothstep(1.3 + 0.5 * make_up, 0.2, lower) * (random.uniform(0.05, 0.4) + 0.5 * make_up)
    albedo = _blend(albedo, [0.03, 0.02, 0.018], lower_line)

    under_eye = bell(template.along_lower_mm, random.uniform(3.5, 6), 1.0) * (1 - upper_share) * random.uniform(0, 0.4)
    return _blend(albedo, albedo * [0.4, 0.32, 0.3], under_eye)


def _lid_shades(template: Template, crease: float, random: Random) -> Array:
    """The mesh is too smooth to cast the shadows of fold, brow and lashes, which photographs all show."""
    above, upper_share, clear = template.along_upper_mm, template.upper_share, np.ones(3)
    under_brow = smoothstep(random.uniform(9, 18), 3, above) * (0.2 + 0.8 * upper_share) * random.uniform(0.1, 1)
    fold = bell(above, random.uniform(3.5, 7.0), 1.2) * upper_share**2 * crease
    opened = _blend(clear, [0.42, 0.33, 0.31], under_brow) * _blend(clear, [0.3, 0.22, 0.2], fold)
    # A shut lid has unfolded into the light, and its lashes lie in one dark line.
    seam = smoothstep(random.uniform(2.0, 3.2), 0.9, np.minimum(template.to_upper_mm, template.to_lower_mm + 0.5))
    shut = opened**0.15 * _blend(clear, [0.12, 0.1, 0.1], seam)
    return np.array([opened, shut], np.float32)


def _map_points(points_mm: Array) -> Array:
    """Convert to skin map pixels with four fractional bits, as OpenCV draws them."""
    return np.asarray((points_mm[..., :2] - _MAP_CORNER_MM) * _MAP_PX_PER_MM * 16 - 8, np.int32)


def _strokes(lines_mm: Array, blur_px: float, *, thickness_px: int = 1) -> Array:
    canvas = np.zeros((SKIN_MAP_PX, SKIN_MAP_PX), np.uint8)
    cv2.polylines(canvas, list(_map_points(lines_mm)), False, (255,), thickness_px, cv2.LINE_AA, 4)
    return np.asarray(cv2.GaussianBlur(canvas, (0, 0), blur_px) * np.float32(1 / 255))


def _skin_map(template: Template, age: float, make_up: float, random: Random) -> Array:
    mouth = template.vertices_mm[template.landmarks]
    lips: Array = np.zeros((SKIN_MAP_PX, SKIN_MAP_PX), np.uint8)
    cv2.fillPoly(lips, [_map_points(mouth[48:60])], (255,), cv2.LINE_AA, 4)
    lips = cv2.GaussianBlur(lips, (0, 0), 2) * np.float32(random.uniform(0.6, 1) / 255)

    roughness = random.uniform(0.5, 1.1) + 0.5 * age - 0.3 * make_up
    brightness = 1 + roughness * 0.045 * smooth_noise(random, SKIN_MAP_PX, 14)
    brightness += roughness * 0.035 * smooth_noise(random, SKIN_MAP_PX, 60)
    pores = smooth_noise(random, SKIN_MAP_PX, 200)
    brightness += roughness * 0.04 * pores - sometimes(random, 0.2, 0.15, 0.5) * np.clip(pores - 1.5, 0, 1)
    brightness *= 1 - 0.6 * _strokes(mouth[[[48, 61, 62, 63, 54]]], 1, thickness_px=2)
    brightness *= 1 - (0.08 + 0.75 * age) * random.uniform(0.5, 1) * _strokes(_wrinkles(random), 1.1)

    hair = _strokes(_brow_hairs(random), 1.0) * random.uniform(0.55 + 0.3 * make_up, 1.0)
    beard = sometimes(random, 0.45 if make_up == 0 else 0, 0.2, 0.95)
    if beard:
        across = (np.arange(SKIN_MAP_PX, dtype=np.float32) + 0.5) / _MAP_PX_PER_MM
        x, y = across + _MAP_CORNER_MM[0], across[:, None] + _MAP_CORNER_MM[1]
        jaw = smoothstep(-12, -22, y - smoothstep(28, 70, np.abs(x)) * 24) * smoothstep(-93, -80, y)
        hair = hair + jaw * np.clip(1 - 4 * lips, 0, 1) * beard * (1 + 0.3 * pores)

    redness = 0.5 + 0.12 * smooth_noise(random, SKIN_MAP_PX, 24)
    channels = (brightness / 1.5, redness, lips, hair)
    return cv2.merge([(np.clip(channel, 0, 1) * 255).astype(np.uint8) for channel in channels])


def _brow_hairs(random: Random) -> Array:
    thickness, height, arch = random.uniform(1.1, 2.7), random.uniform(48.5, 54), random.uniform(2, 6)
    count = int(random.uniform(200, 620) * thickness)
    along = random.beta(1.35, 1.6, count)
    scatter = random.normal(0, thickness, count) * (1 - 0.65 * along**2)
    roots = np.c_[9 + 48 * along, height + arch * np.sin(2.9 * along**1.3) - 2 * along**2 + scatter]
    angle = 1.1 * np.exp(-5 * along) + 0.25 - 0.75 * along + random.normal(0, 0.2, count)
    tips = roots + random.uniform(2.5, 5, (count, 1)) * np.c_[np.cos(angle), np.sin(angle)]
    hairs: Array = np.stack([roots, tips], axis=1)
    hairs[::2, :, 0] *= -1
    return hairs


def _wrinkles(random: Random) -> Array:
    along = np.linspace(0, 1, 8)
    sag = np.sin(np.pi * along)
    lines = []
    for side in (-1, 1):
        for angle in random.uniform(-0.8, 0.5, 5):
            reach = 3 + along * random.uniform(7, 15)
            lines.append(np.c_[side * (45 + reach * np.cos(angle)), 34 + reach * np.sin(angle) - along**2])
        for drop in random.uniform(2, 11, 4):
            across = random.uniform(18, 26) + along * random.uniform(16, 27)
            lines.append(np.c_[side * across, 31 - 0.6 * drop - (2 + 0.4 * drop) * sag])
        lines.append(np.c_[side * (19 + 15 * along**0.7), -4 - 34 * along])
        lines.append(np.c_[side * (random.uniform(3, 7) + sag), 46 + 16 * along])
    lines += [np.c_[(along - 0.5) * random.uniform(60, 100), height + 2 * sag] for height in random.uniform(66, 90, 4)]
    return np.asarray(np.array(lines) + random.normal(0, 0.25, (len(lines), len(along), 2)))


def _iris_map(tone: float, random: Random) -> Array:
    odds: dict[tuple[int, int, int], float] = {_BLACK_IRIS: 6, _BROWN_IRIS: 3.3, _HAZEL_IRIS: 0.7}
    if tone < 0.4:
        odds = {_BLACK_IRIS: 2.5, _BROWN_IRIS: 2.5, _HAZEL_IRIS: 1.5, _GREEN_IRIS: 1.2, _BLUE_IRIS: 2.3}
    chosen = pick(random, odds)
    colour = linear(chosen) * random.uniform(0.6, 1.2)
    collar = colour * 0.8 if chosen in (_BLACK_IRIS, _BROWN_IRIS) else linear((100, 70, 40))
    y, x = np.mgrid[:IRIS_MAP_PX, :IRIS_MAP_PX] / (IRIS_MAP_PX / 2 - 0.5) - 1
    fibres = np.interp(np.arctan2(y, x), np.linspace(-np.pi, np.pi, 70), random.normal(size=70))
    iris = _blend(colour, collar, smoothstep(0.65, 0.35, np.hypot(x, y)) * random.uniform(0, 0.8))
    iris *= np.exp(0.22 * fibres + 0.15 * smooth_noise(random, IRIS_MAP_PX, 16))[..., None]
    return np.asarray(cv2.cvtColor((np.sqrt(np.clip(iris, 0, 1)) * 255).astype(np.uint8), cv2.COLOR_RGB2RGBA))
