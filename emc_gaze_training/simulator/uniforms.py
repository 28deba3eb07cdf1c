"""The values that the shaders read, by their names there."""

from typing import Any

import numpy as np

from emc_gaze.arrays import Array, unit
from emc_gaze_training.simulator.figure import Figure
from emc_gaze_training.simulator.glasses import Glasses
from emc_gaze_training.simulator.lighting import Illumination

# Stands in for a missing screen, whose radiance is zero, so that the shader's divisions stay finite.
_UNLIT_SCREEN_M = np.array([[0.0, 0.0, 0.0], [-0.3, 0.0, 0.0], [0.0, 0.2, 0.0]])


def of_frame(figure: Figure, light: Illumination, screen_corners_m: Array | None) -> dict[str, Any]:
    """Return what holds for a whole figure. The screen's corners are top left, top right and bottom left."""
    anatomy, appearance = figure.person.anatomy, figure.person.appearance
    corner, right, below = figure.model_from_optical(_UNLIT_SCREEN_M if screen_corners_m is None else screen_corners_m)
    values = {
        "camera": figure.camera_mm,
        "halfway": unit(light.key_direction + unit(figure.camera_mm)),
        "key_direction": light.key_direction,
        "key_radiance": light.key_radiance,
        "key_size": light.key_size,
        "key_share": light.key_share,
        "mean_irradiance": light.mean_irradiance,
        "room_radiance": 0.3 * light.mean_irradiance,
        "screen_radiance": light.screen_radiance,
        "screen_corner": corner,
        "screen_across": right - corner,
        "screen_down": below - corner,
        "lip_tint": appearance.lips,
        "hair_tint": np.minimum(0.7 * appearance.hair / appearance.skin, 0.6),
        "sclera_albedo": appearance.sclera,
        "eyeball_radius": anatomy.eyeball_radius_mm,
        "limbus_radius": anatomy.limbus_radius_mm,
        "cornea_radius": anatomy.cornea_radius_mm,
        "pupil_radius": anatomy.pupil_radius_mm * figure.pose.pupil_scale,
    }
    return values if figure.glasses is None else values | _of_glasses(figure.glasses, light)


def of_eye(figure: Figure, eye: int) -> dict[str, Any]:
    """Return what differs between the two eyes."""
    template, centre = figure.person.template, figure.person.anatomy.eye_centres_mm[eye]
    values = {"eye_centre": centre, "model_from_eye": figure.eye_rotations[eye]}
    for name, margins in (("upper_margin", template.upper_margins), ("lower_margin", template.lower_margins)):
        points = figure.vertices_mm[margins[eye]] - centre
        powers = np.vander(points[:, 0] / 12, 4, increasing=True)
        values[name] = np.linalg.solve(powers.T @ powers, powers.T @ points[:, 1])
    return values


def _of_glasses(glasses: Glasses, light: Illumination) -> dict[str, Any]:
    return {
        "lens_plane": (glasses.distance_mm, glasses.lean),
        "lens_centre": glasses.centre_mm,
        "lens_half_size": glasses.half_size_mm,
        "lens_outline": (glasses.squareness, glasses.taper),
        "rim_widths": (glasses.upper_rim_mm, glasses.lower_rim_mm),
        "lens_power": glasses.power_dioptres / 1000,
        "iris_gap": glasses.iris_gap_mm,
        "half_spacing": glasses.half_spacing_mm,
        "curve_radius": glasses.curve_radius_mm,
        "lens_reflectance": glasses.reflectance,
        "lens_transmission": glasses.transmission,
        "frame_radiance": 0.8 * glasses.frame_colour * light.mean_irradiance,
    }
