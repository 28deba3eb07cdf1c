"""What turns gradients into steps: AdamW, or Muon for the weight matrices."""

import math
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

from emc_gaze_training.config import RunConfig

_BETAS = (0.9, 0.99)
_PRIOR_RATE_FACTOR = 5.0
_MOMENTUM = 0.95
# Five rounds of this odd polynomial take all but the least singular values to about one (Jordan et al., 2024).
_QUINTIC = (3.4445, -4.775, 2.0315)
_ROUNDS = 5
_ADAM_STEP_RMS = 0.2  # steps of this size let one learning rate serve both optimisers


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors, with singular values near one."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    first, third, fifth = _QUINTIC
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(_ROUNDS):
        gram = matrix @ matrix.T
        matrix = first * matrix + (third * gram + fifth * gram @ gram) @ matrix
    return matrix


class Muon(torch.optim.Optimizer):
    """Momentum, orthogonalised. Torch's own takes no convolutions, and computes in bfloat16, which many CPUs lack."""

    def __init__(self, matrices: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(matrices, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for weights in group["params"]:
            if weights.grad is None:
                continue
            gradient = weights.grad.flatten(1)
            momentum = self.state[weights].setdefault("momentum", torch.zeros_like(gradient))
            momentum.lerp_(gradient, 1 - _MOMENTUM)
            step = orthogonalised(gradient.lerp(momentum, _MOMENTUM)) * _ADAM_STEP_RMS * math.sqrt(max(gradient.shape))
            weights.mul_(1 - group["lr"] * group["weight_decay"]).sub_(step.reshape(weights.shape), alpha=group["lr"])


class Optimiser:
    """Only matrices decay. The ridge head's priors, which are logarithms, learn faster than the weights."""

    def __init__(self, model: nn.Module, run: RunConfig) -> None:
        trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        matrices, vectors, priors = ([p for p in trained if min(p.ndim, 2) == ndim] for ndim in (2, 1, 0))
        self._matrix_count = len(matrices)
        self._matrices = (
            Muon(matrices, run.weight_decay)
            if run.optimiser == "muon"
            else torch.optim.AdamW(matrices, betas=_BETAS, weight_decay=run.weight_decay)
        )
        others: list[dict[str, Any]] = [{"params": vectors}, {"params": priors, "factor": _PRIOR_RATE_FACTOR}]
        self._others = torch.optim.AdamW(others, betas=_BETAS, weight_decay=0)

    def step(self, rate: float) -> None:
        for optimiser in (self._matrices, self._others):
            for group in optimiser.param_groups:
                group["lr"] = rate * group.get("factor", 1)
            optimiser.step()

    def moments(self) -> dict[int, dict[str, Tensor]]:
        """The state by parameter number: the matrices, then the others."""
        matrices, others = (optimiser.state_dict()["state"] for optimiser in (self._matrices, self._others))
        return dict(matrices) | {self._matrix_count + number: state for number, state in others.items()}

    def resume(self, moments: dict[int, dict[str, Tensor]]) -> None:
        count = self._matrix_count
        matrices = {number: state for number, state in moments.items() if number < count}
        others = {number - count: state for number, state in moments.items() if number >= count}
        for optimiser, state in ((self._matrices, matrices), (self._others, others)):
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
