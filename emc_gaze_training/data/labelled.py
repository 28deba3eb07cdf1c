"""Frames that a teacher has labelled. They need no target and no calibration grid."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from emc_gaze.arrays import Array
from emc_gaze.errors import StorageError
from emc_gaze_training.data.episodes import to_device
from emc_gaze_training.data.frames import Frames

BIN_WIDTH_RAD = math.radians(2)
BIN_CENTERS_RAD = np.arange(-35, 36) * BIN_WIDTH_RAD
_KEPT = ("session", "landmarks_m", "head_angles_rad")


def with_labels(frames: Frames, angles_rad: Array, logits: Array) -> Frames:
    """The networks' inputs, with a teacher's angles (N, 2) and logits (N, 2, bins) in place of any other labels."""
    labels = {
        "teacher_rad": angles_rad.astype(np.float32),
        "teacher_logits": np.maximum(logits - logits.max(axis=2, keepdims=True), -1e4).astype(np.float16),
    }
    return replace(frames, columns={name: frames.columns[name] for name in _KEPT} | labels)


class LabelledSampler:
    def __init__(self, frames: Frames, device: torch.device) -> None:
        if "teacher_rad" not in frames.columns:
            raise StorageError("These frames have no teacher's labels. Make the pack with `emc-gaze-train label`.")
        self._tensors, self._count, self._device = to_device(frames, device), len(frames), device

    def draw(self, episodes: int, frames: int) -> dict[str, Tensor]:
        """Columns of shape (episodes, frames, ...), drawn with torch's global generator."""
        rows = torch.randint(self._count, (episodes, frames), device=self._device)
        return {name: values[rows] for name, values in self._tensors.items()}
