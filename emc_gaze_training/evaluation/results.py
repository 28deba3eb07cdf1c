"""The one JSON file that holds every number of an evaluation. Reports are made from it alone."""

import json
from pathlib import Path
from typing import Any

from emc_gaze.errors import StorageError
from emc_gaze.storage.atomic import write_atomically
from emc_gaze_training.evaluation.summary import Json

RESULTS_NAME = "results.json"
_FORMAT = "emc_gaze.results"
_VERSION = 1


def new_results(kind: str, **parts: Any) -> Json:
    return {"format": _FORMAT, "version": _VERSION, "kind": kind, **parts}


def write_json(document: Json, path: Path) -> None:
    with write_atomically(path) as file:
        file.write(json.dumps(document, allow_nan=False).encode() + b"\n")


def read_json(path: Path) -> Json:
    try:
        document = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise StorageError(f"Cannot read {path} as JSON: {error}.") from error
    if not isinstance(document, dict):
        raise StorageError(f"{path} does not hold a JSON object.")
    return document


def save_results(results: Json, folder: Path) -> None:
    write_json(results, folder / RESULTS_NAME)


def load_results(place: Path) -> Json:
    """`place` is the file or its folder."""
    path = place / RESULTS_NAME if place.is_dir() else place
    results = read_json(path)
    if results.get("format") != _FORMAT or results.get("version") not in range(1, _VERSION + 1):
        raise StorageError(f"{path} does not hold evaluation results that this release reads.")
    return results
