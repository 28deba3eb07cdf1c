import numpy as np
import pytest

from emc_gaze import Screen, Target
from emc_gaze.calibration.fit.ridge import solve
from emc_gaze.calibration.fit.screen_fit import SCREEN_MODES, moved_plane, target_angles, target_modes_m


def problem(seed, count=12):
    rng = np.random.default_rng(seed)
    arrays = rng.normal(size=(count, 40)), rng.normal(size=(count, 2, 5)), rng.normal(size=(count, 2))
    return *arrays, np.diag(rng.uniform(0.1, 2, count))


@pytest.mark.parametrize("seed", range(10))
def test_the_dual_form_gives_the_primal_solution(seed):
    features, coupled, residuals, noise = problem(seed)
    design = np.hstack([np.kron(features, np.eye(2)), coupled.reshape(-1, 5)])
    weighted = design.T / np.diag(noise).repeat(2)
    primal = np.linalg.solve(weighted @ design + np.eye(design.shape[1]), weighted @ residuals.ravel())
    solution = solve(features, coupled, residuals, noise)
    assert np.append(solution.weights, solution.shared) == pytest.approx(primal, abs=1e-9)


@pytest.mark.parametrize("seed", range(10))
def test_a_held_out_residual_is_that_of_a_fit_without_those_rows(seed):
    features, coupled, residuals, noise = problem(seed)
    without = solve(features[3:], coupled[3:], residuals[3:], noise[3:, 3:])
    missed = residuals[:3] - features[:3] @ without.weights - coupled[:3] @ without.shared
    assert solve(features, coupled, residuals, noise).held_out(np.arange(3))[0] == pytest.approx(missed.mean(axis=0))


@pytest.mark.parametrize("seed", range(10))
def test_the_order_of_samples_is_nothing_and_a_repeat_halves_the_noise(seed):
    features, coupled, residuals, noise = problem(seed)
    rows = np.random.default_rng(seed).permutation(np.arange(12).repeat(2))
    repeated = solve(features[rows], coupled[rows], residuals[rows], np.diag(np.diag(noise)[rows]))
    assert repeated.weights == pytest.approx(solve(features, coupled, residuals, noise / 2).weights, abs=1e-9)


def test_the_screens_slopes_match_a_small_move_of_the_screen():
    screen, targets = Screen(), [Target(point=(0.1, 0.8)), Target(position_m=(0.3, 0.1, 0.0))]
    origin_m, frames = np.array([0.05, -0.02, 0.5]), np.array([np.eye(3)] * 2)

    def angles(amounts):
        offsets_m = np.array([target.locate_m(moved_plane(screen, amounts)) for target in targets]) - origin_m
        return target_angles(offsets_m, frames, target_modes_m(screen, targets))

    amounts = np.random.default_rng(0).normal(size=SCREEN_MODES) * 1e-4
    start_rad, slopes = angles(amounts * 0)
    assert angles(amounts)[0] - start_rad == pytest.approx(slopes @ amounts, rel=1e-3)
    assert not slopes[1].any()
