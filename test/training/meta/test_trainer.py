import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from training import small

from emc_gaze.errors import SettingsError
from emc_gaze.estimation.model import Model
from emc_gaze.storage.session import save_session
from emc_gaze_training.data.labelled import with_labels
from emc_gaze_training.data.split import Split
from emc_gaze_training.meta.checkpoint import CHECKPOINT_FORMAT, Checkpoint
from emc_gaze_training.meta.trainer import Trainer, Worker
from emc_gaze_training.networks.normalisation import centered
from emc_gaze_training.teachers.teacher import normal_labels

ROOT = Path(__file__).parents[3]
# The command itself, and then what each process ended with.
WITNESS = """
import sys
import numpy as np
from emc_gaze_training.meta.trainer import Trainer
from emc_gaze_training.cli import main

run = Trainer.run
def run_and_tell(trainer):
    scores = run(trainer)
    weights = np.concatenate([each.detach().numpy().ravel() for each in trainer.learner.parameters()])
    np.save(trainer.folder / f"weights-{trainer.worker.rank}.npy", weights)
    return scores
Trainer.run = run_and_tell
try:
    main()
finally:
    with open(f"{sys.argv[0]}.modules", "w") as file:
        file.write(" ".join(sys.modules))
"""


def same_weights(first, second):
    return all(torch.equal(values, second.weights[name]) for name, values in first.weights.items())


def test_training_lowers_the_error_of_a_held_out_subject(tmp_path):
    trainer = small.trainer(small.config("emc", "run.steps=40", "loss.consistency=0", "coarse.layers=1"), tmp_path)
    before, after = trainer.validate(), trainer.run()
    assert all(after[name] < 0.7 * before[name] for name in before)
    assert Split.load(tmp_path / "split.json") == Split(["ada", "ben"], ["cy"])
    assert list((tmp_path / "log").glob("events.out.tfevents.*"))


def test_the_trained_gaze_depends_on_what_the_graph_encoder_sees(tmp_path):
    trainer = small.trainer(small.config("emc", "run.steps=40"), tmp_path)
    trainer.run()
    model, inputs = trainer.learner.eval().coarse.network, small.inputs(rows=slice(None))
    whole_rad = model(*inputs).angles_rad
    model.graph.register_forward_hook(lambda _, __, added: added.mean(dim=0).expand_as(added))
    assert (model(*inputs).angles_rad - whole_rad).norm(dim=1).mean() > np.radians(0.03)


@pytest.mark.parametrize(("name", "optimiser"), [("emc", "adamw"), ("multirate", "adamw"), ("multirate", "muon")])
def test_a_resumed_run_ends_on_the_same_bits_as_an_unbroken_one(tmp_path, name, optimiser):
    config = small.config(name, "coarse.dropout=0.1", f"run.optimiser={optimiser}")
    small.trainer(config, tmp_path / "whole").run()
    small.trainer(config, tmp_path / "broken").run(until_step=2)
    paused = Checkpoint.load(tmp_path / "broken/checkpoint.npz")
    small.trainer(config, tmp_path / "broken").run()
    whole, resumed = (Checkpoint.load(tmp_path / run / "checkpoint.npz") for run in ("whole", "broken"))
    assert same_weights(whole, resumed)
    assert not same_weights(whole, paused)


def test_a_run_is_not_resumed_or_started_with_another_config(tmp_path):
    first = small.trainer(small.config(), tmp_path / "first")
    first.run(until_step=1)
    with pytest.raises(SettingsError, match="another config"):
        small.trainer(small.config("emc", "run.seed=1"), tmp_path / "first")
    with pytest.raises(SettingsError, match="another architecture"):
        small.trainer(small.config("emc", "coarse.layers=3"), tmp_path / "second", start=first.checkpoint())


def test_an_encoder_added_to_a_trained_network_changes_nothing_at_first_and_then_learns(tmp_path):
    plain = small.trainer(small.config("emc", "coarse.encoder=none"), tmp_path / "plain")
    plain.run()
    grown = small.trainer(small.config(), tmp_path / "grown", start=plain.checkpoint())
    before, after = (trainer.learner.eval().coarse.network(*small.inputs()) for trainer in (plain, grown))
    torch.testing.assert_close(after, before)
    grown.run()
    assert grown.learner.eval().coarse.network.graph(centered(small.inputs()[0])).std(dim=0).mean() > 1e-4


