"""The bundled rendered clip with its truth, and what the finder makes of it. Each is worked out once."""

import json
from functools import cache

import numpy as np

from emc_gaze.camera.sources import VideoSource
from emc_gaze.faces.finder import FaceFinder
from emc_gaze.geometry.angles import angle_between_rad
from emc_gaze.paths import DEMO_CLIP


@cache
def demo_truth():
    return json.loads(DEMO_CLIP.with_suffix(".json").read_text())["frames"]


@cache
def demo_images():
    return [frame.rgb for frame in VideoSource(DEMO_CLIP)]


@cache
def demo_faces():
    """The one face of each frame, followed as video with the mesh on every frame."""
    finder = FaceFinder(mesh_period=1)
    return [finder.update(rgb, row["stamp_s"])[0] for rgb, row in zip(demo_images(), demo_truth(), strict=True)]


def settled_frames(phase):
    """The last frame of each look of a phase."""
    return list({row["target_index"]: n for n, row in enumerate(demo_truth()) if row["phase"] == phase}.values())


def degrees_between(first, second):
    return np.degrees(angle_between_rad(np.asarray(first), np.asarray(second)))
