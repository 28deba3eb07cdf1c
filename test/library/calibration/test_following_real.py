"""Real people's calibrations pass with their own labels, and with no others."""

import csv
from collections import defaultdict
from dataclasses import replace

import cv2
import pytest

from emc_gaze import CalibrationError, Screen, Target, Tracker
from emc_gaze.calibration.profiles.profile import fit_as_labelled, fit_profile
from emc_gaze.calibration.routines.report import GRADES
from emc_gaze.camera.sources import VideoSource
from emc_gaze.estimation.model import Model
from emc_gaze.estimation.stills import read_still
from emc_gaze.storage.samples import Sample

MODELS = ["multirate", "lipe", "emc"]
FAIR_DEG = {name: most_deg for most_deg, name in GRADES}["fair"]


def read_rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def labelled(faces, points):
    indices = {}
    return [
        Sample(face=face, target=Target(point=point), target_index=indices.setdefault(point, len(indices)))
        for face, point in zip(faces, points, strict=True)
    ]


@pytest.fixture(scope="module")
def runs(shared):
    """Each run twice: with its nine calibration frames, and with all its frames."""
    tracker, found = Tracker(), defaultdict(list)
    for name in ("clickdots", "phone"):
        for row in read_rows(shared / "data" / name / "labels.csv"):
            width_px, height_px = int(row["width_px"]), int(row["height_px"])
            screen = Screen(width_px, height_px, float(row["width_m"]) if name == "phone" else None)
            rgb = cv2.cvtColor(cv2.imread(str(shared / "data" / name / row["image"])), cv2.COLOR_BGR2RGB)
            point = int(row["x_px"]) / width_px, int(row["y_px"]) / height_px
            for face in tracker.observe(rgb)[:1]:
                found[row["person"], row["run"], "all", screen].append((face, point))
                if row["calibrates"] == "1":
                    found[row["person"], row["run"], "nine", screen].append((face, point))
    assert len(found) == 2 * 27
    return found


@pytest.mark.parametrize("name", MODELS)
def test_every_real_run_calibrates_and_none_does_one_dot_late(runs, name):
    model, right_deg, late_deg = Model(name), [], []
    for (*run, screen), looks in runs.items():
        faces, points = zip(*looks, strict=True)
        features = [read_still(model, face) for face in faces]
        right_deg.append(fit_profile(model, screen, labelled(faces, points), features).error_deg)
        # Each frame gets the next dot. The last gets the first, or is dropped.
        for count in (len(faces), len(faces) - 1):
            late = labelled(faces[:count], (points[1:] + points[:1])[:count])
            with pytest.raises(CalibrationError, match="did not follow"):
                fit_profile(model, screen, late, features[:count])
            late_deg.append(fit_as_labelled(model, screen, late, features[:count]).error_deg)
            assert late_deg[-1] > FAIR_DEG, run
    for labels, errors_deg in (("right", right_deg), ("one dot late", late_deg)):
        print(f"{name}, {labels}: {len(errors_deg)} fits, {min(errors_deg):.1f}° to {max(errors_deg):.1f}°")


@pytest.mark.parametrize("video", ["v1_horizontal", "v1_vertical", "v2_horizontal", "v2_vertical"])
def test_real_pursuit_along_one_line_calibrates_but_not_the_wrong_way_round(shared, video):
    path, tracker = shared / "data/pursuit" / f"{video}.mp4", Tracker(Screen(2560, 1340, width_m=0.613))
    samples = []
    for number, (frame, row) in enumerate(zip(VideoSource(path), read_rows(path.with_suffix(".csv")), strict=False)):
        if number % 30 == 29:
            target = Target(point=(int(row["x_px"]) / 2560, int(row["y_px"]) / 1340))
            (face,) = tracker.observe(frame.rgb)
            samples.append(Sample(face=face, target=target, target_index=number, phase="pursuit"))
    opposite = [replace(sample, target=Target(point=[1 - at for at in sample.target.point])) for sample in samples]
    for model in map(Model, MODELS):
        assert fit_profile(model, tracker.screen, samples).error_deg < FAIR_DEG
        with pytest.raises(CalibrationError, match="did not follow"):
            fit_profile(model, tracker.screen, opposite)
