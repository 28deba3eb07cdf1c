import base64
import gzip
import io
import json
import shutil
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree as ET

import numpy as np
import pytest
from clips import demo_truth
from films import write_film
from footage import table
from looks import looks, stranger, together
from PIL import Image

from emc_gaze import GazeError, Screen
from emc_gaze.analysis import run_study
from emc_gaze.analysis.study import runner, workers
from emc_gaze.analysis.study.folder import EXAMPLE_STUDY, Files, participants_in
from emc_gaze.analysis.study.participant import Job, analyse
from emc_gaze.analysis.study.result import Look, Participant, Validation
from emc_gaze.analysis.study.verdict import judged

NAME = "=p2 <b>&é"
TRIAL = '@<script>alert("1")</script>'
AREA = "-<img src=x>{0}"
DOTS = [(0.1, 0.1), (0.9, 0.5), (0.1, 0.9), (0.5, 0.1), (0.9, 0.9), (0.1, 0.5), (0.9, 0.1)]
CHECKS = [(0.3, 0.3), (0.7, 0.7), (0.7, 0.3)]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The example's p02 under hostile names, among participants who cannot be analysed. Its folder and its output."""
    folder, out = tmp_path_factory.mktemp("study"), tmp_path_factory.mktemp("out")
    shutil.copytree(EXAMPLE_STUDY / "stimuli", folder / "stimuli")
    shutil.copy(EXAMPLE_STUDY / "p02.mp4", folder / f"{NAME}.MP4")
    log = (EXAMPLE_STUDY / "p02.events.csv").read_text()
    (folder / f"{NAME}.Events.csv").write_text(
        log.replace(",handover,", f",{TRIAL},").replace("two robots", "Two Robots")
    )
    targets = (EXAMPLE_STUDY / "targets.yaml").read_text().replace("handover", f"'{TRIAL}'").replace("cup", f"'{AREA}'")
    targets += f"- {{name: saucer, screen_rect: [0.06, 0.95, 0.12, 0.97], trials: ['{TRIAL}']}}\n"
    (folder / "targets.yaml").write_text(targets)
    (folder / "cut.mp4").write_text("no video")
    (folder / "absent.events.csv").write_text(log)
    (folder / "typo.events.csv").write_text(log.replace("validation", "validaton"))
    shutil.copy(EXAMPLE_STUDY / "p01.mp4", folder / "typo.mp4")
    options = ["--out", out, "--screen-width-m", "0.34", "--elan", "--bids", "--jobs", "1"]
    subprocess.run([sys.executable, "-m", "emc_gaze", "study", folder, *options], check=True)
    return folder, out


def test_each_participant_gets_a_verdict_and_the_clocks_offset_is_reported(study):
    people = {row["participant"]: row for row in table(study[1] / "participants.csv")}
    own = people.pop(f"'{NAME}")
    assert (own["verdict"], own["accuracy_from"]) == ("good", "validation")
    assert float(own["clock_offset_s"]) == pytest.approx(0.3, abs=0.08)
    assert 0 < float(own["precision_deg"]) < float(own["accuracy_deg"]) < 2.5
    assert {row["verdict"] for row in people.values()} == {"failed"}
    assert "cut short, or not a video" in people["cut"]["reason"]
    assert "has no video" in people["absent"]["reason"]
    assert "typo.events.csv, row 11" in people["typo"]["reason"]


def test_the_tables_tell_what_the_rendered_person_did(study):
    def rows(name, trial):
        return [row for row in table(study[1] / f"{name}.csv") if row["trial"] == trial]

    dwell_s = {row["target"]: float(row["dwell_s"]) for row in rows("dwell", "1")}
    assert (dwell_s["square robot"], dwell_s["round robot"]) == pytest.approx((1.6, 2.2), abs=0.3)
    assert [(row["from_target"], row["to_target"], row["count"]) for row in rows("transitions", "2")] == [
        ("robot", "cone", "1"),
        ("cone", f"'{AREA}", "1"),
        (f"'{AREA}", "robot", "1"),
    ]
    assert [row["dwell_s"] for row in rows("dwell", "2") if row["target"] == "saucer"] == ["0.0"]
    widest = max(rows("saccades", "2"), key=lambda row: float(row["amplitude_deg"]))
    assert (float(widest["from_x"]), float(widest["to_x"])) == pytest.approx((0.82, 0.18), abs=0.1)
    assert float(widest["start_s"]) == pytest.approx(1.8, abs=0.15)
    assert all(0.1 < float(row["duration_s"]) < 0.6 for row in rows("blinks", "1"))
    assert rows("blinks", "1")
    assert {(row["participant"], row["trial_name"]) for row in rows("gaze", "2")} == {(f"'{NAME}", f"'{TRIAL}")}


