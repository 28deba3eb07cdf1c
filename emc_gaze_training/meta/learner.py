"""One model under training: its branches, their ridge priors, and the losses of a batch of episodes."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from emc_gaze.calibration.ray import RADIUS_90
from emc_gaze_training.config import BranchConfig, Config
from emc_gaze_training.data.augment import augment_landmarks, augment_patches, crop_patches
from emc_gaze_training.data.episodes import Episodes
from emc_gaze_training.meta.distillation import Distillation
from emc_gaze_training.meta.ridge import MetaRidge, screen_ridge
from emc_gaze_training.networks.branch import Branch, BranchOutput
from emc_gaze_training.networks.emc import Emc
from emc_gaze_training.networks.eye_geometry import canonical
from emc_gaze_training.networks.multirate import CoarseMlp, FineCnn, FineLipe

NETWORKS: dict[str, Callable[[BranchConfig], Branch]] = {"mlp": CoarseMlp, "cnn": FineCnn, "lipe": FineLipe, "emc": Emc}
COVERAGE = 0.9
_USUAL_ERROR_RAD = 0.1  # keeps the query loss's weight about the same at any knee
_CONSISTENCY_EVERY = 4  # of the queries; a second pass over them all would be two fifths of a step


class BranchLearner(nn.Module):
    spread_scale: Tensor

    def __init__(self, branch: BranchConfig, config: Config) -> None:
        super().__init__()
        self.config, self.branch, self.layout = config, branch, branch.layout
        self.network = NETWORKS[branch.network](branch)
        self.ridge = MetaRidge()
        self.distillation = Distillation(config.distil.temperature)
        # Set after training: augmented frames are harder than plain ones, so the learnt radius is too wide.
        self.register_buffer("spread_scale", torch.ones(2))

    def read(self, inputs: list[Tensor]) -> BranchOutput:
        """Run the network on inputs of shape (episodes, frames, ...)."""
        config, device = self.config, inputs[0].device
        flat = [values.flatten(0, 1) for values in inputs]
        halved = config.run.mixed_precision if device.type == "cuda" else config.run.cpu_bfloat16
        with torch.autocast(device.type, torch.bfloat16, enabled=halved):
            if config.episodes.chunk:
                chunks = zip(*(torch.split(values, config.episodes.chunk) for values in flat), strict=True)
                outputs = [checkpoint(self.network, *chunk, use_reentrant=False) for chunk in chunks]
            else:
                outputs = [self.network(*flat)]
        return BranchOutput(
            *(torch.unflatten(torch.cat(parts), 0, inputs[0].shape[:2]) for parts in zip(*outputs, strict=True))
        )

    def inputs(self, episodes: Episodes) -> tuple[list[Tensor], Tensor]:
        """The network's inputs, augmented while training, and the frames in which the eyes are still visible."""
        return self._inputs(episodes.columns, episodes.support, episodes.columns["visible"])

    def _inputs(self, columns: dict[str, Tensor], support: int, visible: Tensor) -> tuple[list[Tensor], Tensor]:
        augment, inputs = self.config.augment, [columns["landmarks_m"], columns["head_angles_rad"]]
        if self.training:
            inputs = list(augment_landmarks(inputs[0], inputs[1], augment.landmarks))
        if self.layout is not None and self.training:
            patches, covered = augment_patches(columns["patches"], self.layout, support, augment.patches)
            return [*inputs, patches], visible & ~covered
        if self.layout is not None:
            inputs.append(crop_patches(columns["patches"], self.layout))
        return inputs, visible

    def errors(self, output: BranchOutput, episodes: Episodes) -> tuple[Tensor, Tensor, Tensor]:
        """Each query's calibrated error (..., 2), and its error sizes and stated radii (..., 2), before and after."""
        support, columns = episodes.support, episodes.columns
        before_rad = (output.angles_rad - columns["gaze_rad"])[:, support:]
        if self.training:
            gain = (torch.randn_like(output.angles_rad[:, :1]) * self.config.augment.gain).exp()
            output = output._replace(angles_rad=output.angles_rad * gain)
        if self.branch.head == "screen":
            offsets = self.network.pose_offset(columns["head_angles_rad"])
            after_rad, distance = screen_ridge(output.embedding, offsets, episodes, self.branch.ridge_lambda)
        else:
            after_rad, distance = self.ridge(output, episodes)
        spread_rad = output.spread_rad[:, support:]
        drifted_rad = torch.hypot(spread_rad[..., 1], self.ridge.prior("drift_rad") * distance)
        radii_rad = RADIUS_90 * torch.stack([spread_rad[..., 0], drifted_rad], dim=-1)
        return after_rad, torch.stack([_length(before_rad), _length(after_rad)], dim=-1), radii_rad

    def _read_with_labelled(
        self, inputs: list[Tensor], labelled: dict[str, Tensor]
    ) -> tuple[BranchOutput, dict[str, Tensor]]:
        """One pass over both, so that batch normalisation treats real and rendered faces alike, as it will later."""
        counts = [inputs[0].shape[1], labelled["session"].shape[1]]
        extra, _ = self._inputs(labelled, counts[1], torch.ones_like(labelled["session"], dtype=torch.bool))
        both = self.read([torch.cat(pair, dim=1) for pair in zip(inputs, extra, strict=True)])
        halves = zip(*(torch.split(values, counts, dim=1) for values in both), strict=True)
        output, student = map(BranchOutput._make, halves)
        return output, self.distillation(student, labelled)

    def forward(self, episodes: Episodes, labelled: dict[str, Tensor] | None = None) -> dict[str, Tensor]:
        """The losses by name, unweighted."""
        weights, support = self.config.loss, episodes.support
        inputs, visible = self.inputs(episodes)
        output, taught = self._read_with_labelled(inputs, labelled) if labelled else (self.read(inputs), {})
        error_rad, sizes_rad, radii_rad = self.errors(output, episodes)
        counted = counted_queries(episodes, visible)
        misses_rad = sizes_rad.detach() - radii_rad
        losses = taught | {
            "query": _mean(_rounded(sizes_rad[..., 1], weights.knee_rad), counted[..., 1]),
            "direction": _mean(_length(output.angles_rad - episodes.columns["gaze_rad"]), visible),
            "spread": _mean(torch.maximum(COVERAGE * misses_rad, (COVERAGE - 1) * misses_rad), counted),
            "visibility": F.binary_cross_entropy_with_logits(output.visibility_logit, visible.float()),
        }
        if weights.continuity:
            in_run = episodes.in_run & counted[..., 1]
            losses["continuity"] = _mean(_length(error_rad.diff(dim=1)), in_run[:, 1:] & in_run[:, :-1])
        if weights.consistency:
            rows = slice(support, None, _CONSISTENCY_EVERY)
            landmarks_m, head_angles_rad, *patches = (values[:, rows] for values in inputs)
            frontal_m = canonical(landmarks_m.flatten(0, 1), head_angles_rad.flatten(0, 1)).reshape(landmarks_m.shape)
            frontal = self.read([frontal_m, torch.zeros_like(head_angles_rad), *patches])
            losses["consistency"] = F.mse_loss(output.embedding[:, rows], frontal.embedding)
        return losses


