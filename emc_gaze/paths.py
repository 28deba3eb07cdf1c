"""Paths as users type them, and that of the bundled clip."""

import os
from pathlib import Path

DEMO_CLIP = Path(__file__).parent / "assets" / "demo.mp4"


def user_path(path: str | Path) -> Path:
    """With `~` expanded. `Path.expanduser` raises on a name such as `~draft.csv`, which a shell leaves alone."""
    return Path(os.path.expanduser(path))  # noqa: PTH111
