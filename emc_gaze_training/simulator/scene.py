"""A camera in a room."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.errors import SettingsError
from emc_gaze.geometry.camera import Intrinsics
from emc_gaze.geometry.screen import Screen
from emc_gaze_training.simulator.lighting import Light, make_light
from emc_gaze_training.simulator.randomness import Seed, stream
from emc_gaze_training.simulator.sensor import Sensor, make_sensor


@dataclass(frozen=True, eq=False, kw_only=True)
class Scene:
    """All of a frame but its people. Change a part with `dataclasses.replace`."""

    seed: Seed
    intrinsics: Intrinsics
    light: Light
    sensor: Sensor
    # It lights the faces and shows in corneas and lenses.
    screen: Screen | None = None

    def __post_init__(self) -> None:
        if self.intrinsics.distortion:
            raise SettingsError("The simulator's camera is a pinhole: give intrinsics without distortion.")

    def backdrop(self, *, developed: bool) -> Array:
        """Return the empty room, as the lens receives it or as the camera delivers it. The array is read-only."""
        room = (self.seed, self.intrinsics.width_px, self.intrinsics.height_px, self.light.backdrop_gain)
        return _developed_room(self.sensor, *room) if developed else _room(*room)


def make_scene(
    seed: Seed, intrinsics: Intrinsics | None = None, *, screen: Screen | None = None, light: str | None = None
) -> Scene:
    """Draw a room, its light and a webcam. The default camera is the one that the tracker assumes, at 640x480."""
    intrinsics = intrinsics or Intrinsics.from_fov(640, 480)
    lamps = make_light(seed, light)
    sensor = make_sensor(seed, intrinsics.width_px, dim=lamps.kind == "dim")
    return Scene(seed=seed, intrinsics=intrinsics, light=lamps, sensor=sensor, screen=screen)


@lru_cache(maxsize=4)
def _room(seed: Seed, width_px: int, height_px: int, gain: float) -> Array:
    random = stream(seed, "room")
    columns, rows = 320, max(round(320 * height_px / width_px), 1)
    room = np.ones((rows, columns, 3)) * random.uniform(70, 200) * random.uniform(0.88, 1.1, 3)
    for _ in range(14):
        left, top, width, height = random.integers([0, 0, 5, 5], [columns, rows, 100, 125])
        room[top : top + height, left : left + width] = random.uniform(30, 230) * random.uniform(0.8, 1.15, 3)
    shading = cv2.resize(random.normal(size=(4, 4)), (columns, rows), interpolation=cv2.INTER_CUBIC)
    small = np.clip(room * (np.exp(0.1 * shading) * np.sqrt(gain))[..., None], 0, 255).astype(np.uint8)
    image: Array = cv2.resize(cv2.GaussianBlur(small, (0, 0), 0.6), (width_px, height_px))
    image.setflags(write=False)
    return image


@lru_cache(maxsize=4)
def _developed_room(sensor: Sensor, seed: Seed, width_px: int, height_px: int, gain: float) -> Array:
    image = sensor.develop(_room(seed, width_px, height_px, gain), stream(seed, "room noise"))
    image.setflags(write=False)
    return image
