import json

import numpy as np
import pytest
import torch
from training import small

from emc_gaze import Tracker
from emc_gaze.errors import ModelError
from emc_gaze.estimation.model import Model, network_inputs
from emc_gaze_training.export import Deployed, export_model, import_model
from emc_gaze_training.meta.checkpoint import Checkpoint

NETWORKS = [
    "multirate",
    "lipe",
    "emc",
    "paper",
    "emc coarse.encoder=none",
    "emc coarse.encoder=gnn coarse.frame=raw coarse.iris_edges=false coarse.landmarks=none",
    "emc coarse.encoder=mlp coarse.frame=canonical coarse.iris_invariants=false coarse.pose_residual=false",
]


def exported(config, folder):
    learner = small.learner(config)
    for branch in learner.branches.values():
        branch.spread_scale.copy_(torch.tensor([0.8, 1.3]))
    export_model(Checkpoint(config, 0, learner.state_dict(), {}), folder)
    return learner, Model(folder)


@pytest.fixture(scope="module", params=NETWORKS)
def pair(request, tmp_path_factory):
    return exported(small.config(*request.param.split()), tmp_path_factory.mktemp("model"))


@torch.no_grad()
def test_the_runtime_reads_a_face_as_torch_does(pair):
    learner, model = pair
    faces = [small.session().samples[row].face for row in (0, 17, 23)]
    for name, branch in learner.branches.items():
        inputs = zip(*(network_inputs(face, branch.layout).values() for face in faces), strict=True)
        expected = Deployed(branch)(*(torch.tensor(np.array(values)) for values in inputs))
        readings = [getattr(model, name).read(face) for face in faces]
        for field, values in zip(
            ("angles_rad", "embedding", "pixels", "spread_rad", "visibility"), expected, strict=True
        ):
            np.testing.assert_allclose([getattr(reading, field) for reading in readings], values, atol=1e-4, rtol=0)


@pytest.mark.parametrize("name", ["multirate", "lipe"])
def test_training_sees_the_patches_that_the_runtime_cuts(name):
    layout = small.config(name).layout
    cut = [network_inputs(sample.face, layout)["patches"] for sample in small.session().samples]
    # They are cut with a margin for training, which moves OpenCV's fixed-point rounding.
    gaps = np.abs(small.inputs(layout, slice(len(cut)))[2].numpy() - cut)
    assert gaps.mean() < 0.1


def test_an_exported_model_gives_back_every_weight(pair):
    learner, model = pair
    torch.testing.assert_close(import_model(model).weights, dict(learner.state_dict()), atol=0, rtol=0)


def test_a_model_without_its_config_cannot_be_trained_on(tmp_path):
    exported(small.config("emc", "coarse.layers=1"), tmp_path)
    manifest = json.loads((tmp_path / "model.json").read_text())
    (tmp_path / "model.json").write_text(json.dumps({key: manifest[key] for key in manifest.keys() - {"config"}}))
    with pytest.raises(ModelError, match="Export it again"):
        import_model(Model(tmp_path))


def test_weights_of_another_network_are_not_exported(tmp_path):
    weights = small.learner(small.config("emc", "coarse.layers=1")).state_dict()
    with pytest.raises(ModelError, match="do not fit"):
        export_model(Checkpoint(small.config(), 0, weights, {}), tmp_path)


def test_a_screen_head_model_gives_its_pose_residual_and_does_not_track(tmp_path):
    learner, model = exported(small.config("emc", "coarse.head=screen", "coarse.ridge_lambda=0.5"), tmp_path)
    assert (model.head, model.ridge_lambda) == ("screen", 0.5)
    offset = learner.branches["coarse"].network.residual(small.inputs(rows=[23])[1])[0].detach()
    np.testing.assert_allclose(model.coarse.read(small.session().samples[23].face).angles_rad, offset, atol=1e-6)
    with pytest.raises(ModelError, match="gives no gaze ray"):
        Tracker(model=tmp_path)
