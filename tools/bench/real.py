"""Accuracy and eye contact on real people, through the scoring script that comes with their frames."""

import runpy
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from emc_gaze import Gaze, Tracker
from emc_gaze.calibration.profiles.profile import Profile
from emc_gaze.geometry.angles import angle_between_rad
from emc_gaze_training.evaluation.document import Table

_FIGURES = {
    "uncalibrated_deg": "Uncalibrated error, °",
    "pitch_bias_deg": "Its bias in pitch, ° too high",
    "pitch_gain": "Share of a change in pitch that is read",
    "lens_deg": "Error of looks into the lens, °",
    "contact_recall": "Share of those taken for eye contact",
    "false_contact": "The same, of looks 12° or more away",
    "same_run": "Calibrated, same run, %",
    "other_runs": "Calibrated, other runs, %",
    "video": "Calibrated, video, %",
}
_COVERED = {"uncalibrated": "Uncalibrated", "same_run": "Same run", "other_runs": "Other runs", "video": "Video"}


def real_tables(shared: Path, models: Sequence[str]) -> list[Table]:
    script = runpy.run_path(str(shared / "tools/score_real.py"))
    columns = [*((model, "auto") for model in models), (models[0], "litert")]
    scores = [score(script, shared / "data", model, backend) for model, backend in columns]
    names = [model if backend == "auto" else f"{model}, {backend}" for model, backend in columns]
    rows = [[label, *(f"{each[key]:.2f}" for each in scores)] for key, label in _FIGURES.items()]
    rows += [
        [f"Screen centre, {_COVERED[kind].lower()}, %", *(f"{each[f'centre_{kind}']:.1f}" for each in scores)]
        for kind in ("other_runs", "video")
    ]
    note = (
        "Means over 5 real people, and 82 portraits for eye contact. Calibrated errors are in percent of the screen's "
        "longer side. In other runs the head has moved."
    )
    coverage = [
        [name, *(f"{each[f'covered_{kind}']:.0%}" for kind in _COVERED)]
        for name, each in zip(names, scores, strict=True)
    ]
    return [
        Table("Real people", note, ["", *names], rows),
        Table(
            "Coverage of the 90% radius on real people",
            "Valid frames, as a mean over people. After a calibration, the fitted screen stands in for the true one.",
            ["Model", *_COVERED.values()],
            coverage,
        ),
    ]


def score(script: dict[str, Any], folder: Path, model: str, backend: str) -> dict[str, Any]:
    """The script's figures, and from the same frames the radius's coverage and the error of guessing the centre."""
    profiles: list[Profile] = []

    class Remembering(Tracker):
        def calibrate(self, samples: Any) -> Profile:
            profiles.append(super().calibrate(samples))
            return profiles[-1]

    class Scores(script["Scores"]):  # type: ignore[misc, valid-type]
        values: defaultdict[str, defaultdict[str, list[Any]]]

        def point(self, kind: str, person: str, gaze: Gaze | None, target: Any, size_px: Any) -> None:
            super().point(kind, person, gaze, target, size_px)
            super().point(f"centre_{kind}", person, None, target, size_px)
            if gaze is not None and gaze.calibrated:
                error_rad = angle_between_rad(gaze.direction, profiles[-1].plane.position_m(target) - gaze.origin)
                self._cover(kind, person, gaze, float(error_rad))

        def ray(self, person: str, gaze: Gaze, *place: Any) -> None:
            super().ray(person, gaze, *place)
            self._cover("uncalibrated", person, gaze, np.radians(self.values["uncalibrated_deg"][person][-1]))

        def _cover(self, kind: str, person: str, gaze: Gaze, error_rad: float) -> None:
            if gaze.valid:
                self.values[f"covered_{kind}"][person].append(error_rad <= gaze.radius_rad)

    # The script has no option for the back end.
    with patch.dict(script["score"].__globals__, Tracker=partial(Remembering, backend=backend), Scores=Scores):
        figures: dict[str, Any] = script["score"](folder, model)
    return figures
