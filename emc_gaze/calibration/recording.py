"""A session file that grows as a recording goes on."""

import secrets
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from emc_gaze.errors import CalibrationError, ErrorCode, StorageError
from emc_gaze.estimation.features import Features
from emc_gaze.geometry.screen import Screen
from emc_gaze.storage.samples import Sample
from emc_gaze.storage.session import Session, save_session

# One subject for all: they may be of one person, who must not be on both sides of a split.
_UNNAMED = "unnamed"


class Recording:
    """Each write replaces the file whole, so a kill or a full disk leaves the steps that were written before it."""

    def __init__(self, folder: str | Path, subject: str, screen: Screen, *, eye_pixels: bool) -> None:
        # The subject's name stays inside the file: it is anybody's text, and a folder's listing should not show it.
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"
        self.path = Path(folder).expanduser() / f"{name}.session.npz"
        self.samples: list[Sample] = []
        self._subject, self._screen, self._eye_pixels = subject or _UNNAMED, screen, eye_pixels
        self._traits = {"source": "recorded", "consent_given": time.strftime("%Y-%m-%dT%H:%M:%S%z")}
        self._writer = ThreadPoolExecutor(1)  # compressing takes longer than a frame
        self._writes: list[Future[None]] = []

    def add(self, frames: Sequence[tuple[Sample, Features]], *, complete: bool) -> None:
        self.samples += [sample if self._eye_pixels else sample.without_pixels() for sample, _ in frames]
        if not self.samples:
            return
        traits = {**self._traits, "complete": complete}
        session = Session(subject=self._subject, screen=self._screen, samples=tuple(self.samples), traits=traits)
        self._writes = [write for write in self._writes if not write.cancel()]
        self._writes.append(self._writer.submit(save_session, session, self.path))

    def is_written(self) -> bool:
        """Whether all that was added is on disk. Raises `CalibrationError` once a write has failed."""
        try:
            while self._writes and self._writes[0].done():
                self._writes.pop(0).result()
        except StorageError as error:
            raise CalibrationError(ErrorCode.STORAGE, str(error)) from error
        return not self._writes
