"""An exported model of ours as a teacher: its fine branch, or its only one."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.errors import ModelError
from emc_gaze.estimation.model import Model
from emc_gaze_training.data.frames import Frames
from emc_gaze_training.teachers.teacher import Labels, Picture, normal_labels

_BATCH_FRAMES = 128


class OwnTeacher:
    def __init__(self, model: Model) -> None:
        if model.head != "ray":
            raise ModelError(f"{model.name} has the {model.head} head, which gives no gaze angles to teach.")
        self._branch = model.fine or model.coarse
        self.layout = self._branch.layout

    def label(self, frames: Frames, pictures: Sequence[Picture]) -> Labels:
        inputs = {name: frames.columns[name] for name in ("landmarks_m", "head_angles_rad")}
        if self.layout is not None:
            inputs["patches"] = frames.patches_for(self.layout, margin=False)

        def run(first: int) -> Array:
            outputs = self._branch.run({name: rows[first : first + _BATCH_FRAMES] for name, rows in inputs.items()})
            return np.hstack([outputs["angles_rad"], outputs["spread_rad"][:, :1]])

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            values = np.concatenate(list(pool.map(run, range(0, len(frames), _BATCH_FRAMES))))
        return normal_labels(values[:, :2], values[:, 2:])
