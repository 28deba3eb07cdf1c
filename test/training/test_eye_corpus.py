from dataclasses import replace

import numpy as np
import pytest
import torch
from training import small

from emc_gaze.errors import SettingsError
from emc_gaze.estimation.model import Model
from emc_gaze.faces.finder import FaceFinder
from emc_gaze.storage.session import save_session
from emc_gaze_training.config import load_config
from emc_gaze_training.corpus import render_session
from emc_gaze_training.data.frames import session_frames
from emc_gaze_training.data.pack import load_frames, save_pack
from emc_gaze_training.export import import_model
from emc_gaze_training.eye_corpus import eye_frames
from emc_gaze_training.simulator.plans import plan_sitting

LAYOUT = load_config("multirate").layout


def test_eyes_alone_look_and_are_labelled_as_in_the_persons_whole_session(shared):
    head = shared / "data/head"
    eyes = eye_frames(4, LAYOUT, head=head)
    whole = session_frames(render_session(plan_sitting("training", 4, head=head), FaceFinder()), [LAYOUT])
    row_of = {index: row for row, index in enumerate(whole.columns["target_index"])}
    assert (len(eyes), eyes.columns["is_grid"].sum(), eyes.has_landmarks) == (24, 9, False)
    eyes = eyes.select(np.isin(eyes.columns["target_index"], list(row_of)) & eyes.columns["visible"])
    whole = whole.select(np.array([row_of[index] for index in eyes.columns["target_index"]]))

    for name, most_deg in (("gaze_rad", 0.5), ("target_rad", 1.5), ("head_angles_rad", 4)):
        assert np.degrees(np.median(np.abs(eyes.columns[name] - whole.columns[name]))) < most_deg
    first, second = (frames.patches_for(LAYOUT).reshape(len(eyes), -1).astype(float) for frames in (eyes, whole))
    # Each is misplaced by its own mesh's errors, so the same frames are alike, not equal.
    likeness = np.corrcoef(first, second)[: len(eyes), len(eyes) :]
    assert np.median(likeness.diagonal()) > np.median(likeness) + 0.1
    assert first.mean() == pytest.approx(second.mean(), rel=0.05)


def test_the_command_writes_a_folder_of_packs_and_resumes(shared, tmp_path):
    words = ("render-eyes", tmp_path, "--first", 7, "--people", 2, "--head", shared / "data/head")
    assert small.command(*words) == 0
    (pack,) = tmp_path.iterdir()
    written_ns = pack.stat().st_mtime_ns
    assert small.command(*words) == 0
    assert pack.stat().st_mtime_ns == written_ns
    assert load_frames([tmp_path], LAYOUT).subjects == ["training-00007", "training-00008"]


def test_patches_that_eyes_alone_cannot_give_are_refused(tmp_path):
    assert "no fine branch" in small.command("render-eyes", tmp_path, "--config", "emc")
    assert "Render whole sessions" in small.command("render-eyes", tmp_path, "--config", "lipe")
    with pytest.raises(SettingsError, match="small patches"):
        eye_frames(0, replace(LAYOUT, height_px=42))


@pytest.fixture
def data(tmp_path):
    save_pack(small.frames(LAYOUT).without_landmarks(), tmp_path / "eyes/some.pack", small=False)
    save_session(small.session("dan"), tmp_path / "sessions/dan.npz")
    return tmp_path / "eyes", tmp_path / "sessions", "--out", tmp_path / "run", *small.SET_SHORT


@pytest.mark.parametrize("frozen_norms", [True, False])
def test_data_without_landmarks_trains_the_fine_branch_alone(data, tmp_path, frozen_norms):
    assert small.command("finetune", *data, "--set", f"run.frozen_norms={frozen_norms}") == 0
    before, after = (import_model(Model(name)).weights for name in ("multirate", tmp_path / "run/model"))
    changed = [key for key in before if not torch.equal(before[key], after[key])]
    assert {key.split(".")[0] for key in changed} == {"fine"}
    assert any(key.endswith("running_mean") for key in changed) != frozen_norms


@pytest.mark.parametrize("words", [("train",), ("finetune", "--model", "emc")])
def test_a_run_that_needs_landmarks_says_so(data, words):
    assert "have no landmarks" in small.command(*words, *data)
