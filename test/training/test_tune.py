import pytest
from training import small

from emc_gaze.estimation.model import Model
from emc_gaze.faces.finder import FaceFinder
from emc_gaze.storage.session import save_session
from emc_gaze_training.corpus import render_session
from emc_gaze_training.evaluation.gains import WANTED_GAIN, WideLooks
from emc_gaze_training.simulator.plans import plan_sitting


def test_wide_looks_are_read_in_full_after_tuning_and_no_weight_changes(shared, tmp_path):
    session = render_session(plan_sitting("wide", 0, head=shared / "data/head"), FaceFinder())
    save_session(session, tmp_path / "wide.npz")
    words = ("tune", tmp_path / "wide.npz", "--model", "emc", "--out", tmp_path / "model", "--set", "radius_scale=2")
    assert small.command(*words) == 0
    source, tuned = Model("emc"), Model(tmp_path / "model")
    assert (tuned.fingerprint, tuned.tuning.radius_scale) == (source.fingerprint, 2)
    gains = WideLooks(tuned, [tmp_path / "wide.npz"]).gains(tuned.tuning)
    assert gains == pytest.approx(dict.fromkeys(("yaw", "up", "down"), WANTED_GAIN), abs=0.01)

    assert small.command(*words[:5], tmp_path / "fixed", "--set", "up_stretch=0.123") == 0
    assert Model(tmp_path / "fixed").tuning.up_stretch == 0.123


@pytest.mark.parametrize(
    ("override", "message"),
    [("coarse_share=0.5", "--plan wide"), ("share=1", "Unknown key"), ("radius_scale=-1", "not negative")],
)
def test_other_sessions_and_wrong_settings_are_refused(tmp_path, override, message):
    save_session(small.session(), tmp_path / "ada.npz")
    assert message in small.command("tune", tmp_path, "--model", "emc", "--out", tmp_path / "new", "--set", override)
    assert not (tmp_path / "new").exists()
