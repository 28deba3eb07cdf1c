"""Plain meshes that move with a head: mouth, long hair, the arms of glasses, a covering hand.

Each is an array with one row per triangle corner: position in the model frame (mm), normal and albedo.
"""

import numpy as np
from numpy.typing import ArrayLike

from emc_gaze.arrays import Array, unit
from emc_gaze_training.simulator.anatomy import Anatomy
from emc_gaze_training.simulator.glasses import Glasses
from emc_gaze_training.simulator.randomness import Random
from emc_gaze_training.simulator.template import EYE_SIDES, Template
from emc_gaze_training.simulator.vectors import smoothstep


def mouth(template: Template, anatomy: Anatomy) -> Array:
    """Return the upper teeth and the darkness behind them."""
    lip = anatomy.vertices_mm[template.landmarks[62]]
    across = np.linspace(-1, 1, 9)[None, :]
    teeth = _grid(22 * across, np.array([[5.0], [-4.5]]), -7 - 17 * across**2)
    throat = _grid(29 * across, np.array([[10.0], [-32.0]]), np.array([[-17.0], [-36.0]]) - 18 * across**2)
    enamel = (1 - 0.8 * across[..., None] ** 2) * np.array([0.42, 0.38, 0.31])
    return np.concatenate([_sheet(lip + teeth, enamel), _sheet(lip + throat, [0.025, 0.006, 0.006])])


def long_hair(anatomy: Anatomy, colour: Array, random: Random) -> Array:
    """Return hair that falls from the crown over the ears and behind the neck."""
    crown = anatomy.vertices_mm[anatomy.scalp > 0.5]
    low, high = crown.min(axis=0), crown.max(axis=0)
    around = np.linspace(1, -1, 90)[None, :] * random.uniform(1.75, 2.05)
    down = np.linspace(0, 1, 12)[:, None]
    y = high[1] + 3 - (random.uniform(190, 310) + random.normal(0, 6, around.shape)) * down**1.7
    girth = np.sqrt(1 - np.clip((y - high[1] + 92) / 95, 0, 1) ** 2) * (1 - 0.1 * smoothstep(-40, -160, y))
    x = (high[0] + random.uniform(3, 12)) * girth * np.sin(around)
    z = (low[2] + high[2]) / 2 - ((high[2] - low[2]) / 2 + 4) * girth * np.cos(around)
    return _sheet(_grid(x, y, z), colour * np.exp(random.normal(-0.3, 0.35, (*around.shape, 1))))


def glasses_arms(template: Template, anatomy: Anatomy, glasses: Glasses) -> Array:
    """Return the two arms, from the hinges to the ears."""
    hinge_y = glasses.centre_mm[1] + 0.5 * glasses.half_size_mm[1]
    rim_x = glasses.centre_mm[0] + glasses.half_size_mm[0]
    front_z = glasses.distance_mm + glasses.lean * hinge_y
    ear_x = float(anatomy.vertices_mm[template.landmarks[16], 0]) + 4
    path = np.array([[rim_x, hinge_y, front_z], [rim_x + 8, hinge_y, front_z - 4], [ear_x, 4, -35], [ear_x, 0, -75]])
    edges = np.array([[[0, 0.6, 0]], [[0, -0.6, 0]]]) * glasses.upper_rim_mm
    return np.concatenate([_sheet((path + edges) * [side, 1, 1], glasses.frame_colour) for side in EYE_SIDES])


def hand(skin: Array, random: Random) -> Array:
    """Return a flat hand held across both eyes."""
    side, height = random.choice(EYE_SIDES), random.uniform(-2, 8)
    parts = [_ellipsoid([side * 58, height, 44], [50, 38, 13], skin)]
    for row, length in enumerate((66, 82, 86, 76)):
        parts.append(_ellipsoid([-side * 4, height + 14 * (row - 1.5), 46], [length, 11, 9], skin * (0.9 + 0.04 * row)))
    return np.concatenate(parts)


def held_object(random: Random) -> Array:
    """Return something like a phone or a sleep mask, across both eyes."""
    half_size = [random.uniform(72, 90), random.uniform(24, 34), 9]
    return _ellipsoid([random.normal(0, 4), 2, 40], half_size, random.uniform(0.02, 0.5) * random.uniform(0.5, 1, 3))


def _grid(x: Array, y: Array, z: Array) -> Array:
    return np.stack(np.broadcast_arrays(x, y, z), axis=-1)


def _ellipsoid(centre_mm: ArrayLike, half_size_mm: ArrayLike, albedo: ArrayLike) -> Array:
    along, around = np.linspace(0.02, np.pi - 0.02, 12)[:, None], np.linspace(0, 2 * np.pi, 11)[None, :]
    # The root blunts the ends, as of a finger.
    girth = np.sqrt(np.sin(along))
    shape = _grid(np.cos(along), girth * np.cos(around), girth * np.sin(around))
    return _sheet(np.asarray(centre_mm) + shape * np.asarray(half_size_mm), albedo)


def _sheet(points_mm: Array, albedo: ArrayLike) -> Array:
    """Triangulate a grid of points."""
    normals = unit(np.cross(np.gradient(points_mm, axis=0), np.gradient(points_mm, axis=1)) + 1e-9)
    rows = np.concatenate([points_mm, normals, np.broadcast_to(np.asarray(albedo), points_mm.shape)], axis=-1)
    first, right, below, last = rows[:-1, :-1], rows[:-1, 1:], rows[1:, :-1], rows[1:, 1:]
    return np.asarray(np.stack([first, right, below, right, last, below], axis=2), np.float32).reshape(-1, 9)
