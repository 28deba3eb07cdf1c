"""Spectacles and sunglasses: their shape and their optics. Model frame, millimetres."""

from dataclasses import dataclass

import numpy as np

from emc_gaze.arrays import Array, unit
from emc_gaze_training.simulator.anatomy import Anatomy
from emc_gaze_training.simulator.appearance import linear
from emc_gaze_training.simulator.randomness import Seed, pick, stream
from emc_gaze_training.simulator.template import EYE_SIDES, Template

# Reflectance of a bare lens and of green, violet and blue coatings, with how common each is.
_COATINGS = {(0.07, 0.07, 0.07): 2, (0.006, 0.022, 0.01): 4, (0.018, 0.007, 0.026): 2, (0.01, 0.022, 0.07): 2}
_PLASTICS = {(22, 20, 20): 6, (62, 38, 26): 3, (96, 28, 32): 1, (30, 42, 80): 1, (185, 175, 168): 1}
_METALS = {(36, 34, 34): 2, (170, 170, 172): 2, (180, 150, 95): 1}


@dataclass(frozen=True, eq=False, kw_only=True)
class Glasses:
    """Two thin lenses in one plane, which leans in towards the cheeks."""

    # The plane crosses the eyes' height this far in front of their centres, and gains `lean` per unit of height.
    distance_mm: float
    lean: float
    # Of the person's left lens; the right is its mirror image.
    centre_mm: Array
    half_size_mm: Array
    # The outline is a superellipse: 2 is round, 5 nearly square. `taper` narrows it towards the bottom.
    squareness: float
    taper: float
    upper_rim_mm: float
    lower_rim_mm: float
    frame_colour: Array
    power_dioptres: float
    # The optical centres lie before the eyes, this far from the middle.
    half_spacing_mm: float
    curve_radius_mm: float
    reflectance: Array
    transmission: Array

    @property
    def iris_gap_mm(self) -> float:
        """The distance from a lens back to the iris."""
        return self.distance_mm - 10.5

    def aim(self, eye: int, eye_centre_mm: Array, target_mm: Array) -> Array:
        """Return the direction in which an eye must turn to see a target through its lens."""
        crossing = self._crossing(eye_centre_mm, target_mm)
        power_per_mm = self.power_dioptres / 1000
        bend = power_per_mm * self._off_centre(eye, crossing) / (1 - power_per_mm * self.distance_mm)
        straight = target_mm - eye_centre_mm
        return unit(straight + bend * straight[2])

    def apparent(self, eye: int, iris_mm: Array, camera_mm: Array) -> Array:
        """Return where the camera sees a point of the iris: the inverse of the refraction in compose.frag."""
        seen = iris_mm
        for _ in range(3):
            off_centre = self._off_centre(eye, self._crossing(seen, camera_mm))
            seen = iris_mm + off_centre * self.power_dioptres / 1000 * self.iris_gap_mm
        return seen

    def _crossing(self, start_mm: Array, end_mm: Array) -> Array:
        normal = np.array([0, -self.lean, 1])
        ray = end_mm - start_mm
        return np.asarray(start_mm + ray * (self.distance_mm - start_mm @ normal) / max(ray @ normal, 1e-6))

    def _off_centre(self, eye: int, crossing_mm: Array) -> Array:
        offset = [crossing_mm[0] - EYE_SIDES[eye] * self.half_spacing_mm, crossing_mm[1], 0]
        return np.asarray(np.clip(offset, -35, 35))


def make_glasses(template: Template, anatomy: Anatomy, seed: Seed, *, dark: bool = False) -> Glasses:
    """Draw glasses that fit a head; `dark` makes them sunglasses."""
    random = stream(seed, "sunglasses" if dark else "glasses")
    plastic = dark or random.random() < 0.55
    rim_mm = random.uniform(2.2, 4.8) if plastic else random.uniform(0.8, 1.6)
    half_size = np.array([random.uniform(23, 27.5), random.uniform(19, 23) if dark else random.uniform(14, 22.5)])
    half_spacing_mm = float(anatomy.eye_centres_mm[1, 0])
    nose_bridge_mm = float(anatomy.vertices_mm[template.landmarks[27], 2])
    power = -min(random.gamma(2.2, 1.3), 8.0) if random.random() < 0.75 else random.uniform(0.5, 3.5)
    return Glasses(
        distance_mm=max(nose_bridge_mm + random.uniform(0, 4), 25.0),
        lean=random.uniform(0.02, 0.18),
        centre_mm=np.array([half_size[0] + random.uniform(7.5, 10), -random.uniform(1.5, 0.42 * half_size[1])]),
        half_size_mm=half_size,
        squareness=random.uniform(2.1, 4.5),
        taper=random.uniform(0, 0.12),
        upper_rim_mm=rim_mm,
        lower_rim_mm=rim_mm * 0.75 if dark or random.random() < 0.75 else 0.35,
        frame_colour=linear(pick(random, _PLASTICS if plastic else _METALS)),
        power_dioptres=0.0 if dark else power,
        half_spacing_mm=half_spacing_mm,
        curve_radius_mm=random.uniform(80, 260),
        reflectance=np.array(pick(random, _COATINGS)) * random.uniform(0.4, 1.3),
        transmission=random.uniform(0.7, 1.1, 3) * 0.02 if dark else random.uniform([0.9, 0.9, 0.84], 0.98),
    )
