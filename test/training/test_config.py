import pytest

from emc_gaze.errors import SettingsError
from emc_gaze_training.config import SHIPPED_DIR, Config, load_config


@pytest.mark.parametrize("name", sorted(path.stem for path in SHIPPED_DIR.glob("*.yaml")))
def test_a_shipped_config_round_trips(name):
    config = load_config(name)
    assert Config.from_dict(config.to_dict()) == config


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_from_windows_is_read_and_overrides_win(tmp_path, encoding):
    (tmp_path / "mine.yaml").write_text("run:\r\n  learning_rate: 3e-4\r\n  steps: 7\r\n", encoding)
    run = load_config(tmp_path / "mine.yaml", ["run.steps=9"]).run
    assert (run.learning_rate, run.steps) == (0.0003, 9)


def test_numbers_and_truths_are_read_as_they_were_meant(tmp_path):
    text = "run: {steps: 1e4, seed: 010, weight_decay: 1, mixed_precision: No}\n"
    (tmp_path / "mine.yaml").write_text(text + "coarse: &small {hidden: 64.0}\nfine: {<<: *small, network: cnn}")
    config = load_config(tmp_path / "mine.yaml")
    assert (config.run.steps, config.run.seed, config.run.weight_decay) == (10_000, 10, 1)
    assert (config.run.mixed_precision, config.fine.hidden) == (False, 64)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("coarse.encodr=mlp", "Did you mean 'encoder'"),
        ("los.direction=0", "Did you mean 'loss'"),
        ("coarse.frame=world", "raw, centered, canonical"),
        ("coarse.iris_edges=2", "type bool"),
        ("episodes.samples_per_target=6", "between 1 and 5"),
        ("run.learning_rate=nan", "between"),
        ("episodes.queries=2", "pursuit_run cannot exceed"),
        ("coarse.network=mlp", "node_width is a setting of the network emc"),
        ("distil.student=fine", "no fine branch"),
        ("steps=3", "section.key=value"),
    ],
)
def test_a_bad_override_is_explained(override, message):
    with pytest.raises(SettingsError, match=message):
        load_config("emc", [override])


def test_a_coarse_branch_may_not_read_pixels():
    with pytest.raises(SettingsError, match="landmarks alone"):
        load_config("multirate", ["coarse.network=cnn"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "must hold sections"),
        ("run: [", "not valid YAML"),
        ("run: {steps: 5}\nrun: {seed: 1}", "line 2 repeats 'run'"),
        ("run: {steps: 2.5}", "steps must be of type int"),
        ("run: {steps: [1, 2]}", "run.steps takes one value"),
        pytest.param("run: " + "[\n" * 2000, "not valid YAML", id="deep"),
        pytest.param("#" * 200_000, "at most 128 KB", id="large"),
        ("run: 3", "key: value"),
        ("coarse: {node_width: 128}", "a setting of the network emc"),
        ("coarse: {head: screen}\nfine: {network: cnn}", "without a fine branch"),
    ],
)
def test_a_bad_file_is_explained(tmp_path, text, message):
    (tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(SettingsError, match=message):
        load_config(tmp_path / "bad.yaml")


def test_an_unknown_name_lists_the_shipped_configs():
    with pytest.raises(SettingsError, match="Shipped configs: emc"):
        load_config("ecm")


@pytest.mark.parametrize(
    "text", ["run:\n  steps:\xa07\n", "run:\n\xa0\xa0steps: 7\n", "run:\n  seed:\xa01\n  steps: 7\n"]
)
def test_a_no_break_space_counts_as_a_space(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text)
    assert load_config(tmp_path / "mine.yaml").run.steps == 7
