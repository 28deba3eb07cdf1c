"""Hair drawn strand by strand: lashes and fringes. Model frame, millimetres."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from emc_gaze.arrays import Array
from emc_gaze_training.simulator.anatomy import Anatomy
from emc_gaze_training.simulator.randomness import Seed, stream
from emc_gaze_training.simulator.template import EYE_SIDES, SKIN_VERTICES, Template
from emc_gaze_training.simulator.vectors import smoothstep


@dataclass(frozen=True, eq=False, kw_only=True)
class Lashes:
    """All lashes of both eyes, one row each, rooted between two vertices of a lid margin."""

    eye: Array
    upper: Array
    between: Array
    share: Array
    splay: Array
    length_mm: Array
    elevation_rad: Array
    width_mm: float

    def segments_mm(self, vertices_mm: Array, lowered: Array) -> Array:
        """Return line ends, two by two. The upper lashes swing down as each eye's lid is `lowered`."""
        first, second = vertices_mm[self.between[:, 0]], vertices_mm[self.between[:, 1]]
        roots = first + (second - first) * self.share[:, None]
        elevation = self.elevation_rad - 0.9 * self.upper * lowered[self.eye]
        middles = roots + self._half(elevation)
        tips = middles + self._half(elevation + np.where(self.upper, 0.7, -0.7))
        return np.asarray(np.stack([roots, middles, middles, tips], axis=1), np.float32).reshape(-1, 3)

    def _half(self, elevation_rad: Array) -> Array:
        directions = np.stack([self.splay, np.sin(elevation_rad), np.cos(elevation_rad)], axis=1)
        return np.asarray(directions * self.length_mm[:, None] / 2)


def make_lashes(template: Template, anatomy: Anatomy, seed: Seed, *, make_up: float) -> Lashes:
    """Draw a person's lashes; mascara makes them longer and thicker."""
    random = stream(seed, "lashes")
    length_mm, upper_count = random.uniform(4, 7.5) + 2.5 * make_up, int(random.uniform(60, 170))
    rows = []
    for eye, side in enumerate(EYE_SIDES):
        for upper, margin in ((True, template.upper_margins[eye]), (False, template.lower_margins[eye])):
            count = upper_count if upper else 22
            place = random.uniform(0.18, 1, count) * (len(margin) - 1.001)
            index, along = place.astype(int), place / len(margin)
            length = length_mm * (0.5 + 0.5 * np.sin(2.6 * along)) * random.uniform(0.7, 1.1, count)
            elevation = -0.08 - anatomy.lash_droop_rad + 0.2 * make_up if upper else -0.6
            rows.append(
                {
                    "eye": np.full(count, eye),
                    "upper": np.full(count, upper),
                    "between": np.c_[margin[index], margin[index + 1]],
                    "share": place - index,
                    "splay": side * (along - 0.45) * 1.1 + random.normal(0, 0.12, count),
                    "length_mm": length if upper else length / 2,
                    "elevation_rad": random.normal(elevation, 0.13, count),
                }
            )
    columns = {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}
    return Lashes(**columns, width_mm=random.uniform(0.1, 0.22) + 0.1 * make_up)


def make_fringe(template: Template, anatomy: Anatomy, seed: Seed) -> Array:
    """Return line ends, two by two, of locks that hang over the brows; a few strands reach the eyes."""
    random = stream(seed, "fringe")
    locks, strands, steps = int(random.uniform(14, 45)), 26, 8
    sweep_mm, reach_mm = random.normal(0, 14), random.uniform(13, 34)
    along = np.linspace(0, 1, steps)
    root_x = random.uniform(-52, 52, (locks, 1, 1))
    tip_y = reach_mm + random.normal(0, 4, (locks, 1, 1)) + random.exponential(6, (locks, strands, 1))
    tip_y[:2, :6] -= random.uniform(10, 32)
    drift = sweep_mm + 0.15 * root_x + random.normal(0, 5, (locks, 1, 1))
    x = root_x + random.normal(0, 3.5, (locks, strands, 1)) * (1 - 0.5 * along) + drift * along**1.6
    root_y = random.uniform(76, 92, (locks, strands, 1)) - 0.005 * root_x**2
    y = root_y + (tip_y - root_y) * along

    skin = anatomy.vertices_mm[:SKIN_VERTICES][template.vertices_mm[:SKIN_VERTICES, 2] > 35]
    nearest = cKDTree(skin[:, :2]).query(np.stack([x, y], axis=-1))[1]
    # Hair rests on the forehead, then hangs free of the eye socket.
    z = np.maximum.accumulate(skin[nearest, 2], axis=-1) + random.uniform(2, 6, (locks, strands, 1)) * smoothstep(
        -0.2, 0.3, along
    )
    points = np.stack([x, y, z], axis=-1).reshape(-1, steps, 3)
    return np.asarray(np.stack([points[:, :-1], points[:, 1:]], axis=2), np.float32).reshape(-1, 3)