def test_the_report_keeps_names_as_text_warns_of_close_areas_and_shows_only_stimuli(study):
    page = (study[1] / "report.html").read_text()
    assert not any(raw in page for raw in ("<script", "<img", "<b>&é", 'href="http'))
    assert "=p2 &lt;b&gt;&amp;é" in page
    assert page.count("are too close together") == 1
    assert "“-&lt;img src=x&gt;{0}” and “saucer” are too close" in page
    figures = [ET.parse(path) for path in sorted((study[1] / "figures").iterdir())]
    assert len(figures) == page.count("<figure>") == 4
    urls = [each.attrib["href"] for figure in figures for each in figure.iterfind(".//{*}image")]
    sizes = {Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2]))).size for url in urls}
    assert sizes == {(960, 540), (120, 120), (64, 1)}  # stimuli, heat maps and their key


def test_the_tiers_and_bids_hold_the_same_trials(study):
    root = ET.parse(study[1] / "elan" / f"{NAME}.eaf").getroot()
    times_ms = {slot.attrib["TIME_SLOT_ID"]: int(slot.attrib["TIME_VALUE"]) for slot in root.iter("TIME_SLOT")}
    tiers = {tier.attrib["TIER_ID"]: [*tier.iter("ALIGNABLE_ANNOTATION")] for tier in root.iter("TIER")}
    assert [each.findtext("ANNOTATION_VALUE") for each in tiers["trials"]] == ["Two Robots", TRIAL]
    assert AREA in [each.findtext("ANNOTATION_VALUE") for each in tiers["targets"]]
    assert times_ms[tiers["trials"][0].attrib["TIME_SLOT_REF1"]] == pytest.approx(12_700, abs=80)
    stem = study[1] / "bids/sub-p2be/beh/sub-p2be_task-gaze_recording-eye1_physio"
    samples = [
        line.split("\t") for line in gzip.decompress(stem.with_suffix(".tsv.gz").read_bytes()).decode().splitlines()
    ]
    gazes = table(study[1] / "gaze.csv")
    assert [x for _, x, _ in samples] == [row["point_x_px"] if row["valid"] == "True" else "n/a" for row in gazes]
    assert json.loads(stem.with_suffix(".json").read_text())["SamplingFrequency"] == 24


def test_a_second_run_does_only_what_has_changed_and_spares_edited_tiers(study, tmp_path, monkeypatch):
    folder, out = shutil.copytree(study[0], tmp_path / "study"), shutil.copytree(study[1], tmp_path / "out")
    analysed = []

    def run_jobs(jobs, _):
        analysed.append({job.files.name for job in jobs})
        yield from ((job, Participant(participant=job.files.name, verdict="failed", reason="")) for job in jobs)

    monkeypatch.setattr(runner, "run_jobs", run_jobs)
    (edited := out / "elan" / f"{NAME}.eaf").write_text("my own annotations")
    run_study(folder, out, screen_width_m=0.34)
    assert analysed.pop() == {"cut", "absent", "typo"}
    assert (out / "gaze.csv").read_bytes() == (study[1] / "gaze.csv").read_bytes()
    assert edited.read_text() == "my own annotations"
    with (folder / f"{NAME}.Events.csv").open("a") as log:
        log.write("\n")
    run_study(folder, out, screen_width_m=0.34)
    assert NAME in analysed.pop()
    assert not [*out.glob("bids/sub-*")]


