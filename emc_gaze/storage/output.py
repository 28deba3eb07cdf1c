"""An output that takes long to write, and may be ended early."""

import itertools
import os
import secrets
import shutil
from pathlib import Path


class Output:
    """Write to `draft`. What is at `path` stays whole until `publish`. A pipe or a device is written directly."""

    def __init__(self, path: Path) -> None:
        self._is_done = path.exists() and not (path.is_file() or path.is_dir())
        self.path = self.draft = path if self._is_done else path.resolve()  # a link stays a link
        if not self._is_done:
            self.draft = self.path.with_name(f".{secrets.token_hex(6)}.part")
            self.draft.touch(exist_ok=False)
            if self.path.exists():
                shutil.copymode(self.path, self.draft)

    def publish(self, *, whole: bool = True) -> Path:
        """Returns where it is. A part of the output goes beside an old one. A file that is open can be written on."""
        if not self._is_done:
            stem, numbers = self.path.stem, itertools.count(1)
            while not whole and self.path.exists():
                self.path = self.path.with_stem(f"{stem}.partial{next(numbers)}")
            with self.draft.open("rb") as file:
                os.fsync(file)
            self.draft.replace(self.path)
            self._is_done = True
        return self.path

    def close(self) -> None:
        if not self._is_done:
            self.draft.unlink(missing_ok=True)
