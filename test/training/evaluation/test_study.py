from dataclasses import replace

import pytest

from emc_gaze.errors import SettingsError
from emc_gaze_training.data.split import Split
from emc_gaze_training.evaluation import variants
from emc_gaze_training.evaluation.experiment import Budget
from emc_gaze_training.evaluation.paper_tables import ablations_table, splits_table
from emc_gaze_training.evaluation.report import write_report
from emc_gaze_training.evaluation.study import StudyData, run_study
from emc_gaze_training.evaluation.summary import spread

EPISODE = ["episodes.samples_per_target=2", "episodes.queries=6"]
BUDGET = Budget(steps=2, episodes=1, overrides=EPISODE, device="cpu", jobs=2)
ONLY = ["screen-head", "split-1"]


@pytest.fixture(scope="module")
def data(tmp_path_factory, saved):
    folder = tmp_path_factory.mktemp("people")
    for subject in "aabc":
        saved(folder / "train", subject)
    return StudyData(train=[folder / "train"], test=[saved(folder / "test", "z")], held_out=1)


@pytest.fixture(scope="module")
def finished(tmp_path_factory, data):
    out = tmp_path_factory.mktemp("study")
    return out, run_study(data, out, BUDGET, only=ONLY)


def test_a_study_trains_scores_and_reports(finished):
    out, results = finished
    assert results["problems"] == {}
    assert results["trainings"]["screen-head"]["frames"] == 2 * (9 * 2 + 6)
    write_report(results, out)
    text = (out / "tables.md").read_text()
    assert all(f"### Table {number}:" in text for number in (1, 2, 4, 6))
    own = results["sections"]["protocol"]["methods"]["EMC-Gaze, paper's head"]["rmse_deg"]["still"]["mean"]
    assert f"| EMC-Gaze, paper's head | {own:.2f} |" in text


def test_a_split_is_scored_on_people_whom_its_models_never_saw(finished):
    out, results = finished
    manifest, scores = Split.load(out / "splits/split-1.json"), results["sections"]["split-1"]
    assert scores["people"]["subjects"] == manifest.validation
    assert list(scores["methods"]) == ["EMC-Gaze", "Meta GNN", "Ridge", "Elastic Net", "Screen centre"]
    assert sorted(manifest.train + manifest.validation) == ["a", "b", "c"]
    assert Split.load(out / "runs/split-1-emc/split.json") == Split(manifest.train, [])


def test_a_second_run_does_only_what_is_missing(finished, data):
    out, results = finished
    (out / "scores/protocol/screen-head.json").unlink()
    lines = []
    again = run_study(data, out, BUDGET, only=ONLY, tell=lines.append)
    assert [line.split()[2] for line in lines] == ["score-protocol-screen-head:", "time-models:"]
    assert again["sections"] == results["sections"]


def test_a_folder_with_other_settings_is_refused(finished, data):
    with pytest.raises(SettingsError, match="other settings"):
        run_study(data, finished[0], replace(BUDGET, steps=3))


def test_test_people_may_not_be_trained_on(data, tmp_path):
    with pytest.raises(SettingsError, match="'z' is both scored and used"):
        run_study(replace(data, more=data.test), tmp_path, BUDGET)


def test_every_variant_is_a_config_of_its_own():
    assert len({BUDGET.config_with(variant.overrides) for variant in variants.VARIANTS}) == len(variants.VARIANTS)


def scores_with(errors_deg):
    methods = {
        name: {"rmse_deg": dict.fromkeys(("still", "moved", "overall"), spread(each))}
        for name, each in errors_deg.items()
    }
    return {"people": {"subjects": ["a", "b"], "kind": "rendered"}, "methods": methods}


def test_an_ablation_is_compared_with_the_full_model_person_by_person():
    table = ablations_table(scores_with({"EMC-Gaze": [2, 8]}), scores_with({"No pose residual": [3, 11]}))
    assert table.rows[1][:3] == ["No pose residual", "+2.00 ± 1.00", "7.00 ± 5.66"]


def test_splits_are_averaged_only_when_all_have_finished():
    splits = {"split-1": scores_with({"Ridge": [1, 3], "Meta GNN": [9]}), "split-2": scores_with({"Ridge": [4]})}
    rows = [row[:4] for row in splits_table(splits).rows]
    assert rows == [["Ridge", "2.00", "4.00", "3.00 ± 1.41"], ["Meta GNN", "9.00", "n/a", "n/a"]]
