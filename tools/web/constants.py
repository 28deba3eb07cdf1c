"""Python's constants, tables and routines as a TypeScript module, so that the browser has no copy of a number."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict, fields
from importlib import import_module
from importlib.resources import files
from typing import Any

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.calibration.profiles.standing import Standing
from emc_gaze.calibration.routines import plans as routines
from emc_gaze.calibration.routines.report import GRADES, place_name
from emc_gaze.estimation.tuning import Tuning
from emc_gaze.faces.likeness import Projection, shipped_weights
from emc_gaze.gaze import Reason
from emc_gaze.settings import Settings

# The browser knows each by the last part of its name.
_MODULES = {
    "emc_gaze": "clock",
    "emc_gaze.calibration": "calibrator clicks conductor gaps ray runner",
    "emc_gaze.calibration.fit": "following head observations rls screen_fit touch_up",
    "emc_gaze.calibration.profiles": "cameras people profile",
    "emc_gaze.calibration.routines": "collection job report",
    "emc_gaze.estimation": "estimator folders one_eye patches validity",
    "emc_gaze.eyes": "aperture falls state timing uncertainty watch",
    "emc_gaze.faces": "continuity face follower likeness windows",
    "emc_gaze.faces.backends": "litert",
    "emc_gaze.filters": "fixation",
    "emc_gaze.geometry": "mesh screen",
    "emc_gaze.web": "live seating",
}
LIKENESS_PATH = "models/likeness.json"
_MAX_TABLE_SIZE = 200
_CALIBRATIONS = [name for name in routines.CALIBRATIONS if name != "points"]


def _constants(module: str) -> dict[str, Any]:
    """Each upper-case name that holds a word, a number or a small table, without its leading underscore."""
    found = {}
    for name, value in vars(import_module(module)).items():
        is_word = isinstance(value, str) and re.fullmatch(r"[\w.]+", value)
        is_numeric = isinstance(value, int | float | np.ndarray) or (
            isinstance(value, tuple) and all(isinstance(item, int | float) for item in value)
        )
        if name.isupper() and (is_word or (is_numeric and np.isrealobj(value) and np.size(value) <= _MAX_TABLE_SIZE)):
            found[name.lstrip("_")] = np.asarray(value).tolist()
    return found


def step_data(step: routines.Step) -> dict[str, Any]:
    name = "head motion" if step.task is routines.Task.MOVE_HEAD else place_name(step.point)
    return asdict(step) | {"task": step.task.value, "name": name}


def _steps(steps: Sequence[routines.Step]) -> list[dict[str, Any]]:
    return [step_data(step) for step in routines.paced(steps, 1.0)]


def likeness_json() -> str:
    """The weights of the same-face check, as web/src/maths/likeness.ts reads them."""

    def short(values: Array) -> Any:
        return values.astype(float).round(5).tolist()

    def projection(each: Projection) -> dict[str, Any]:
        return {"mean": short(each.mean), "rows": short(each.matrix.T)}

    weights = shipped_weights()
    grid = [
        [{"indices": np.flatnonzero(shares).tolist(), "shares": shares[shares != 0].tolist()} for shares in row]
        for row in weights.grid_from_landmarks
    ]
    parts = {"grid": grid, "texture": projection(weights.texture), "shape": projection(weights.shape)}
    return json.dumps(parts, separators=(",", ":"))


def typescript() -> str:
    plans = {name: routines.calibration(name) for name in _CALIBRATIONS}
    plans |= {
        "validate": routines.validation(routines.VALIDATION_POINTS),
        "touch_up": routines.touch_up(routines.CENTER),
    }
    exports: dict[str, Any] = {
        name: _constants(f"{package}.{name}") for package, names in _MODULES.items() for name in names.split()
    }
    exports |= {
        "SETTINGS": asdict(Settings()),
        "TUNING": asdict(Tuning()),
        "RANGES": {entry.name: entry.metadata["within"] for entry in fields(Settings)},
        "REASONS": {reason.name: reason.sentence for reason in Reason},
        "STANDINGS": {standing.value: standing.sentence for standing in Standing},
        "LIKENESS_PATH": LIKENESS_PATH,
        "GRADES": {name: most_deg for most_deg, name in GRADES},
        "HEAD_TEMPLATE_M": json.loads((files("emc_gaze.geometry") / "head_template.json").read_bytes())["rigid_m"],
        "ROUTINES": {name: _steps(steps) for name, steps in plans.items()},
        "ROUTINES_WITH_HEAD_MOTION": {
            name: _steps(routines.calibration(name, head_motion=True)) for name in _CALIBRATIONS
        },
    }
    lines = [f"export const {name} = {json.dumps(value)};\n" for name, value in exports.items()]
    return "// Written by tools/web/constants.py at each build. Do not edit.\n" + "".join(lines)