def test_a_run_is_not_resumed_on_other_inputs_unless_its_checkpoint_names_none(tmp_path):
    frames, path = small.frames(), tmp_path / "checkpoint.npz"
    given = {"frames": frames, "split": Split(["ada", "ben"], []), "folder": tmp_path, "worker": Worker(small.CPU)}
    Trainer(small.config(), **given).run(until_step=1)
    labels = normal_labels(np.zeros((len(frames), 2)), np.full((len(frames), 1), 0.03))
    for name, change in {
        "data": {"frames": replace(frames, columns=frames.columns | {"target_rad": -frames.columns["target_rad"]})},
        "split": {"split": Split(["ada"], [])},
        "labelled data": {"labelled": with_labels(frames, *labels)},
        "first weights": {"start": Checkpoint.load(path)},
    }.items():
        with pytest.raises(SettingsError, match=f"different {name}. Name"):
            Trainer(small.config(), **given | change)
    with CHECKPOINT_FORMAT.read(path) as (header, arrays):
        CHECKPOINT_FORMAT.write(path, {name: header[name] for name in ("config", "step")}, arrays)
    assert Trainer(small.config(), **given).step == 1


@pytest.mark.parametrize("loss", ["teacher_angle", "teacher_bins"])
def test_only_the_named_student_follows_the_teacher(tmp_path, loss):
    weights = ("loss.teacher_angle=0", "loss.teacher_bins=0", f"loss.{loss}=10")
    config = small.config("lipe", "run.steps=25", "distil.student=coarse", *weights)
    frames = small.frames(config.layout)
    taught_rad = np.full((len(frames), 2), (0.3, 0.2))
    labelled = with_labels(frames, *normal_labels(taught_rad, np.full((len(frames), 1), 0.03)))
    trainer = small.trainer(config, tmp_path, labelled=labelled)
    trainer.run()
    misses_rad = {
        name: np.abs(branch.network(*small.inputs(branch.layout)).angles_rad.detach().numpy() - taught_rad[0]).mean()
        for name, branch in trainer.learner.branches.items()
    }
    assert misses_rad["coarse"] < 0.1 < 0.2 < misses_rad["fine"]


@pytest.fixture(scope="module")
def two_processes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("torchrun")
    for subject in small.SUBJECTS:
        save_session(small.session(subject), folder / f"sessions/{subject}.npz")
    (folder / "witness.py").write_text(WITNESS)
    loopback = ["--nproc-per-node=2", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    train = ["train", folder / "sessions", "--config", "emc", "--device", "cpu", *small.SET_SHORT]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
        patch.setenv("PYTHONPATH", str(ROOT), prepend=":")
        torchrun = [sys.executable, "-m", "torch.distributed.run", *loopback]
        subprocess.run([*torchrun, folder / "witness.py", *train, "--out", folder / "two"], check=True, timeout=600)
    assert small.command(*train, "--out", folder / "one") == 0
    return folder


def test_two_processes_under_torchrun_share_their_gradients(two_processes):
    first, second = (np.load(two_processes / f"two/weights-{rank}.npy") for rank in (0, 1))
    assert np.array_equal(first, second)
    together, alone = (Checkpoint.load(two_processes / run / "checkpoint.npz") for run in ("two", "one"))
    name = "coarse.network.graph.encoder.embed"
    assert (together.weights[name] - alone.weights[name]).abs().max() > 1e-3  # each drew its own episodes
    assert Model(two_processes / "two/model").fine is None


def test_training_from_sessions_imports_neither_mediapipe_nor_opengl_nor_ros(two_processes):
    packages = {name.split(".")[0] for name in (two_processes / "witness.py.modules").read_text().split()}
    assert "torch" in packages
    assert not packages & {"mediapipe", "ai_edge_litert", "moderngl", "glcontext", "OpenGL", "rclpy", "openvino"}
