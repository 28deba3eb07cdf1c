from dataclasses import replace

import pytest
import torch
from training import small

from emc_gaze.estimation.model import Model
from emc_gaze_training.export import export_model, import_model


@pytest.mark.parametrize(("coarse", "fine"), [("emc", "lipe"), ("lipe", "multirate")])
def test_each_branch_reads_and_calibrates_as_in_the_model_that_it_came_from(tmp_path, coarse, fine):
    assert small.command("combine", "--coarse", coarse, "--fine", fine, "--out", tmp_path) == 0
    model, face = Model(tmp_path), small.session().samples[0].face
    for branch, source in ((model.coarse, Model(coarse).coarse), (model.fine, Model(fine).fine)):
        assert branch.read(face).embedding == pytest.approx(source.read(face).embedding, abs=1e-6)
        assert branch.read(face).spread_rad == pytest.approx(source.read(face).spread_rad)
        assert vars(branch.priors) == pytest.approx(vars(source.priors))


def test_a_model_without_a_fine_branch_cannot_give_one(tmp_path):
    assert "no fine branch" in small.command("combine", "--coarse", "lipe", "--fine", "emc", "--out", tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_several_fine_branches_are_averaged(tmp_path):
    start = import_model(Model("multirate"))
    key = "fine.network.both.outputs.linear.bias"
    export_model(replace(start, weights=start.weights | {key: start.weights[key] + 3}), tmp_path / "other")
    fines = ["--fine", "multirate", "--fine", "multirate", "--fine", tmp_path / "other"]
    assert small.command("combine", "--coarse", "multirate", *fines, "--out", tmp_path / "mean") == 0
    expected = start.weights | {key: start.weights[key] + 1}
    torch.testing.assert_close(import_model(Model(tmp_path / "mean")).weights, expected)


def test_fine_branches_of_two_architectures_are_not_averaged(tmp_path):
    fines = ["--fine", "multirate", "--fine", "lipe"]
    assert "different architectures" in small.command("combine", "--coarse", "emc", *fines, "--out", tmp_path / "new")
