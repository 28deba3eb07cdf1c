"""The runtime's ridge head, batched and differentiable, with its priors as parameters. The screen is known."""

from dataclasses import asdict
from typing import NamedTuple

import torch
from torch import Tensor, nn

from emc_gaze.calibration.fit.head import HEAD_SCALES, MAX_HEAD_CORRECTION_RAD
from emc_gaze.calibration.fit.observations import MIN_TRUST, USUAL_SPREAD_RAD
from emc_gaze.estimation.protocol import Priors
from emc_gaze_training.data.episodes import Episodes
from emc_gaze_training.networks.branch import BranchOutput

_START = Priors(
    bias_rad=0.1,
    gain=0.15,
    embedding_rad=0.02,
    pixels_rad=0.05,
    head_motion_rad=0.02,
    frame_noise_rad=0.015,
    target_noise_rad=0.015,
    pixel_reach=1.0,
    drift_rad=0.01,
)
# Nine targets settle the bias whatever its prior, so training has little to say about it.
_FIXED = "bias_rad"
_UNUSED_VARIANCE = 1e6


def solve(features: Tensor, coupled: Tensor, residuals: Tensor, noise: Tensor) -> tuple[Tensor, Tensor]:
    """`emc_gaze.calibration.fit.ridge.solve` with a batch axis: the weights (B, D, 2) and the shared ones (B, P)."""
    features, columns = features.double(), coupled.double().flatten(1, 2)
    per_axis = features @ features.mT + noise.double()
    both_axes = per_axis[:, :, None, :, None] * torch.eye(2, device=features.device)[:, None]
    kernel = both_axes.flatten(3, 4).flatten(1, 2) + columns @ columns.mT
    dual = torch.linalg.solve_ex(kernel, residuals.double().flatten(1)[..., None]).result
    return features.mT @ dual.reshape(residuals.shape), (columns.mT @ dual)[..., 0]


class Calibrated(NamedTuple):
    error_rad: Tensor  # (episodes, queries, 2): prediction less target
    distance: Tensor  # (episodes, queries): from the calibrated poses, in units of HEAD_SCALES


class MetaRidge(nn.Module):
    head_scales: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.logs = nn.ParameterDict(
            {name: nn.Parameter(torch.tensor(value).log(), name != _FIXED) for name, value in asdict(_START).items()}
        )
        self.register_buffer("head_scales", torch.tensor(HEAD_SCALES).float(), persistent=False)

    def prior(self, name: str) -> Tensor:
        value: Tensor = self.logs[name].exp()
        return value

    def priors(self) -> Priors:
        return Priors(**{name: self.prior(name).item() for name in self.logs})

    def forward(self, output: BranchOutput, episodes: Episodes) -> Calibrated:
        """Calibrate on each episode's support and predict its queries. `output` is (episodes, frames, ...)."""
        support, in_use, columns = episodes.support, episodes.in_use, episodes.columns
        shares = (in_use / in_use.sum(dim=1, keepdim=True))[..., None]

        def centred(values: Tensor) -> Tensor:
            return values - (values[:, :support] * shares).sum(dim=1, keepdim=True)

        states = columns["head_state"] / self.head_scales
        groups = [
            centred(output.embedding) * self.prior("embedding_rad"),
            centred(output.pixels) * self.prior("pixels_rad"),
            centred(states) * self.prior("head_motion_rad") * episodes.moving[:, None, None],
        ]
        per_axis = torch.eye(2, device=states.device).expand(*states.shape[:2], 2, 2)
        gain = per_axis * centred(output.angles_rad)[:, :, None] * self.prior("gain")
        coupled = torch.cat([per_axis * self.prior("bias_rad"), gain], dim=3)
        residuals_rad = columns["target_rad"] - output.angles_rad
        trust = output.visibility_logit.sigmoid().clamp(min=MIN_TRUST)
        doubts = (output.spread_rad[..., 1] / USUAL_SPREAD_RAD / trust).detach()[:, :support]
        noise = episodes.same_target * self.prior("target_noise_rad") ** 2
        noise = noise + torch.eye(support, device=states.device) * self.prior("frame_noise_rad") ** 2
        noise = noise * doubts[:, None] * doubts[:, :, None] + torch.diag_embed(~in_use * _UNUSED_VARIANCE)
        weights, shared = solve(
            torch.cat(groups, dim=2)[:, :support], coupled[:, :support], residuals_rad[:, :support], noise
        )

        parts = torch.split(weights.float(), [group.shape[2] for group in groups], dim=1)
        embedding_rad, pixels_rad, motion_rad = (
            group[:, support:] @ part for group, part in zip(groups, parts, strict=True)
        )
        gaps = (states[:, support:, None] - states[:, None, :support]).norm(dim=3)
        distance = gaps.masked_fill(~in_use[:, None], torch.inf).amin(dim=2)
        predicted_rad = (
            (coupled[:, support:] * shared.float()[:, None, None]).sum(dim=3)
            + embedding_rad
            + pixels_rad / (1 + (distance[..., None] / self.prior("pixel_reach")) ** 2)
            + motion_rad.clamp(-MAX_HEAD_CORRECTION_RAD, MAX_HEAD_CORRECTION_RAD)
        )
        return Calibrated(predicted_rad - residuals_rad[:, support:], distance)


def screen_ridge(embedding: Tensor, offsets: Tensor, episodes: Episodes, ridge_lambda: float) -> Calibrated:
    """The paper's own head: equation 1 from the embedding to screen points, about the pose residual's `offsets`."""
    support, columns = episodes.support, episodes.columns
    features = torch.cat([embedding, torch.ones_like(embedding[..., :1])], dim=2).double()
    residuals = columns["target_point"] - offsets
    noise = torch.diag_embed(ridge_lambda + ~episodes.in_use * _UNUSED_VARIANCE**2)
    nothing_shared = features.new_zeros(len(features), support, 2, 0)
    weights, _ = solve(features[:, :support], nothing_shared, residuals[:, :support], noise)
    error_rad = (((features @ weights).float() - residuals) * columns["screen_size_rad"])[:, support:]
    return Calibrated(error_rad, torch.zeros_like(error_rad[..., 0]))
