"""The light in a room, and what it comes to for one head."""

from dataclasses import dataclass, replace

import numpy as np

from emc_gaze.arrays import Array, unit
from emc_gaze.errors import SettingsError
from emc_gaze_training.simulator.randomness import Random, Seed, pick, stream
from emc_gaze_training.simulator.vectors import FACING_CAMERA

LIGHT_ODDS = {"even": 42, "side": 20, "overhead": 13, "back": 12, "dim": 13}
_SCREEN_COLOUR = np.array([0.88, 1.0, 1.17])
_UP = np.array([0.0, -1.0, 0.0])


def _spiral(count: int) -> Array:
    """Spread directions evenly from straight ahead of the face to a little behind its sides."""
    index = np.arange(count) + 0.5
    z = 1 - 1.35 * index / count
    angle, radius = index * 2.39996, np.sqrt(1 - z * z)
    return np.asarray(np.c_[radius * np.cos(angle), radius * np.sin(angle), z], np.float32, order="C")


# In the model frame.
DIRECTIONS = _spiral(72)


@dataclass(frozen=True, eq=False, kw_only=True)
class Illumination:
    """A light as one head receives it, after the camera has set its exposure. Model frame."""

    by_direction: Array
    mean_irradiance: Array
    key_direction: Array
    # The key light's part of all light on the face.
    key_share: float
    key_radiance: Array
    key_size: float
    screen_radiance: Array


@dataclass(frozen=True, eq=False, kw_only=True)
class Light:
    """A key light, the room's diffuse light and the screen's glow. Strengths are relative to the key's."""

    kind: str
    # Towards the lamp or window, in the optical frame.
    key_direction: Array
    key_colour: Array
    # The exponent of the key's lobe; higher casts harder shadows.
    key_focus: float
    # How bright and how wide (half-angle, radians) the key looks in a reflection.
    glint: float
    key_size: float
    # How bright the screen looks in a reflection, for the light that it gives.
    screen_glint: float
    ambient: float
    # Light thrown up by the desk.
    bounce: float
    glow: float
    # The brightness that the camera gives the face and the room.
    exposure: float
    backdrop_gain: float

    def on_head(self, rotation: Array, towards_screen: Array | None, skin_albedo: float) -> Illumination:
        """Light a head whose `rotation` turns model axes into optical ones; `towards_screen` is optical."""
        key, up = self.key_direction @ rotation, _UP @ rotation
        from_key = _lobe(key, self.key_focus) * self.key_colour
        total = from_key + 2.6 * self.ambient * (_lobe(up, 0.6) + self.bounce * _lobe(-up, 2))
        if towards_screen is not None:
            total = total + _lobe(towards_screen @ rotation, 20) * self.glow * _SCREEN_COLOUR
        towards_camera = np.clip(DIRECTIONS @ -rotation[2], 0, 1)
        # Automatic exposure brightens a dark face, though not all the way.
        level = self.exposure * (0.42 / skin_albedo) ** 0.5
        gain = level / float((towards_camera @ total).mean())
        return Illumination(
            by_direction=(total * gain).astype(np.float32),
            mean_irradiance=towards_camera @ total * gain,
            key_direction=key,
            key_share=min(float((towards_camera @ from_key).mean()) * gain / level, 0.8),
            key_radiance=40 * self.key_colour * self.glint * gain,
            key_size=self.key_size,
            screen_radiance=20 * _SCREEN_COLOUR * self.screen_glint * self.glow * gain * (towards_screen is not None),
        )

    def drifted(self, random: Random) -> "Light":
        """Return the same light a while later: the key has moved a little, and the screen shows something else."""
        return replace(
            self,
            key_direction=unit(self.key_direction + random.normal(0, 0.25, 3) + [0, 0, -0.1]),
            ambient=self.ambient * random.uniform(0.7, 1.4),
            glow=self.glow * random.uniform(0.3, 1.7),
            exposure=self.exposure * random.uniform(0.8, 1.2),
        )


def make_light(seed: Seed, kind: str | None = None) -> Light:
    """Draw a light of the given kind, or of any."""
    if kind is not None and kind not in LIGHT_ODDS:
        raise SettingsError(f"light must be one of {', '.join(LIGHT_ODDS)}, not {kind!r}.")
    kind = kind or pick(stream(seed, "light kind"), LIGHT_ODDS)
    random = stream(seed, "light")
    uniform, side = random.uniform, random.choice([-1, 1])
    # As for a head that faces the camera: x to the image's right, y up, z towards the camera.
    key = [uniform(-1.2, 1.2), uniform(-0.1, 1.1), uniform(0.4, 1)]
    ambient, glow, exposure, backdrop_gain = uniform(0.15, 0.8), uniform(0.02, 0.3), uniform(0.55, 1.2), 1.0
    if kind == "side":
        key, ambient = [side, uniform(-0.1, 0.5), uniform(0.05, 0.55)], uniform(0.08, 0.35)
        exposure, glow = exposure * 0.75, glow * 0.5
    elif kind == "overhead":
        key, ambient, glow = [uniform(-0.4, 0.4), 1, uniform(0.15, 0.6)], uniform(0.1, 0.35), glow * 0.5
        exposure *= 0.85
    elif kind == "back":
        key, exposure, backdrop_gain = [side, uniform(0, 0.8), uniform(-0.5, -0.1)], uniform(0.22, 0.5), uniform(2, 5)
    elif kind == "dim":
        glow, exposure, backdrop_gain = uniform(0.5, 3), uniform(0.18, 0.5), uniform(0.08, 0.35)
    return Light(
        kind=kind,
        key_direction=FACING_CAMERA @ unit(np.array(key)),
        key_colour=1 + uniform(-0.2, 0.25) * np.array([1, 0, -1]),
        key_focus=uniform(7, 28),
        glint=uniform(0.2, 2),
        screen_glint=uniform(0, 1.15) ** 2,
        key_size=uniform(0.06, 0.22),
        ambient=ambient,
        bounce=0.4 * uniform(0, 1) ** 2,
        glow=glow,
        exposure=exposure,
        backdrop_gain=backdrop_gain,
    )


def _lobe(direction: Array, focus: float) -> Array:
    weights = np.exp(focus * (DIRECTIONS @ direction - 1))
    return np.asarray(weights / weights.sum())[:, None]
