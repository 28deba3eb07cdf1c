"""What `emc-gaze track` reads and writes, checked before any work is done."""

import os
from collections.abc import Sequence
from pathlib import Path

from emc_gaze.camera.film import checked_suffix
from emc_gaze.camera.photographs import PHOTOGRAPH_SUFFIXES
from emc_gaze.camera.source_names import shown_source
from emc_gaze.camera.sources import VIDEO_SUFFIXES, VideoSource
from emc_gaze.errors import SettingsError, SourceError, StorageError
from emc_gaze.paths import DEMO_CLIP, user_path
from emc_gaze.storage.listing import entries_of

_MEDIA_SUFFIXES = VIDEO_SUFFIXES | PHOTOGRAPH_SUFFIXES
_SNIFFED_BYTES = 4096


def is_photograph(source: str) -> bool:
    return Path(source).suffix.lower() in PHOTOGRAPH_SUFFIXES and os.path.isfile(user_path(source))  # noqa: PTH113


def listed(sources: Sequence[str]) -> list[str]:
    """A folder stands for its photographs and videos."""
    names = []
    for source in sources:
        if source == "demo":
            names.append(str(DEMO_CLIP))
        elif not source.isdecimal() and os.path.isdir(user_path(source)):  # noqa: PTH112 (`Path` raises on a long name)
            files = [path for path in entries_of(user_path(source)) if path.suffix.lower() in _MEDIA_SUFFIXES]
            if not files:
                raise SourceError(f"{source} holds no photograph and no video. Folders within it are not searched.")
            names += map(str, files)
        else:
            names.append(source)
    for name in names if len(names) > 1 else ():
        if not os.path.isfile(user_path(name)):  # noqa: PTH113
            VideoSource(name).close()  # which says why, if it cannot be opened
            raise SettingsError(f"Only files can be tracked together, and {shown_source(name)} is none.")
    return names


def check_outputs(sources: Sequence[str], others: Sequence[Path | None], out: Path | None, video: Path | None) -> None:
    """Refuses outputs that would replace an input, each other, or something that was no table."""
    outputs = [path for path in (out, video) if path]
    inputs = {_identity(user_path(str(path).removeprefix("file://"))) for path in (*sources, *others) if path}
    if len({*map(_identity, outputs)} - inputs) < len(outputs):
        raise SettingsError("The inputs, --out and --video must be different files.")
    for path in outputs:
        if path.is_dir() or not path.resolve().parent.is_dir():
            raise StorageError(f"Cannot write {path}. Name a file in a folder that exists.")
        if path.exists() and not os.access(path, os.W_OK):
            raise StorageError(f"Cannot write {path}: it is write-protected.")
    if out and (out.suffix.lower() in _MEDIA_SUFFIXES or _is_binary(out)):
        raise SettingsError(f"--out is for the table, and {out} is no table. Name a .csv file; a video needs --video.")
    if video:
        checked_suffix(video)
        if len(sources) > 1 or is_photograph(sources[0]):
            raise SettingsError("--video needs one source, which is a video or a camera.")


def _identity(path: Path) -> object:
    """The same for all links to a file."""
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def _is_binary(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return b"\0" in file.read(_SNIFFED_BYTES)
