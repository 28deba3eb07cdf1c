"""Who is in a study's folder."""

import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from emc_gaze.camera.sources import VIDEO_SUFFIXES
from emc_gaze.errors import StorageError
from emc_gaze.paths import DEMO_CLIP
from emc_gaze.storage.listing import entries_of
from emc_gaze.text import is_one_line

EXAMPLE_STUDY = DEMO_CLIP.with_name("example")
LOG_SUFFIX = ".events.csv"
_BAG_SUFFIXES = (".mcap", ".db3")
_SHEET_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods")


@dataclass(frozen=True, kw_only=True)
class Files:
    """One participant's."""

    name: str
    recording: Path
    log: Path | None = None
    problem: str = ""  # why they cannot be analysed
    hint: str = ""  # about a file that may be meant as the log

    @property
    def is_bag(self) -> bool:
        return self.recording.suffix.lower() in _BAG_SUFFIXES or self.recording.is_dir()

    @property
    def parts(self) -> list[Path]:
        """The files that are there."""
        recorded = sorted(self.recording.glob("*")) if self.recording.is_dir() else [self.recording]
        return [path for path in (*recorded, self.log) if path and path.exists()]

    @property
    def size_bytes(self) -> int:
        return sum(path.stat().st_size for path in self.parts)


def participants_in(folder: Path) -> list[Files]:
    """A log goes with the recording of its name, in any letter case."""
    entries = entries_of(folder)
    names: dict[str, str] = {}
    recordings, logs = defaultdict(list), defaultdict(list)
    for path in entries:
        if path.name.lower().endswith(LOG_SUFFIX):
            name = path.name[: -len(LOG_SUFFIX)]
            logs[_key(name)].append(path)
            names.setdefault(_key(name), name)
        elif _is_recording(path):
            name = path.name if path.is_dir() else path.stem
            recordings[_key(name)].append(path)
            names[_key(name)] = name
    if not recordings:
        raise StorageError(f"{folder} holds no video and no bag. A participant is NAME.mp4, with NAME{LOG_SUFFIX}.")
    return [_files(name, recordings[key], logs[key], entries) for key, name in names.items()]


def _files(name: str, recordings: list[Path], logs: list[Path], entries: list[Path]) -> Files:
    shown = "".join(char if is_one_line(char) else f"%{ord(char):02X}" for char in name)
    if not recordings:
        return Files(name=shown, recording=logs[0], problem=f"{logs[0].name} has no video or bag of its name.")
    if twins := next((paths for paths in (recordings, logs) if len(paths) > 1), None):
        problem = f"{twins[0].name} and {twins[1].name} are both of this name. Keep one in the folder."
        return Files(name=shown, recording=recordings[0], problem=problem)
    sheets = [path.name for path in entries if path.suffix.lower() in _SHEET_SUFFIXES and not logs]
    like = [sheet for sheet in sheets if _key(sheet).startswith(_key(name)) and not sheet[len(name) :][:1].isalnum()]
    hint = f"If {like[0]} is the log, save it as {shown}{LOG_SUFFIX}." if like else ""
    return Files(name=shown, recording=recordings[0], log=logs[0] if logs else None, hint=hint)


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _is_recording(path: Path) -> bool:
    if path.is_dir():
        return any(any(path.glob(f"*{suffix}*")) for suffix in _BAG_SUFFIXES)
    return path.suffix.lower() in (*VIDEO_SUFFIXES, *_BAG_SUFFIXES)
