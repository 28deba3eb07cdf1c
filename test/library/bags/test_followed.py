"""Bags whose targets are one dot late, as a display that lags would record them."""

import json
from dataclasses import replace

import pytest

from emc_gaze.commands.bags import convert, evaluate
from emc_gaze.storage.session import load_session
from emc_gaze_training import bags


def late_bag(folder, monkeypatch, part):
    write_footage = bags.write_footage

    def write_late(path, script, *more, **options):
        points = getattr(script, part)
        write_footage(path, replace(script, **{part: [*points[1:], points[0]]}), *more, **options)

    monkeypatch.setattr(bags, "write_footage", write_late)
    return bags.write_demo_bag(folder / "late", every=3, content="faces")


@pytest.mark.parametrize(("late", "kept_phase"), [("calibration", "validation"), ("validation", "grid")])
def test_looks_that_were_not_followed_do_not_become_training_data(tmp_path, monkeypatch, capsys, late, kept_phase):
    convert(late_bag(tmp_path, monkeypatch, late), tmp_path / "sessions")
    (session,) = map(load_session, (tmp_path / "sessions").iterdir())
    assert {sample.phase for sample in session.samples} == {kept_phase}
    assert f"a {late}: the eyes did not follow" in capsys.readouterr().err


def test_a_recorded_calibration_that_was_not_followed_gets_no_good_score(tmp_path, monkeypatch):
    evaluate(late_bag(tmp_path, monkeypatch, "calibration"), out=tmp_path / "out")
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert report["calibrations"][0]["error_deg"] > 10
    assert report["validations"][0]["grade"] == "poor"
