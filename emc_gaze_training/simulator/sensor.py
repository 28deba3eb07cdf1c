"""What a webcam does to the light: blur, noise, and the processing that tries to hide both."""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze_training.simulator.randomness import Random, Seed, sometimes, stream

_NOISE_TILE_PX = 384
# The standard deviation of the stored noise.
_NOISE_SCALE = 24


@dataclass(frozen=True, kw_only=True)
class Sensor:
    """A camera's faults, in the order in which they act. The defaults are those of a good camera."""

    blur_px: float = 0.5
    exposure_s: float = 0.008
    # Under 1, the camera scales a smaller image up.
    true_resolution: float = 1.0
    noise_levels: float = 0.0
    # The step in grey levels below which the denoiser smooths; 0 turns it off.
    denoise_levels: float = 0.0
    sharpening: float = 0.0
    saturation: float = 1.0
    white_balance: tuple[float, float, float] = (1.0, 1.0, 1.0)
    gamma: float = 1.0
    contrast: float = 0.0
    # Flare lifts the blacks.
    black_level: float = 0.0
    jpeg_quality: int | None = None

    def develop(self, rgb: Array, random: Random) -> Array:
        """Return what the camera delivers for an ideal image."""
        height, width = rgb.shape[:2]
        image = cv2.GaussianBlur(rgb, (0, 0), self.blur_px) if self.blur_px > 0 else rgb
        if self.true_resolution < 1:
            small = (max(round(width * self.true_resolution), 1), max(round(height * self.true_resolution), 1))
            image = cv2.resize(image, small, interpolation=cv2.INTER_LINEAR_EXACT)
        if self.noise_levels > 0:
            noise = _noise(image.shape[0], image.shape[1], random)
            image = cv2.addWeighted(image, 1, noise, self.noise_levels / _NOISE_SCALE, 0, dtype=cv2.CV_8U)
        if self.denoise_levels > 0:
            image = cv2.bilateralFilter(image, 3, 3 * self.denoise_levels, 2)
        if self.true_resolution < 1:
            image = cv2.resize(image, (width, height), interpolation=cv2.INTER_LINEAR)
        if self.sharpening > 0:
            image = cv2.addWeighted(
                image, 1 + self.sharpening, cv2.GaussianBlur(image, (5, 5), 1.3), -self.sharpening, 0
            )
        image = cv2.LUT(cv2.transform(image, self._colour_matrix), self._tone_curve)
        if self.jpeg_quality is None:
            return image
        packed = cv2.imencode(
            ".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, self.jpeg_quality]
        )
        return cv2.cvtColor(cv2.imdecode(packed[1], cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)

    @cached_property
    def _colour_matrix(self) -> Array:
        grey = np.tile([0.299, 0.587, 0.114], (3, 1))
        return np.asarray(np.diag(self.white_balance) @ (grey + self.saturation * (np.eye(3) - grey)), np.float32)

    @cached_property
    def _tone_curve(self) -> Array:
        level = np.linspace(0, 1, 256) ** self.gamma
        level += self.contrast * (level * level * (3 - 2 * level) - level)
        return np.asarray(np.round(255 * (self.black_level + (1 - self.black_level) * level)), np.uint8)


def make_sensor(seed: Seed, width_px: int, *, dim: bool = False) -> Sensor:
    """Draw a webcam. In `dim` light it exposes for longer and is noisier."""
    random = stream(seed, "sensor")
    uniform = random.uniform
    warmth = random.normal(0, 0.04)
    return Sensor(
        blur_px=(uniform(0.5, 0.9) + sometimes(random, 0.15, 0.1, 0.5)) * max(width_px / 640, 0.75) ** 0.7,
        exposure_s=uniform(0.025, 0.06) if dim else uniform(0.008, 0.033),
        true_resolution=1 - sometimes(random, 0.15 if width_px >= 640 else 0, 0.2, 0.45),
        noise_levels=uniform(1.5, 5) * (1.5 if dim else 1),
        denoise_levels=sometimes(random, 0.4, 4, 14),
        sharpening=sometimes(random, 0.55, 0.2, 1.2),
        saturation=uniform(0.75, 1.25),
        white_balance=(1 + warmth, 1 + random.normal(0, 0.012), 1 - warmth),
        gamma=uniform(0.85, 1.15),
        contrast=uniform(-0.1, 0.6),
        black_level=sometimes(random, 0.5, 0.01, 0.11),
        jpeg_quality=int(uniform(55, 93)),
    )


def smear(image: Array, travel_px: Array) -> Array:
    """Blur an image as if it had moved by `travel_px` during the exposure, centred on where it is."""
    length = float(np.linalg.norm(travel_px))
    if length < 0.7:
        return image
    taps = min(int(np.ceil(length)) + 1, 12)
    reach = int(np.ceil(length / 2)) + 1
    offsets = np.arange(-reach, reach + 1)
    places = ((np.arange(taps) + 0.5) / taps - 0.5)[:, None] * travel_px
    across, down = (np.maximum(1 - np.abs(offsets - places[:, axis, None]), 0) for axis in range(2))
    return cv2.filter2D(image, -1, (down.T @ across / taps).astype(np.float32))


def _noise(height: int, width: int, random: Random) -> Array:
    """Cut fresh-looking noise from a stored field, which is far cheaper than drawing it."""
    top, left = random.integers(0, _NOISE_TILE_PX, 2)
    field = _noise_field(height // _NOISE_TILE_PX + 2, width // _NOISE_TILE_PX + 2)
    return field[top : top + height, left : left + width]


@lru_cache(maxsize=8)
def _noise_field(rows: int, columns: int) -> Array:
    return np.tile(_noise_tile(), (rows, columns, 1))


@cache
def _noise_tile() -> Array:
    random = stream(0, "sensor noise")
    shape = (_NOISE_TILE_PX, _NOISE_TILE_PX)
    # Demosaicing leaves noise that is mostly grey and slightly blurred.
    noise = cv2.GaussianBlur(random.normal(size=(*shape, 1)) + 0.5 * random.normal(size=(*shape, 3)), (0, 0), 0.6)
    return np.asarray(np.clip(np.round(noise * _NOISE_SCALE / noise.std()), -127, 127), np.int8)
