import numpy as np
import pytest
from training import small

from emc_gaze.errors import StorageError
from emc_gaze.storage.session import save_session
from emc_gaze_training.config import load_config
from emc_gaze_training.data.pack import load_frames, load_pack, save_pack

LAYOUT = load_config("multirate").layout


@pytest.mark.parametrize(("is_small", "grey_levels"), [(False, 0), (True, 3)])
def test_a_pack_round_trips(tmp_path, is_small, grey_levels):
    frames = small.frames(LAYOUT)
    save_pack(frames, tmp_path / "a.pack", small=is_small)
    loaded = load_pack(tmp_path / "a.pack")
    assert loaded.subjects == frames.subjects
    assert loaded.columns.keys() == frames.columns.keys()
    for name, values in frames.columns.items():
        np.testing.assert_allclose(loaded.columns[name], values, atol=7e-5 * (name == "landmarks_m"), rtol=0)
    assert np.abs(loaded.patches_for(LAYOUT).astype(int) - frames.patches_for(LAYOUT)).mean() <= grey_levels


@pytest.mark.parametrize("config", ["emc", "multirate", "lipe"])
def test_twenty_thousand_frames_take_under_50_mb(tmp_path, config):
    save_session(small.session(), tmp_path / "one.npz")
    assert small.command("pack", tmp_path, "--config", config, "--out", tmp_path / "one") == 0
    assert (tmp_path / "one.pack").stat().st_size / len(small.session().samples) * 20_000 < 50e6


def test_packs_and_sessions_mix(tmp_path):
    save_pack(small.frames(LAYOUT), tmp_path / "a.pack", small=False)
    save_session(small.session("dee"), tmp_path / "dee.npz")
    frames = load_frames([tmp_path / "a.pack", tmp_path], LAYOUT)
    assert frames.subjects == [*small.SUBJECTS, "dee"]
    assert np.bincount(frames.columns["session"]).tolist() == [len(small.session().samples)] * 4


def test_data_without_the_model_s_patches_is_refused(tmp_path):
    save_pack(small.frames(LAYOUT), tmp_path / "a.pack", small=True)
    with pytest.raises(StorageError, match="Pack the sessions again"):
        load_frames([tmp_path / "a.pack"], load_config("lipe").layout)
    save_session(small.without_pixels(small.session()), tmp_path / "bare.npz")
    with pytest.raises(StorageError, match="no eye pixels"):
        load_frames([tmp_path], LAYOUT)


def test_a_pack_that_is_cut_short_is_refused(tmp_path):
    save_pack(small.frames(), tmp_path / "a.pack", small=True)
    (tmp_path / "a.pack").write_bytes((tmp_path / "a.pack").read_bytes()[:-100])
    with pytest.raises(StorageError, match="cut short"):
        load_pack(tmp_path / "a.pack")
