from dataclasses import replace

import numpy as np
import pytest
import torch
from training import small

from emc_gaze.calibration.fit import ridge as runtime
from emc_gaze.calibration.fit.head import HeadFit, fit_ridge_head
from emc_gaze.estimation.features import Reading
from emc_gaze_training.data.episodes import Episodes, to_device
from emc_gaze_training.meta.ridge import screen_ridge, solve

SUPPORT = 18


def problem(samples, features):
    random = torch.Generator().manual_seed(samples)
    shapes = [(samples, features), (samples, 2, 3), (samples, 2), (samples, samples)]
    *parts, root = (torch.randn(2, *shape, generator=random, dtype=torch.float64) for shape in shapes)
    return [*parts, 0.01 * (root @ root.mT + torch.eye(samples))]


def whole_session(layout, in_use):
    """The first subject's frames in their order, as one episode: the grid, then the rest."""
    count = len(small.session().samples)
    columns = {name: values[None, :count] for name, values in to_device(small.frames(layout), small.CPU).items()}
    indices = columns["target_index"][:, :SUPPORT]
    in_run = columns["is_pursuit"][:, SUPPORT:]
    return Episodes(columns, in_use[None], indices[:, :, None] == indices[:, None], torch.tensor([False]), in_run)


def test_the_gradient_through_the_solve_matches_finite_differences():
    assert torch.autograd.gradcheck(solve, [part.requires_grad_() for part in problem(4, 6)])


@pytest.mark.parametrize(("samples", "features"), [(1, 32), (9, 32), (45, 432), (45, 3)])
def test_training_and_runtime_solve_alike(samples, features):
    parts = problem(samples, features)
    weights, shared = solve(*parts)
    for episode in range(2):
        expected = runtime.solve(*(part[episode].numpy() for part in parts))
        np.testing.assert_allclose(weights[episode], expected.weights, atol=1e-6, rtol=0)
        np.testing.assert_allclose(shared[episode], expected.shared, atol=1e-6, rtol=0)


@pytest.mark.parametrize("used", [range(SUPPORT), [0, 1, 4, 12, 17]])
@pytest.mark.parametrize(("name", "branch"), [("emc", "coarse"), ("multirate", "fine")])
@torch.no_grad()
def test_training_and_runtime_heads_predict_alike_on_a_known_screen(name, branch, used):
    learner, session = small.learner(small.config(name)).branches[branch], small.session()
    episodes = whole_session(learner.layout, torch.isin(torch.arange(SUPPORT), torch.tensor(used)))
    output = learner.read(learner.inputs(episodes)[0])
    error_rad, distances = learner.ridge(output, episodes)

    readings = [
        Reading(
            head_state=sample.face.head.state,
            optical_from_view=sample.face.head.optical_from_view,
            visibility=output.visibility_logit[0, row].sigmoid().item(),
            **{field: getattr(output, field)[0, row].numpy() for field in output._fields[:-1]},
        )
        for row, sample in enumerate(session.samples)
    ]
    known = HeadFit(None, session.screen.plane, {}, frozenset())
    support = [session.samples[row] for row in used], [readings[row] for row in used]
    head = fit_ridge_head(*support, learner.ridge.priors(), session.screen, settled=known).head
    queries = readings[SUPPORT:]
    predicted_rad = error_rad[0] + episodes.columns["target_rad"][0, SUPPORT:]
    np.testing.assert_allclose(predicted_rad, [head.correct(reading) for reading in queries], atol=1e-6, rtol=0)
    np.testing.assert_allclose(distances[0], [head.distance_from_calibration(q) for q in queries], atol=1e-5)


def test_the_screen_head_is_equation_1_about_the_pose_residual():
    in_use = torch.arange(SUPPORT) % 3 > 0
    episodes = whole_session(None, in_use)
    episodes = replace(episodes, columns=episodes.columns | {"screen_size_rad": torch.ones(1, 1, 2)})
    points = episodes.columns["target_point"][0].numpy()
    torch.manual_seed(0)
    embedding, offsets = torch.randn(1, len(points), 32), 0.1 * torch.randn(1, len(points), 2)
    errors = screen_ridge(embedding, offsets, episodes, 1e-3).error_rad[0].numpy()

    rows, design = np.flatnonzero(in_use), np.column_stack([embedding[0], np.ones(len(points))])
    effective = points - offsets[0].numpy()
    weights = np.linalg.solve(design[rows].T @ design[rows] + 1e-3 * np.eye(33), design[rows].T @ effective[rows])
    np.testing.assert_allclose(errors, (design @ weights - effective)[SUPPORT:], atol=1e-6, rtol=0)
