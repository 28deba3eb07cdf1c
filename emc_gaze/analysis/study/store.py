"""A study's output folder. Each participant's results are kept apart in it too, so that a later run can resume."""

import csv
import hashlib
import json
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from emc_gaze.analysis import tables
from emc_gaze.analysis.study.participant import Job
from emc_gaze.analysis.study.result import COLUMNS, Participant
from emc_gaze.errors import StorageError
from emc_gaze.storage.atomic import write_atomically
from emc_gaze.storage.table import cell, text_of

PROGRESS = ".progress"
_OWN_NAMES = ("participants.csv", *(f"{name}.csv" for name in tables.NAMES), "report.html", "figures", "elan", "bids")
_RESULT = "result.json"
_PACKAGE = Path(tables.__file__).parents[1]


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder, self.progress = folder, folder / PROGRESS
        if not self.progress.is_dir() and (taken := [name for name in _OWN_NAMES if (folder / name).exists()]):
            raise StorageError(f"{folder / taken[0]} is not from a study, and would be replaced. Name another folder.")
        try:
            self.progress.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise StorageError(f"Cannot write {folder}: {error.strerror}.") from error
        code = hashlib.sha256()  # Another release may give other results.
        for path in sorted(_PACKAGE.rglob("*.py")):
            code.update(path.read_bytes())
        self._code = code.hexdigest()

    def folder_of(self, name: str) -> Path:
        return self.progress / "participants" / name

    def key(self, job: Job, model_fingerprint: str) -> str:
        """Changes with anything that the result rests on. A recording is known by its size and its time."""
        files = job.files
        stats = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files.parts]
        unplaced = replace(job, files=replace(files, recording=Path(), log=None), folder=Path())
        return hashlib.sha256(ascii((self._code, model_fingerprint, unplaced, stats)).encode()).hexdigest()

    def load(self, name: str, key: str) -> Participant | None:
        """An earlier run's result, if it still holds. Otherwise what that run left is removed."""
        folder = self.folder_of(name)
        try:
            stored = json.loads((folder / _RESULT).read_bytes())
            if stored["key"] == key and all((folder / f"{table}.csv").is_file() for table in tables.NAMES):
                return Participant.from_json(stored["result"])
        except (OSError, ValueError, KeyError, TypeError):
            pass  # It is made again.
        shutil.rmtree(folder, ignore_errors=True)
        return None

    def save(self, result: Participant, key: str) -> None:
        """A participant who failed is tried again next time."""
        folder = self.folder_of(result.participant)
        if not result.has_tables:
            shutil.rmtree(folder, ignore_errors=True)
            return
        with write_atomically(folder / _RESULT) as file:
            file.write(json.dumps({"key": key, "result": asdict(result)}).encode())

    def keep_only(self, names: Sequence[str]) -> None:
        """Someone who was taken out of the study leaves its output too."""
        for folder in self.progress.glob("participants/*"):
            if folder.name not in names:
                shutil.rmtree(folder)

    def rows(self, result: Participant, table: str) -> Iterator[dict[str, str]]:
        with (self.folder_of(result.participant) / f"{table}.csv").open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                yield row | {name: text_of(row[name]) for name in row if name.endswith(("target", "name"))}

    def write_tables(self, results: Sequence[Participant]) -> None:
        with tables.text_files(self.folder) as create:
            people = csv.writer(create("participants.csv"), lineterminator="\n")
            people.writerow(COLUMNS)
            for result in results:
                values = vars(result) | {"notes": " ".join(result.notes)}
                people.writerow(cell(values[name]) for name in COLUMNS)
            for name in tables.NAMES:
                merged = create(f"{name}.csv")
                merged.write(",".join(tables.headers(name, of_study=True)) + "\n")
                for result in filter(lambda each: each.has_tables, results):
                    with (self.folder_of(result.participant) / f"{name}.csv").open(encoding="utf-8", newline="") as own:
                        own.readline()
                        shutil.copyfileobj(own, merged)
