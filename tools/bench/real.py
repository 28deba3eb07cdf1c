"""Accuracy on real people: the click-dot frames, through the scoring script that comes with them."""

import csv
import runpy
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from emc_gaze import Screen, Tracker
from emc_gaze.geometry.angles import angle_between_rad
from emc_gaze_training.evaluation.document import Table


def real_tables(shared: Path, models: Sequence[str]) -> list[Table]:
    script, folder = runpy.run_path(str(shared / "tools/score_clickdots.py")), shared / "data/clickdots"
    with (folder / "labels.csv").open() as file:
        labels = list(csv.DictReader(file))
    rows = []
    for model, backend in [*((model, "auto") for model in models), (models[0], "litert")]:
        # The script has no option for the back end.
        with patch.dict(script["score"].__globals__, Tracker=partial(Tracker, backend=backend)):
            scores = script["score"](folder, model)
        cells = [
            f"{scores[kind]} ({' / '.join(map(str, by_person.values()))})"
            for kind, by_person in scores["people"].items()
        ]
        rows.append([model if backend == "auto" else f"{model}, back end {backend}", *cells])
    centre = _centre_errors(labels)
    rows.append(["Screen centre, all frames", centre, centre])
    note = (
        "2 real people, 23 runs, nine calibration frames. Mean error in percent of the screen's width; each person's "
        "in brackets. In other runs the head has moved."
    )
    coverage = [[f"{share:.0%}" for share in _coverage(script, folder, labels)]]
    return [
        Table("Real people", note, ["Model", "Same run", "Other runs"], rows),
        Table(
            "Coverage of the 90% radius on real people",
            "The default model's valid frames. The screen's true place is unknown, so the fitted one stands in.",
            ["Same run", "Other runs"],
            coverage,
        ),
    ]


def _centre_errors(labels: list[dict[str, str]]) -> str:
    errors: dict[str, list[float]] = {}
    for row in labels:
        x, y, width, height = (int(row[key]) for key in ("x_px", "y_px", "width_px", "height_px"))
        errors.setdefault(row["person"], []).append(100 * np.hypot(x - width / 2, y - height / 2) / width)
    return f"{np.mean([np.mean(each) for each in errors.values()]):.1f}"


def _coverage(script: dict[str, Any], folder: Path, labels: list[dict[str, str]]) -> list[float]:
    def setup(row: dict[str, str]) -> tuple[str, int, int]:
        return row["person"], int(row["width_px"]), int(row["height_px"])

    covered: list[list[bool]] = [[], []]
    for (_, *size_px), rows in groupby(sorted(labels, key=setup), setup):
        tracker = Tracker(Screen(size_px[0], size_px[1]))
        runs = [script["observe_run"](tracker, folder, list(run)) for _, run in groupby(rows, lambda row: row["run"])]
        for run in runs:
            profile = tracker.calibrate([(dot.face, dot.target) for dot in run if dot.calibrates and dot.face])
            for other in runs:
                for dot in (dot for dot in other if dot.face and not (other is run and dot.calibrates)):
                    gaze = tracker.estimate(dot.face, profile)
                    error_rad = angle_between_rad(gaze.direction, profile.plane.position_m(dot.target) - gaze.origin)
                    covered[other is not run] += [bool(error_rad <= gaze.radius_rad)] * gaze.valid
    return [float(np.mean(each)) for each in covered]
