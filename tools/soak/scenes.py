"""What the soak's camera sees, and what goes wrong with it."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.camera.sources import VideoSource
from emc_gaze.paths import DEMO_CLIP


class Fault(Enum):
    # For one image, which gets no answer.
    CUT_SHORT = auto()
    UNKNOWN_ENCODING = auto()
    TINY = auto()
    # For the whole scene.
    LARGER = auto()
    GREY = auto()
    ZERO_STAMPS = auto()
    # As the scene starts.
    BACKWARD_STAMP = auto()
    GAP = auto()
    BAD_CAMERA_INFO = auto()
    BAD_REQUESTS = auto()
    PROFILE_RELOADED = auto()
    NODE_DEACTIVATED = auto()


@dataclass(frozen=True)
class Scene:
    people: int
    fault: Fault
    images: Iterator[Array]


def scenes(seed: int) -> Iterator[Scene]:
    """Nobody, one person or two, for two to six seconds each, without end."""
    rng = np.random.default_rng(seed)
    clip = [frame.rgb for frame in VideoSource(DEMO_CLIP)]
    clip += clip[-2:0:-1]
    room = np.full_like(clip[0], 110)
    middle = slice(room.shape[1] // 4, room.shape[1] * 3 // 4)

    def images(people: int, fault: Fault) -> Iterator[Array]:
        start, other = rng.integers(len(clip), size=2)
        for number in range(rng.integers(60, 180)):
            first, second = clip[(start + number) % len(clip)], clip[(other + number) % len(clip)]
            rgb = np.hstack([first[:, middle], second[:, middle]]) if people == 2 else first if people else room
            if fault is Fault.LARGER:
                rgb = cv2.resize(rgb, None, fx=1.5, fy=1.5)
            yield cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) if fault is Fault.GREY else rgb

    # Five and twelve share no factor, so every fault meets every crowd.
    for people, fault in zip(itertools.cycle([1, 0, 1, 2, 0]), itertools.cycle(Fault)):
        yield Scene(people, fault, images(people, fault))
