"""What it takes to run a model: its size, and the time of a calibrated prediction on replayed faces."""

import platform
import time
from collections.abc import Mapping
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from emc_gaze.calibration.profiles.profile import fit_as_labelled
from emc_gaze.calibration.ray import gaze_from_features
from emc_gaze.estimation.model import Model
from emc_gaze.estimation.stills import read_still
from emc_gaze.storage.session import load_session
from emc_gaze_training.evaluation.results import read_json, write_json
from emc_gaze_training.evaluation.summary import Json
from emc_gaze_training.evaluation.trial import Trial

REPLAYED_FRAMES = 120


def measure_deployment(models: Mapping[str, str], session: Path, output: Path) -> None:
    """`models` gives a name or folder for each label. One trained for the screen head cannot be deployed."""
    trial = Trial(load_session(session))
    loaded = {label: Model(name) for label, name in models.items()}
    document = {
        "processor": _processor(),
        "targets": len(np.unique(trial.looks[trial.grid])),
        "samples": len(trial.grid),
        "models": {label: _measure(model, trial) for label, model in loaded.items() if model.head == "ray"},
    }
    write_json(document, output)


def _measure(model: Model, trial: Trial) -> Json:
    screen = trial.session.screen
    start_s = time.perf_counter()
    profile = fit_as_labelled(model, screen, [trial.samples[row] for row in trial.grid])
    fit_s, times_ms = time.perf_counter() - start_s, []
    for row in islice(cycle(trial.queries), REPLAYED_FRAMES):
        face = trial.samples[row].face
        _ = face.head  # the head's pose belongs to the landmarks stage
        start_s = time.perf_counter()
        gaze_from_features(read_still(model, face), screen, profile)
        times_ms.append(1000 * (time.perf_counter() - start_s))
    branches = read_json(model.folder / "model.json")["branches"]
    return {
        "parameters": sum(branch["parameters"] for branch in branches.values()),
        "onnx_mb": sum(len(branch.content) for branch in (model.coarse, model.fine) if branch) / 1e6,
        "fit_ms": 1000 * fit_s,
        "prediction_ms": [float(np.mean(times_ms)), *np.quantile(times_ms, [0.5, 0.9]).tolist()],
    }


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.split(":", 1)[1].strip() for line in lines if line.startswith("model name")]
    return names[0] if names and names[0] != "unknown" else platform.machine()
