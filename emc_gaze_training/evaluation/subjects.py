"""Who is in which file, read from the headers alone, so that training and test people can be kept apart."""

from collections.abc import Collection, Iterable
from pathlib import Path

from emc_gaze.errors import SettingsError
from emc_gaze.storage.session import SESSION_FORMAT
from emc_gaze_training.data.pack import PACK_FORMAT, PACK_SUFFIX


def subjects_in(paths: Iterable[Path]) -> list[str]:
    """The subjects of session files and packs, sorted and without repeats."""
    subjects: set[str] = set()
    for path in paths:
        is_pack = path.suffix == PACK_SUFFIX
        with (PACK_FORMAT if is_pack else SESSION_FORMAT).read(path, header_only=True) as (header, _):
            subjects.update(header["subjects"] if is_pack else [header["subject"]])
    return sorted(subjects)


def sessions_of(subjects: Collection[str], paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if subjects_in([path])[0] in subjects]


def refuse_overlap(scored: Iterable[str], seen: Iterable[str]) -> None:
    if both := set(scored) & set(seen):
        raise SettingsError(f"Subject {min(both)!r} is both scored and used for training or tuning. Keep them apart.")
