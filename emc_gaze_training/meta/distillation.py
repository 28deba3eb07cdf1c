"""The losses that make a branch follow a teacher."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from emc_gaze_training.data.labelled import BIN_CENTERS_RAD, BIN_WIDTH_RAD
from emc_gaze_training.networks.branch import BranchOutput


class Distillation(nn.Module):
    """The student's distribution is the normal one that its angles and its stated spread describe.

    A separate layer of bins would be thrown away after training, along with much of what it had learnt.
    """

    bins_rad: Tensor

    def __init__(self, temperature: float) -> None:
        super().__init__()
        self.temperature = temperature
        self.register_buffer("bins_rad", torch.tensor(BIN_CENTERS_RAD).float(), persistent=False)

    def forward(self, student: BranchOutput, labels: dict[str, Tensor]) -> dict[str, Tensor]:
        variance = student.spread_rad[..., :1, None] ** 2 + BIN_WIDTH_RAD**2
        logits = (self.bins_rad - student.angles_rad[..., None]) ** 2 / (-2 * variance)
        learnt, taught = (
            (values.float() / self.temperature).log_softmax(dim=-1) for values in (logits, labels["teacher_logits"])
        )
        divergence = F.kl_div(learnt, taught, reduction="none", log_target=True).sum(dim=-1).mean()
        return {
            "teacher_angle": (student.angles_rad - labels["teacher_rad"]).norm(dim=-1).mean(),
            # Softening a normal distribution divides the divergence by the temperature.
            "teacher_bins": divergence * self.temperature,
        }
