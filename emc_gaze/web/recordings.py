"""The recordings in the session folder, so that a participant can withdraw theirs."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from emc_gaze.errors import StorageError
from emc_gaze.paths import user_path
from emc_gaze.storage.listing import entries_of
from emc_gaze.storage.session import SESSION_FORMAT


@dataclass(frozen=True, kw_only=True)
class Recorded:
    file: str  # its name in the folder
    subject: str
    consent_given: str  # ISO 8601
    complete: bool
    eye_pixels: bool


def list_recordings(folder: str) -> list[Recorded]:
    """Newest first. Rendered sessions and unreadable files are left out, so the page cannot delete them."""
    if not user_path(folder).is_dir():
        return []
    paths = [path for path in entries_of(user_path(folder)) if path.name.endswith(".session.npz")]
    return [recorded for path in reversed(paths) if (recorded := _described(path))]


def delete_recording(folder: str, file: str) -> None:
    """`file` is looked up in the list, and so never acts as a path."""
    if file not in {recorded.file for recorded in list_recordings(folder)}:
        raise StorageError(f"There is no recording {file!r} in {folder}.")
    try:
        (user_path(folder) / file).unlink()
    except OSError as error:
        raise StorageError(f"Cannot delete the recording {file!r}: {error.strerror}.") from error


def _described(path: Path) -> Recorded | None:
    try:
        return _read(path, path.stat().st_mtime_ns)
    except (OSError, StorageError):
        return None


@lru_cache(maxsize=4096)
def _read(path: Path, _modified_ns: int) -> Recorded | None:
    with SESSION_FORMAT.read(path, header_only=True) as (header, _):
        traits = header["traits"]
        if traits.get("source") != "recorded":
            return None
        return Recorded(
            file=path.name,
            subject=header["subject"],
            consent_given=traits.get("consent_given", ""),
            complete=bool(traits.get("complete")),
            eye_pixels=any(sample["eye_box_px"] for sample in header["samples"]),
        )