def counted_queries(episodes: Episodes, visible: Tensor) -> Tensor:
    """Which queries (episodes, queries, 2) count before calibration, and which after it: those on the screen."""
    return torch.stack([visible, visible & episodes.columns["on_screen"]], dim=-1)[:, episodes.support :]


def _length(error_rad: Tensor) -> Tensor:
    return (error_rad.square().sum(dim=-1) + 1e-8).sqrt()


def _rounded(size_rad: Tensor, knee_rad: float) -> Tensor:
    """The pseudo-Huber loss: RMSE is mostly the few large errors, which a plain mean cares little for."""
    return ((size_rad**2 + knee_rad**2).sqrt() - knee_rad) * (1 + knee_rad / _USUAL_ERROR_RAD)


def _mean(values: Tensor, counted: Tensor) -> Tensor:
    return (values * counted).sum() / counted.sum().clamp(min=1)


class Learner(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.branches = {name: BranchLearner(branch, config) for name, branch in config.branches.items()}
        for name, branch in self.branches.items():
            self.add_module(name, branch)

    def fed(self, episodes: Episodes) -> dict[str, BranchLearner]:
        """The branches that these episodes can train: without landmarks, not the coarse one."""
        has_landmarks = bool(episodes.columns["landmarks_m"].numel())
        return {name: branch for name, branch in self.branches.items() if has_landmarks or name != "coarse"}

    def forward(
        self, episodes: Episodes, labelled: dict[str, Tensor] | None = None
    ) -> tuple[Tensor, dict[str, Tensor]]:
        """The weighted sum of all losses, and each one as `branch/name`."""
        weights = vars(self.config.loss) | {"query": 1.0}
        student = self.config.distil.student
        losses = {
            (name, kind): loss
            for name, branch in self.fed(episodes).items()
            for kind, loss in branch(episodes, labelled if student in (name, "both") else None).items()
        }
        total = torch.stack([weights[kind] * loss for (_, kind), loss in losses.items()]).sum()
        return total, {"/".join(key): loss.detach() for key, loss in losses.items()}
