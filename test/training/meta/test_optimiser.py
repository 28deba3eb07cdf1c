import pytest
import torch
from torch import nn

from emc_gaze_training.config import RunConfig
from emc_gaze_training.meta.optimiser import Optimiser, orthogonalised


@pytest.mark.parametrize("shape", [(8, 20), (20, 8)])
def test_orthogonalising_keeps_the_directions_and_evens_out_their_sizes(shape):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    sizes = left.T @ orthogonalised(left * torch.logspace(0, -2, 8) @ right) @ right.T
    assert ((sizes.diag() - 1).abs() < 0.35).all()
    torch.testing.assert_close(sizes, sizes.diag().diag(), atol=1e-4, rtol=0)


def test_muon_moves_a_convolution_as_far_along_a_faint_direction_as_along_a_strong_one():
    layer = nn.Conv2d(1, 2, 3, bias=False)
    nn.init.zeros_(layer.weight)
    layer.weight.grad = (torch.eye(2, 9) * torch.tensor([[1], [0.02]])).reshape(2, 1, 3, 3)
    Optimiser(layer, RunConfig(optimiser="muon")).step(0.1)
    torch.testing.assert_close(layer.weight.flatten(1), -0.06 * torch.eye(2, 9), atol=1e-6, rtol=0.35)


def test_adamw_numbers_its_moments_as_stored_checkpoints_do():
    model = nn.Sequential(nn.Linear(3, 4), nn.Linear(4, 2))
    model.prior = nn.Parameter(torch.tensor(1.0))
    (model(torch.ones(3)).sum() * model.prior).backward()
    optimiser = Optimiser(model, RunConfig())
    optimiser.step(0.1)
    shapes = {number: tuple(state["exp_avg"].shape) for number, state in optimiser.moments().items()}
    assert shapes == {0: (4, 3), 1: (2, 4), 2: (4,), 3: (2,), 4: ()}
