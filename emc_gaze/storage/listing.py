"""A folder as a file manager lists it."""

import re
from pathlib import Path

from emc_gaze.errors import StorageError


def entries_of(folder: Path) -> list[Path]:
    """With `2` before `10`, and without hidden files such as the `._` ones that a Mac leaves on a stick."""
    try:
        paths = [path for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError as error:
        raise StorageError(f"Cannot read the folder {folder}: {error.strerror}.") from error
    return sorted(paths, key=lambda path: (re.sub(r"\d+", lambda run: run[0].zfill(20), path.name.casefold()), path))
