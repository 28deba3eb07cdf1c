"""Paths as users type them."""

import os
from pathlib import Path


def user_path(path: str | Path) -> Path:
    """With `~` expanded. `Path.expanduser` raises on a name such as `~draft.csv`, which a shell leaves alone."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
