"""What every network shares: its inputs, its outputs, and the last layers that make them."""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from emc_gaze_training.config import BranchConfig

_ANGLE_SCALE_RAD = 0.3
_SPREAD_SCALE_RAD = 0.06


class BranchOutput(NamedTuple):
    """The fields of a `Reading`, with a batch axis."""

    angles_rad: Tensor
    embedding: Tensor
    pixels: Tensor
    spread_rad: Tensor
    visibility_logit: Tensor


class Branch(nn.Module):
    """Takes `landmarks_m` (B, 161, 3), `head_angles_rad` (B, 3) and, if it reads them, `patches` (B, 2, H, W)."""

    def prepare(self, landmarks_m: Tensor, head_angles_rad: Tensor) -> None:
        """Take any statistics that the network needs from a sample of the training frames."""

    def pose_offset(self, head_angles_rad: Tensor) -> Tensor:
        """The pose residual (..., 2). Under the ray head it is part of the angles; the screen head adds it itself."""
        return torch.zeros_like(head_angles_rad[..., :2])


def mlp(*widths: int, dropout: float = 0.0) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.SiLU(), nn.Dropout(dropout)]
    return nn.Sequential(*layers)


class Outputs(nn.Module):
    """The last layer, always in float32: bfloat16 would round an angle by a tenth of a degree."""

    def __init__(self, width: int, embedding: int) -> None:
        super().__init__()
        self.linear = nn.Linear(width, 5 + embedding)

    def forward(self, hidden: Tensor) -> BranchOutput:
        with torch.autocast(hidden.device.type, enabled=False):
            values = self.linear(hidden.float())
        return BranchOutput(
            angles_rad=values[:, :2] * _ANGLE_SCALE_RAD,
            embedding=values[:, 5:],
            pixels=values[:, :0],
            spread_rad=F.softplus(values[:, 2:4]) * _SPREAD_SCALE_RAD,
            visibility_logit=values[:, 4],
        )


class Binocular(nn.Module):
    """Joins two eyes' features (B, 2, F), of which the second saw a mirror image.

    Swapping the two is then the same as mirroring the face. Averaging over the swap makes the network exactly
    symmetric, at the cost of running only these small layers twice.
    """

    signs: Tensor

    def __init__(self, width: int, config: BranchConfig) -> None:
        super().__init__()
        self.mirror, self._joined_width, self._half_embedding = config.mirror, 2 * width, config.embedding // 2
        self.register_buffer("signs", torch.tensor([[1.0, 1], [-1, 1]]), persistent=False)
        self.layers = mlp(2 * width, config.hidden, config.hidden, dropout=config.dropout)
        self.outputs = Outputs(config.hidden, self._half_embedding if config.mirror else config.embedding)

    def forward(self, eyes: Tensor) -> BranchOutput:
        if not self.mirror:
            seen: BranchOutput = self.outputs(self.layers(eyes.flatten(1)))
            return seen
        # Both orders go through as one batch, as onnxruntime's time goes by the number of steps.
        both: BranchOutput = self.outputs(self.layers(eyes[:, [0, 1, 1, 0]].reshape(-1, self._joined_width)))
        embedding = both.embedding.reshape(-1, 2 * self._half_embedding)
        return BranchOutput(
            angles_rad=(both.angles_rad.reshape(-1, 2, 2) * self.signs).mean(dim=1),
            embedding=embedding,
            pixels=embedding[:, :0],
            spread_rad=both.spread_rad.reshape(-1, 2, 2).mean(dim=1),
            visibility_logit=both.visibility_logit.reshape(-1, 2).mean(dim=1),
        )
