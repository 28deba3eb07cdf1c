"""Two rendered people who look where they are told: the committed tables of looks."""

import json
from functools import cache, cached_property
from pathlib import Path

import cv2
import numpy as np

from emc_gaze import Screen
from emc_gaze.camera.sources import VideoSource
from emc_gaze.faces.finder import FaceFinder

DATA = Path(__file__).parent / "data"


class Looks:
    """Frames go by their row in the table. Still looks lie on a grid, so `at` gives the nearest."""

    def __init__(self, name="looks"):
        self._video = DATA / f"{name}.mp4"
        table = json.loads(self._video.with_suffix(".json").read_text())
        self.screen = Screen(**table["screen"])
        self.points = np.array([row["target"] for row in table["frames"]])
        self.origins_m = np.array([row["origin_m"] for row in table["frames"]])
        poses = np.array([row["pose"] for row in table["frames"]])
        self.still = np.flatnonzero(poses == "still")
        self.closed = next(iter(np.flatnonzero(poses == "closed").tolist()), None)
        self.moving = np.flatnonzero((poses != "still") & (poses != "closed")).tolist()

    @cached_property
    def images(self):
        return [frame.rgb for frame in VideoSource(self._video)]

    def at(self, point):
        offsets_m = (self.points[self.still] - point) * self.screen.size_m
        return int(self.still[np.linalg.norm(offsets_m, axis=1).argmin()])

    def bad_seats(self, *, far_scale, far_corner_px):
        """Pictures by the advice that a page should give for them."""
        rgb = self.images[self.at((0.5, 0.5))]
        return {
            "too dark": rgb // 6,
            "too far": cv2.warpAffine(rgb, np.column_stack([np.eye(2) * far_scale, far_corner_px]), (640, 480)),
            "Move to your left": np.roll(rgb, -170, axis=1),
            "eyes are closed": self.images[self.closed],
            "No face": np.full_like(rgb, 120),
        }

    def following(self, task, point, frame_number):
        return self.moving[frame_number // 3 % len(self.moving)] if task == "move_head" else self.at(point)


looks = cache(Looks)


def stranger():
    """Another person, of the same skin tone and lids, in the same seat and light. They have 5x5 still looks."""
    return looks("stranger")


def together(near, far):
    """Two people's pictures in one of the same size. The first face is the larger."""
    rgb = np.roll(near, -150, axis=1)
    rgb[72:408, 400:] = cv2.resize(far[:, 148:491], (240, 336), interpolation=cv2.INTER_AREA)
    return rgb


@cache
def _finder():
    return FaceFinder(max_faces=1)


@cache
def face_of(row):
    return _finder().observe(looks().images[row])[0]
