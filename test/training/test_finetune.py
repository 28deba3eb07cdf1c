import numpy as np
import pytest
import torch
from training import small

from emc_gaze import Tracker
from emc_gaze.estimation.folders import SHIPPED_DIR
from emc_gaze.estimation.model import Model
from emc_gaze.storage.session import save_session
from emc_gaze_training.export import export_model, import_model


def finetune(folder, sessions, model):
    for number, session in enumerate(sessions):
        save_session(session, folder / f"sessions/{number}.session.npz")
    return small.command("finetune", folder / "sessions", "--model", model, "--out", folder / "run", *small.SET_SHORT)


def changed_branches(model, tuned):
    before, after = (import_model(Model(name)).weights for name in (model, tuned))
    assert before.keys() == after.keys()
    assert all((after[key] - before[key]).abs().max() < 0.01 for key in before if key.endswith("weight"))
    return {key.split(".")[0] for key in before if not torch.equal(before[key], after[key])}


@pytest.mark.parametrize("model", sorted(path.parent.name for path in SHIPPED_DIR.glob("*/model.json")))
def test_one_recorded_session_tunes_a_shipped_model_that_the_tracker_then_loads(tmp_path, model):
    assert finetune(tmp_path, [small.session()], model) == 0
    tracker = Tracker(small.looks().screen, model=tmp_path / "run/model")
    assert changed_branches(model, tmp_path / "run/model") == {"coarse", *(["fine"] if tracker.model.fine else [])}
    assert tracker.model.tuning == Model(model).tuning
    samples = small.session().samples
    profile = tracker.calibrate([(sample.face, sample.target) for sample in samples[:18]])
    assert np.allclose(tracker.estimate(samples[0].face, profile).point, samples[0].target.point, atol=0.2)


def test_sessions_without_eye_pixels_leave_the_fine_branch_as_it_was(tmp_path, capsys):
    sessions = [small.without_pixels(small.session(subject)) for subject in small.SUBJECTS]
    assert finetune(tmp_path, sessions, "multirate") == 0
    assert changed_branches("multirate", tmp_path / "run/model") == {"coarse"}
    printed = capsys.readouterr().out
    assert "only the coarse branch" in printed
    assert "coarse/calibrated_deg on the held-out people" in printed


def test_bfloat16_is_not_taken_over_from_the_machine_that_trained_the_model(tmp_path):
    config = small.config("multirate", "run.cpu_bfloat16=true")
    export_model(small.trainer(config, tmp_path).checkpoint(), tmp_path / "m")
    assert finetune(tmp_path, [small.session()], tmp_path / "m") == 0
    runs = [import_model(Model(tmp_path / name)).config.run for name in ("m", "run/model")]
    assert [run.cpu_bfloat16 for run in runs] == [True, False]


def test_a_folder_without_sessions_is_named(tmp_path):
    assert "No session files" in small.command("finetune", tmp_path, "--out", tmp_path / "run")


def test_a_run_folder_is_used_again_for_the_same_sessions_but_not_for_more(tmp_path):
    model = tmp_path / "model"
    export_model(small.trainer(small.config(), tmp_path).checkpoint(), model)
    assert [finetune(tmp_path, [small.session()], model) for _ in range(2)] == [0, 0]
    assert "different data" in finetune(tmp_path, [small.session(), small.session("ben")], model)
