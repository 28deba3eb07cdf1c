"""Small sessions from the committed renders, and runs short enough for a test."""

import sys
from dataclasses import replace
from functools import cache

import numpy as np
import torch
from looks import face_of, looks

from emc_gaze.geometry.screen import Target
from emc_gaze.storage.samples import Sample
from emc_gaze.storage.session import Session
from emc_gaze_training.cli import main
from emc_gaze_training.config import load_config
from emc_gaze_training.data.episodes import EpisodeSampler, to_device
from emc_gaze_training.data.frames import join, session_frames
from emc_gaze_training.data.split import Split
from emc_gaze_training.meta.learner import Learner
from emc_gaze_training.meta.trainer import Trainer, Worker

CPU = torch.device("cpu")
SUBJECTS = ("ada", "ben", "cy")
GRID = [(x, y) for y in (0.1, 0.5, 0.9) for x in (0.1, 0.5, 0.9)]
SHORT = (
    "run.steps=4",
    "episodes.per_step=1",
    "episodes.samples_per_target=1",
    "episodes.queries=6",
    "episodes.pursuit_run=3",
)
SET_SHORT = [word for override in SHORT for word in ("--set", override)]


@cache
def session(subject="ada"):
    """As the recorder writes them, with no truth. Each subject and each frame gets its own landmark noise."""
    table, random = looks(), np.random.default_rng(list(subject.encode()))
    steps = [(table.at(point), index, "grid") for index, point in enumerate(GRID) for _ in range(2)]
    others = [(table.at(point), "still") for point in [(0.3, 0.2), (0.7, 0.3), (0.2, 0.7), (0.8, 0.8)]]
    others += [(row, "moved") for row in table.moving[::3]]
    others += [(table.at((0.3 + 0.05 * step, 0.6)), "pursuit") for step in range(5)]
    steps += [(row, len(GRID) + number, phase) for number, (row, phase) in enumerate(others)]
    samples = []
    for row, index, phase in steps:
        face = face_of(row)
        face = replace(face, landmarks_px=face.landmarks_px + random.normal(0, 0.1, (478, 3)).astype(np.float32))
        samples.append(Sample(face=face, target=Target(point=table.points[row]), target_index=index, phase=phase))
    return Session(subject=subject, screen=table.screen, samples=samples)


def without_pixels(recorded):
    samples = [replace(sample, face=replace(sample.face, eye_region=None)) for sample in recorded.samples]
    return replace(recorded, samples=samples)


@cache
def frames(layout=None):
    return join([session_frames(session(subject), [layout] if layout else []) for subject in SUBJECTS])


def config(name="emc", *overrides):
    return load_config(name, [*SHORT, *overrides])


def inputs(layout=None, rows=slice(14, 26)):
    """A network's inputs for some still and some turned heads."""
    data = frames(layout)
    arrays = [data.columns["landmarks_m"], data.columns["head_angles_rad"]]
    arrays += [data.patches_for(layout, margin=False)] if layout else []
    return [torch.tensor(values[rows]).float() for values in arrays]


def learner(settings):
    """Untrained, but with no weight near zero, so that every path shows in the outputs."""
    torch.manual_seed(0)
    made = Learner(settings)
    for branch in made.branches.values():
        branch.network.prepare(*inputs(rows=slice(None)))
    with torch.no_grad():
        for parameter in made.parameters():
            parameter.add_(0.05 * torch.randn_like(parameter))
    return made.eval()


def sampler(settings, subjects=SUBJECTS):
    data = frames(settings.layout)
    torch.manual_seed(0)
    return EpisodeSampler(data, to_device(data, CPU), subjects, settings.episodes)


def trainer(settings, folder, **more):
    return Trainer(settings, frames(settings.layout), Split(["ada", "ben"], ["cy"]), folder, Worker(CPU), **more)


def command(*words):
    """Run `emc-gaze-train` in this process. Gives its error message, or 0."""
    arguments, sys.argv = sys.argv, ["emc-gaze-train", *map(str, words)]
    try:
        main()
    except SystemExit as stop:
        return stop.code
    finally:
        sys.argv = arguments