def test_someone_elses_files_are_not_replaced(tmp_path):
    (tmp_path / "participants.csv").write_text("name,age")
    with pytest.raises(GazeError, match="is not from a study"):
        run_study("demo", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["participants.csv"]


def test_the_example_has_three_participants_with_logs():
    assert [(each.name, each.log.name) for each in participants_in(EXAMPLE_STUDY)] == [
        (name, f"{name}.events.csv") for name in ("p01", "p02", "p03")
    ]


def test_a_process_that_dies_costs_only_its_participant(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_START", "import os; os._exit(3)")
    jobs = [Job(files=Files(name=name, recording=tmp_path), folder=tmp_path) for name in "abc"]
    results = [result for _, result in workers.run_jobs(jobs, 2)]
    assert sorted(result.participant for result in results) == ["a", "b", "c"]
    assert all(result.verdict == "failed" and "status 3" in result.reason for result in results)


def analysed(tmp_path, images, rows):
    """At five frames a second."""
    video = write_film(tmp_path / "p.mp4", images, np.arange(len(images)) / 5)
    lines = ["start_s,end_s,kind,x,y", *(",".join(map(str, row)) for row in rows)]
    (tmp_path / "p.events.csv").write_text("\n".join(lines))
    files = Files(name="p", recording=video, log=tmp_path / "p.events.csv" if rows else None)
    return analyse(Job(files=files, folder=tmp_path / "out", screen=looks().screen))


def at(point, who=looks):
    return who().images[who().at(point)]


def dot_rows(points, kind, start=0):
    """Each is in four frames, and appears a reaction time before them."""
    return [(0.8 * n - 0.3, 0.8 * n + 0.5, kind, *point) for n, point in enumerate(points, start)]


def test_a_log_that_is_one_dot_late_fails(tmp_path):
    images = [at(point) for point in DOTS for _ in range(4)]
    result = analysed(tmp_path, images, dot_rows(DOTS, "calibration", 1))
    assert (result.verdict, result.accuracy_deg) == ("failed", None)
    assert "later than the eyes" in result.reason


def test_the_participant_is_who_follows_the_dots_also_after_an_absence(tmp_path):
    bystander = at((0.5, 0.5), stranger)
    images = [together(bystander, at(point)) for point in DOTS for _ in range(4)]
    images += [bystander] * 10 + [together(bystander, at((0.9, 0.5)))] * 5
    result = analysed(tmp_path, images, [*dot_rows(DOTS, "calibration"), (5.5, 9.5, "trial")])
    rows = table(tmp_path / "out/gaze.csv")
    assert len(rows) == len(images)
    assert {row["reason"] for row in rows[28:38]} == {"no_face"}
    assert (rows[-1]["face_id"], rows[-1]["calibrated"]) == ("1", "True")
    assert float(rows[-1]["point_x"]) > 0.7
    assert (result.verdict, result.accuracy_from) == ("poor", "calibration")
    assert result.loss > 0.65  # with the part of the trial that comes after the video's end
    assert "Somebody else is in view" in " ".join(result.notes)


def test_without_a_log_the_participant_is_uncalibrated_and_a_visitor_is_not_them(tmp_path):
    result = analysed(tmp_path, [at((0.5, 0.5), stranger)] * 3 + [at((0.5, 0.5))] * 13, [])
    assert (result.verdict, result.reason) == ("uncalibrated", "There is no log.")
    assert [row["reason"] for row in table(tmp_path / "out/gaze.csv")] == ["no_face"] * 3 + ["ok"] * 13


def test_a_bag_brings_its_own_calibration_validation_and_trials(faces_bag, tmp_path):
    result = analyse(Job(files=Files(name="p", recording=faces_bag), folder=tmp_path))
    assert result.verdict in ("good", "fair")
    assert (result.accuracy_from, [trial.name for trial in result.trials][:2]) == ("validation", ["dot 1", "dot 2"])
    assert table(tmp_path / "gaze.csv")[0]["stamp_s"] == "0.0"


def validation(error_deg, percent=3.0, points=CHECKS, missed=0, **more):
    seen = [Look(point=point, accuracy_deg=error_deg, accuracy_percent=percent) for point in points]
    return Validation(end_s=1.0, looks=seen + [Look(point=(0.5, 0.5))] * missed, **more)


@pytest.mark.parametrize(
    ("changes", "verdict", "reason"),
    [
        ({}, "good", "1.0° in the validation"),
        ({"validations": [validation(1.0), validation(5.0)]}, "poor", "worst of 2"),
        ({"validations": [validation(5.0, superseded=True), validation(1.0)]}, "good", "1.0°"),
        ({"validations": []}, "fair", "No validation"),
        ({"validations": [validation(1.0, missed=4)]}, "poor", "4 of 7"),
        ({"validations": [validation(1.0, points=[(0.1, 0.5), (0.5, 0.5), (0.9, 0.5)])]}, "fair", "one line"),
        ({"validations": [validation(1.0, 25.0)]}, "poor", "hardly nearer"),  # as on a screen that was fitted tiny
        ({"loss": 0.3}, "fair", "30%"),
    ],
)
def test_the_worst_check_decides(changes, verdict, reason):
    found = Participant(participant="p", verdict="good", reason="", loss=0.05, validations=[validation(1.0)])
    result = judged(replace(found, **changes), Screen(), [1.5], [])
    assert result.verdict == verdict
    assert reason in result.reason


def test_a_calibration_that_fails_midway_makes_the_trials_after_it_poor(tmp_path):
    images = [at(point) for point in [*DOTS, (0.5, 0.5), *[(0.5, 0.5)] * 6] for _ in range(4)]
    rows = [
        *dot_rows(DOTS, "calibration"),
        (5.3, 6.1, "trial"),
        *dot_rows(DOTS[:5], "calibration", 8),
        (10.2, 11, "trial"),
    ]
    result = analysed(tmp_path, images, rows)
    assert (result.verdict, result.reason[:41]) == ("poor", "The calibration in rows 10 to 14 failed. ")


def test_a_bag_is_calibrated_from_a_log_of_3d_points(faces_bag, tmp_path):
    looks_s = {}
    for frame in demo_truth():
        looks_s.setdefault((frame["phase"], *Screen().plane.position_m(frame["target"])), []).append(frame["stamp_s"])
    rows = [
        f"{times_s[0]},{times_s[-1]},{'calibration' if phase == 'grid' else 'validation'},{x},{y},{z}"
        for (phase, x, y, z), times_s in looks_s.items()
    ]
    (log := tmp_path / "p.events.csv").write_text("\n".join(["start_s,end_s,kind,x_m,y_m,z_m", *rows]))
    result = analyse(Job(files=Files(name="p", recording=faces_bag, log=log), folder=tmp_path))
    assert (result.accuracy_from, result.accuracy_percent) == ("validation", None)
    assert result.accuracy_deg < 3.5
    assert result.clock_offset_s == pytest.approx(0, abs=0.12)
    assert table(tmp_path / "gaze.csv")[0]["calibrated"] == "True"
