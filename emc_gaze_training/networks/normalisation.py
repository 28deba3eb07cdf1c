"""EMC-Gaze's three coordinate frames (its section 6.3 and Appendix A), and scaling features to unit spread."""

import torch
from torch import Tensor, nn

from emc_gaze_training.networks.graph import NODE_OF

# The paper scales the eye span to 1. Scaling it to an adult's instead keeps every length in metres.
EYE_SPAN_M = 0.09
_LEFT, _RIGHT, _TOP = NODE_OF[33], NODE_OF[263], NODE_OF[10]
_MIN_SPREAD_M = 0.0003
_MAX_DEVIATIONS = 6


def length(vectors: Tensor) -> Tensor:
    """Along the last axis, with a finite gradient at zero."""
    return ((vectors * vectors).sum(dim=-1) + 1e-12).sqrt()


def centered(points_m: Tensor) -> Tensor:
    """Landmarks (B, 161, 3) about the middle of the outer eye corners, at a fixed distance between those."""
    left_m, right_m = points_m[:, _LEFT : _LEFT + 1], points_m[:, _RIGHT : _RIGHT + 1]
    return (points_m - (left_m + right_m) / 2) * (EYE_SPAN_M / length(right_m - left_m)[..., None])


def in_face_basis(centered_m: Tensor) -> Tensor:
    """Centred landmarks along the face's axes: x along the eyes, y toward the top of the head."""
    x = centered_m[:, _RIGHT] / (EYE_SPAN_M / 2)
    up = centered_m[:, _TOP] - x * (centered_m[:, _TOP] * x).sum(dim=1, keepdim=True)
    y = up / length(up)[:, None]
    z = x.roll(-1, 1) * y.roll(1, 1) - x.roll(1, 1) * y.roll(-1, 1)
    with torch.autocast(centered_m.device.type, enabled=False):
        return centered_m @ torch.stack([x, y, z], dim=2)


class Standardiser(nn.Module):
    """Lengths (..., *shape) as deviations from the training frames' mean, softly bounded for faces unlike those."""

    mean_m: Tensor
    spread_m: Tensor

    def __init__(self, *shape: int) -> None:
        super().__init__()
        self.register_buffer("mean_m", torch.zeros(shape))
        self.register_buffer("spread_m", torch.ones(shape))

    def prepare(self, values_m: Tensor) -> None:
        values_m = values_m.reshape(-1, *self.mean_m.shape)
        self.mean_m.copy_(values_m.mean(dim=0))
        self.spread_m.copy_(values_m.std(dim=0) + _MIN_SPREAD_M)

    def forward(self, values_m: Tensor) -> Tensor:
        return ((values_m - self.mean_m) / (self.spread_m * _MAX_DEVIATIONS)).tanh() * _MAX_DEVIATIONS
