import pytest
import torch
from training import small

from emc_gaze.errors import StorageError
from emc_gaze_training.data.split import Split

NAMES = [f"person-{number // 2}" for number in range(40)]


def test_a_split_is_subject_disjoint_and_repeatable(tmp_path):
    split = Split.draw(NAMES, 0.25, seed=1)
    assert len(split.validation) == 5
    assert sorted(split.train + split.validation) == sorted(set(NAMES))
    assert split == Split.draw(NAMES[::-1], 0.25, seed=1) != Split.draw(NAMES, 0.25, seed=2)
    split.save(tmp_path / "split.json")
    assert Split.load(tmp_path / "split.json") == split


def test_a_lone_subject_is_trained_on():
    assert Split.draw(["ada"], 0.9, seed=0) == Split(["ada"], [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": "emc_gaze.split", "version": 1, "train": ["a"], "validation": ["a"]}', "on both sides"),
        ('{"format": "emc_gaze.split", "version": 2}', "not a split manifest"),
        ("[1", "Cannot read"),
    ],
)
def test_a_bad_manifest_is_refused(tmp_path, text, message):
    (tmp_path / "split.json").write_text(text)
    with pytest.raises(StorageError, match=message):
        Split.load(tmp_path / "split.json")


def test_an_episode_is_one_session_s_still_grid_and_then_its_other_frames():
    config = small.config("emc", "episodes.samples_per_target=2", "episodes.moving_share=0")
    episodes = small.sampler(config, ["ada", "cy"]).draw(200)
    columns, support = episodes.columns, episodes.support
    assert columns["session"].unique(dim=0).tolist() == [[0] * (support + 6), [2] * (support + 6)]
    assert columns["is_grid"][:, :support][episodes.in_use].all()
    assert not columns["is_grid"][:, support:].any()
    assert {1, 9, 18} <= set(episodes.in_use.sum(dim=1).tolist())


def test_a_pursuit_run_is_consecutive_frames():
    episodes = small.sampler(small.config()).draw(20)
    run = slice(episodes.support, episodes.support + 3)
    assert torch.equal(episodes.in_run, (torch.arange(6) < 3).expand(20, 6))
    assert episodes.columns["is_pursuit"][:, run].all()
    assert (episodes.columns["target_index"][:, run].diff() == 1).all()


def test_subjects_without_sessions_are_refused():
    with pytest.raises(StorageError, match="No session"):
        small.sampler(small.config(), ["nobody"])


def test_a_moving_support_holds_none_of_its_episode_s_queries():
    episodes = small.sampler(small.config("emc", "episodes.moving_share=1", "episodes.samples_per_target=5")).draw(50)
    frames, support = episodes.columns["landmarks_m"].flatten(2), episodes.support
    assert not episodes.columns["is_grid"][:, :support].all()
    assert not (frames[:, :support, None] == frames[:, None, support:]).all(dim=-1).any()
