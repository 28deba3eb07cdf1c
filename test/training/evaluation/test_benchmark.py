import json
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest

from emc_gaze import Screen, Tracker
from emc_gaze.errors import ModelError, SettingsError, StorageError
from emc_gaze_training.evaluation.benchmark import run_benchmark
from emc_gaze_training.evaluation.methods import Trained
from emc_gaze_training.evaluation.report import write_report
from emc_gaze_training.evaluation.results import load_results
from emc_gaze_training.evaluation.trial import Trial

ROOT = Path(__file__).parents[3]
ODD_NAME = "<img src=x onerror=alert(1)> $a|b$"
WITHOUT_TORCH = """
import sys
from emc_gaze_training.cli import main
try:
    main()
finally:
    assert not {"torch", "mediapipe"} & set(sys.modules)
"""


@pytest.fixture(scope="module")
def evaluated(tmp_path_factory, saved, rendered):
    """The command's output for two people and a file that has no grid, with a model under an odd name."""
    folder = tmp_path_factory.mktemp("evaluated")
    saved(folder / "test", "a"), saved(folder / "test", "b"), saved(folder / "tune", "c")
    saved(folder / "test", "d", samples=rendered.samples[12:], truth={}).rename(folder / "test" / f"{ODD_NAME}.npz")
    (folder / ODD_NAME).symlink_to(Tracker().model.folder)
    arguments = [folder / "test", "--model", folder / ODD_NAME, "--tune-on", folder / "tune", "--out", folder / "out"]
    subprocess.run([sys.executable, "-c", WITHOUT_TORCH, "evaluate", *arguments], check=True, cwd=ROOT)
    return folder / "out"


def test_the_benchmark_gives_the_points_of_the_public_tracker(rendered):
    trial, tracker = Trial(rendered), Tracker(rendered.screen)
    profile = tracker.calibrate([(rendered.samples[row].face, rendered.samples[row].target) for row in trial.grid])
    expected = [tracker.estimate(rendered.samples[row].face, profile).point for row in trial.queries]
    answers = Trained("multirate").enter(trial).predict(trial.grid, trial.queries)
    assert answers.points == pytest.approx(np.array(expected))


def test_the_model_and_both_baselines_beat_the_centre_on_a_still_head(evaluated):
    methods = load_results(evaluated)["sessions"]["methods"]
    *others, centre = (method["rmse_deg"]["still"]["mean"] for method in methods.values())
    assert list(methods)[1:] == ["Ridge", "Elastic Net", "Screen centre"]
    assert max(others) < 0.8 * centre


def test_each_variant_changes_the_result(evaluated):
    model = next(iter(load_results(evaluated)["sessions"]["methods"].values()))
    means = {name: rmse["overall"]["mean"] for name, rmse in model["variants"].items()}
    assert set(means) == {"size_unknown", "coarse", "motion_on", "motion_off"}
    assert len({*means.values(), model["rmse_deg"]["overall"]["mean"]}) == 5


def test_the_report_is_one_file_in_which_names_stay_text(evaluated):
    sources, texts, parser = [], [], HTMLParser()
    parser.handle_starttag = lambda tag, pairs: sources.extend(text for name, text in pairs if name in ("src", "href"))
    parser.handle_data = texts.append
    parser.feed((evaluated / "report.html").read_text())
    assert len(sources) == 6
    assert all(source.startswith("data:image/png;base64,") for source in sources)
    assert any(text.endswith(f"{ODD_NAME}.npz.") and text.startswith("2 rendered people") for text in texts)
    assert r"\<img src=x onerror=alert(1)\> $a\|b$ |" in (evaluated / "tables.md").read_text()


def test_the_report_can_be_made_again_from_the_json_alone(evaluated, tmp_path):
    write_report(load_results(evaluated / "results.json"), tmp_path)
    assert (tmp_path / "tables.md").read_text() == (evaluated / "tables.md").read_text()


def test_recorded_sessions_without_pixels_or_a_screen_size_are_scored_as_real(tmp_path, saved, rendered):
    samples = [replace(sample, face=replace(sample.face, eye_region=None)) for sample in rendered.samples]
    for subject in ("a", "a", "b"):
        saved(tmp_path, subject, truth={}, samples=samples, screen=Screen())
    scores = run_benchmark([tmp_path], ["multirate"], jobs=2)["sessions"]
    assert [scores["people"][name] for name in ("kind", "subjects", "sizes_guessed")] == ["real", ["a", "b"], 3]
    assert set(scores["methods"]["multirate"]["variants"]) == {"motion_on", "motion_off"}


def test_baselines_may_not_be_tuned_on_people_who_are_scored(tmp_path, saved):
    with pytest.raises(SettingsError, match="'a' is both scored and used"):
        run_benchmark([saved(tmp_path, "a")], [], tune_on=[saved(tmp_path, "a")])


def test_bad_input_is_named(tmp_path, saved, rendered):
    with pytest.raises(StorageError, match="No session files"):
        run_benchmark([tmp_path], ["multirate"])
    with pytest.raises(ModelError, match="No model 'nothing'"):
        run_benchmark([saved(tmp_path, "a")], ["nothing"])
    with pytest.raises(StorageError, match="No session has both"):
        run_benchmark([saved(tmp_path, "a", samples=[], truth={})], ["multirate"])
    (tmp_path / "results.json").write_text(json.dumps({"format": "other"}))
    with pytest.raises(StorageError, match="does not hold evaluation results"):
        load_results(tmp_path)
