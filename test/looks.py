"""A rendered person who looks where they are told: the committed table of looks."""

import json
from functools import cache, cached_property
from pathlib import Path

import cv2
import numpy as np

from emc_gaze import Screen
from emc_gaze.faces.finder import FaceFinder
from emc_gaze.sources import VideoSource

DATA = Path(__file__).parent / "data"


class Looks:
    """Frames go by their row in the table. Still looks lie on a grid, so `at` gives the nearest."""

    def __init__(self):
        table = json.loads((DATA / "looks.json").read_text())
        self.screen = Screen(**table["screen"])
        self.points = np.array([row["target"] for row in table["frames"]])
        self.origins_m = np.array([row["origin_m"] for row in table["frames"]])
        poses = np.array([row["pose"] for row in table["frames"]])
        self.still = np.flatnonzero(poses == "still")
        self.closed = int(np.flatnonzero(poses == "closed")[0])
        self.moving = np.flatnonzero((poses != "still") & (poses != "closed")).tolist()

    @cached_property
    def images(self):
        return [frame.rgb for frame in VideoSource(DATA / "looks.mp4")]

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


@cache
def _finder():
    return FaceFinder(max_faces=1)


@cache
def face_of(row):
    return _finder().observe(looks().images[row])[0]
