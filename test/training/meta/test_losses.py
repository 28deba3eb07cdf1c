from dataclasses import replace

import numpy as np
import pytest
import torch
from training import small

from emc_gaze_training.data.labelled import BIN_WIDTH_RAD
from emc_gaze_training.meta.distillation import Distillation
from emc_gaze_training.meta.learner import counted_queries
from emc_gaze_training.networks.branch import BranchOutput
from emc_gaze_training.teachers.teacher import normal_labels


def losses(*overrides):
    config = small.config("emc", "episodes.queries=13", *overrides)
    branch = small.learner(config).branches["coarse"]
    return branch.network, branch(small.sampler(config).draw(1, full=True))


def gradient_size(module):
    return sum(parameter.grad.abs().sum() for parameter in module.parameters() if parameter.grad is not None)


@pytest.mark.parametrize("invariant", ["coarse.frame=canonical", "coarse.landmarks=none"])
def test_an_invariant_network_has_no_consistency_loss(invariant):
    assert losses(invariant)[1]["consistency"] < 1e-10


def test_the_consistency_loss_acts_through_features_that_turn_with_the_head():
    network, found = losses()
    assert found["consistency"] > 1e-6
    found["consistency"].backward()
    assert gradient_size(network.eye) > 0


def test_an_invariant_encoder_cannot_see_the_head_turn():
    network, _ = losses("coarse.landmarks=none")
    landmarks_m, angles_rad = small.inputs()
    quarter_turn = torch.tensor([[0.0, 0, 1], [0, 1, 0], [-1, 0, 0]])
    turned = network(landmarks_m @ quarter_turn, angles_rad + 0.5).embedding
    torch.testing.assert_close(turned, network(landmarks_m, angles_rad).embedding, atol=1e-5, rtol=0)


@pytest.mark.parametrize("head", ["ray", "screen"])
def test_the_query_loss_reaches_the_encoder_and_the_pose_residual(head):
    network, found = losses(f"coarse.head={head}")
    found["query"].backward()
    encoder = network.graph.encoder
    assert all(gradient_size(part) > 0 for part in (encoder.layers, encoder.moves, network.residual))


@pytest.mark.parametrize("name", ["consistency", "continuity", "direction"])
def test_a_weight_of_zero_switches_a_loss_off(name):
    on, off = (small.config("emc", f"loss.{name}={weight}") for weight in (2, 0))
    episodes = small.sampler(on).draw(2)
    total, parts = small.learner(on)(episodes)
    assert parts[f"coarse/{name}"] > 0
    torch.testing.assert_close(small.learner(off)(episodes)[0], total - 2 * parts[f"coarse/{name}"])


def test_a_knee_makes_the_query_loss_quadratic_below_it():
    episodes = small.sampler(small.config()).draw(2)
    plain, rounded = (small.learner(small.config("emc", f"loss.knee_rad={knee}")).eval() for knee in (0, 1))
    branch = plain.branches["coarse"]
    sizes_rad = branch.errors(branch.read(branch.inputs(episodes)[0]), episodes)[1][..., 1]
    sizes_rad = sizes_rad[counted_queries(episodes, episodes.columns["visible"])[..., 1]].detach()
    assert plain(episodes)[1]["coarse/query"] == pytest.approx(sizes_rad.mean(), rel=1e-4)
    assert rounded(episodes)[1]["coarse/query"] == pytest.approx(11 * sizes_rad.square().mean() / 2, rel=0.1)


def test_continuity_counts_pursuit_frames_only():
    config = small.config()
    episodes = small.sampler(config).draw(2)
    no_pursuit = replace(episodes, in_run=torch.zeros_like(episodes.in_run))
    assert small.learner(config)(no_pursuit)[1]["coarse/continuity"] == 0


def test_chunks_give_the_same_loss_and_gradients():
    episodes, results = small.sampler(small.config()).draw(2), []
    for chunk in (0, 7):
        learner = small.learner(small.config("emc", f"episodes.chunk={chunk}", "coarse.dropout=0")).train()
        total, _ = learner(episodes)
        total.backward()
        results.append([total, *(parameter.grad for parameter in learner.parameters() if parameter.grad is not None)])
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-3)


@pytest.mark.parametrize("temperature", [1, 4])
def test_the_bin_loss_is_the_divergence_between_two_normal_distributions(temperature):
    angles_rad, spread_rad, gap_rad = np.array([[0.2, -0.1]]), 0.05, 0.06
    labels = normal_labels(angles_rad, np.array([[spread_rad]]))
    student = BranchOutput(torch.tensor(angles_rad + gap_rad), None, None, torch.full((1, 2), spread_rad), None)
    found = Distillation(temperature)(
        student, {"teacher_rad": torch.tensor(labels.angles_rad), "teacher_logits": torch.tensor(labels.logits)}
    )
    assert found["teacher_bins"].item() == pytest.approx(gap_rad**2 / 2 / (spread_rad**2 + BIN_WIDTH_RAD**2), rel=1e-3)
    assert found["teacher_angle"].item() == pytest.approx(gap_rad * 2**0.5)
