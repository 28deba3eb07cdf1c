"""The study as an eye-tracking data set in BIDS 1.11."""

import csv
import gzip
import io
import json
import re
import shutil
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from emc_gaze.analysis.study.result import Participant
from emc_gaze.analysis.study.store import Store
from emc_gaze.errors import StorageError
from emc_gaze.storage.table import cell

_TASK = "gaze"
_MISSING = "n/a"
_PEOPLE_COLUMNS = {
    "source_name": {"Description": "The name of the participant's recording."},
    "verdict": {"Description": "How far the gaze can be trusted: good, fair, poor or uncalibrated."},
    "accuracy": {"Description": "The mean error.", "Units": "deg"},
    "loss": {"Description": "The share of frames without a valid gaze."},
}
_README = """\
Gaze on a screen, estimated from ordinary video by emc_gaze.

Each recording is one cyclopean eye, in pixels from the screen's top left, smoothed. Samples are at the video's mean
frame rate, each from the nearest frame, and n/a where that frame has no valid gaze. Times count from the video's first
frame. participants.tsv says how far each recording can be trusted.
"""


def write_bids(store: Store, results: Sequence[Participant], name: str) -> None:
    """Replaces what it wrote before. The description and the README are for the user to complete, and stay."""
    root, labels = store.folder / "bids", _labels([result for result in results if result.has_tables])
    try:
        for old in root.glob(f"sub-*/beh/sub-*_task-{_TASK}_*"):
            old.unlink()
        for folder in (*root.glob("sub-*/beh"), *root.glob("sub-*")):
            if not any(folder.iterdir()):
                shutil.rmtree(folder)
        root.mkdir(mode=0o700, exist_ok=True)
        if not (root / "dataset_description.json").exists():
            description = {"Name": name, "BIDSVersion": "1.11.0", "DatasetType": "raw"}
            _json(root / "dataset_description.json", description | {"GeneratedBy": [{"Name": "emc_gaze"}]})
            (root / "README").write_text(_README)
        people = [
            (label, each.participant, each.verdict, each.accuracy_deg, each.loss) for label, each in labels.items()
        ]
        _tsv(root / "participants.tsv", [("participant_id", *_PEOPLE_COLUMNS), *people])
        _json(root / "participants.json", _PEOPLE_COLUMNS)
        for label, result in labels.items():
            (root / label / "beh").mkdir(parents=True, exist_ok=True)
            _write_subject(store, result, f"{root / label / 'beh' / label}_task-{_TASK}")
    except OSError as error:
        raise StorageError(f"Cannot write {root}: {error.strerror}.") from error


def _labels(results: Sequence[Participant]) -> dict[str, Participant]:
    """A label has only ASCII letters and digits."""
    labels: dict[str, Participant] = {}
    for result in results:
        plain = re.sub(r"^sub-|[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", result.participant))
        label, number = f"sub-{plain}", 0
        while label == "sub-" or label.lower() in map(str.lower, labels):
            number += 1
            label = f"sub-{plain}x{number}"
        labels[label] = result
    return labels


def _write_subject(store: Store, result: Participant, stem: str) -> None:
    rate_hz = round(result.frames / result.duration_s, 3) if result.duration_s else 1.0
    trials = [(each.start_s, each.end_s - each.start_s, each.name or each.kind) for each in result.periods]
    rows = sorted(trials) or [(0.0, result.duration_s, "recording")]
    _tsv(Path(f"{stem}_events.tsv"), [("onset", "duration", "trial_type"), *rows])
    screen = {
        "ScreenDistance": round(result.distance_m or 0.0, 3),
        "ScreenOrigin": ["top", "left"],
        "ScreenResolution": list(result.screen_px),
        "ScreenSize": [round(side_m, 4) for side_m in result.screen_m],
    }
    _json(Path(f"{stem}_events.json"), {"TaskName": _TASK, "StimulusPresentation": screen})
    stem += "_recording-eye1"
    _tsv(Path(f"{stem}_physio.tsv.gz"), _samples(store, result, rate_hz))
    physio = {
        "TaskName": _TASK,
        "PhysioType": "eyetrack",
        "SamplingFrequency": rate_hz,
        "StartTime": 0,
        "Columns": ["timestamp", "x_coordinate", "y_coordinate"],
        "RecordedEye": "cyclopean",
        "SampleCoordinateSystem": "gaze-on-screen",
        "EyeTrackingMethod": "appearance-based, from ordinary video",
        "timestamp": {"Description": "From the video's first frame.", "Units": "s"},
        "x_coordinate": {"Description": "From the screen's left edge.", "Units": "pixel"},
        "y_coordinate": {"Description": "From the screen's top edge.", "Units": "pixel"},
    }
    accuracy = {} if result.accuracy_deg is None else {"AverageCalibrationError": round(result.accuracy_deg, 2)}
    _json(Path(f"{stem}_physio.json"), physio | accuracy)
    events = [
        (float(row["stamp_s"]), float(row["duration_s"]), kind)
        for kind in ("fixation", "saccade", "blink")
        for row in store.rows(result, f"{kind}s")
    ]
    if events:
        _tsv(Path(f"{stem}_physioevents.tsv.gz"), sorted(events))
        about = {"Description": "Fixations, saccades and blinks.", "OnsetSource": "timestamp", "TaskName": _TASK}
        _json(Path(f"{stem}_physioevents.json"), about | {"Columns": ["onset", "duration", "trial_type"]})


def _samples(store: Store, result: Participant, rate_hz: float) -> Iterator[tuple[object, ...]]:
    """BIDS wants one rate, and a video's may vary."""
    rows = store.rows(result, "gaze")
    row, following = next(rows), next(rows, None)
    for number in range(result.frames):
        time_s = number / rate_hz
        while following and float(following["stamp_s"]) - time_s <= time_s - float(row["stamp_s"]):
            row, following = following, next(rows, None)
        is_known = row["valid"] == "True" and row["point_x_px"] and abs(float(row["stamp_s"]) - time_s) * rate_hz < 1
        yield (time_s, *(float(row[name]) if is_known else None for name in ("point_x_px", "point_y_px")))


def _tsv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with ExitStack() as stack:
        file: Any = stack.enter_context(path.open("wb"))
        if path.suffix == ".gz":  # The validator wants no name and no time in the header.
            file = gzip.GzipFile("", "wb", fileobj=file, mtime=0)
        text = stack.enter_context(io.TextIOWrapper(file, encoding="utf-8", newline=""))
        writer = csv.writer(text, delimiter="\t", lineterminator="\n")
        writer.writerows([_MISSING if value is None else cell(value) for value in row] for row in rows)


def _json(path: Path, values: dict[str, Any]) -> None:
    path.write_text(json.dumps(values, indent=2) + "\n")
