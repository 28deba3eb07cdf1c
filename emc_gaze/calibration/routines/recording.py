"""A session file that grows as a recording goes on."""

import secrets
import time
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from emc_gaze.calibration.fit.following import eyes_followed, not_followed_error
from emc_gaze.errors import CalibrationError, ErrorCode, StorageError
from emc_gaze.estimation.features import Features
from emc_gaze.geometry.screen import Screen
from emc_gaze.storage.samples import Sample
from emc_gaze.storage.session import Session, save_session

# One subject for all: they may be of one person, who must not be on both sides of a split.
_UNNAMED = "unnamed"


class Recording:
    """Each write replaces the file whole, so a kill or a full disk leaves the steps that were written before it.

    The grid, the other dots and the pursuit are each judged as they end. A part that the eyes did not follow ends the
    recording and is taken out of the file, since training would believe its labels.
    """

    def __init__(self, folder: str | Path, subject: str, screen: Screen, *, eye_pixels: bool) -> None:
        # The subject's name stays inside the file: it is anybody's text, and a folder's listing should not show it.
        name = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"
        self.path = Path(folder).expanduser() / f"{name}.session.npz"
        self.samples: list[Sample] = []
        self._subject, self._screen, self._eye_pixels = subject or _UNNAMED, screen, eye_pixels
        self._traits = {"source": "recorded", "consent_given": time.strftime("%Y-%m-%dT%H:%M:%S%z")}
        self._writer = ThreadPoolExecutor(1)  # compressing takes longer than a frame
        self._writes: list[Future[None]] = []
        self._part: list[tuple[Sample, Features]] = []  # the last of `samples`, not yet judged
        self._refused = False

    def add(self, frames: Sequence[tuple[Sample, Features]], *, complete: bool) -> None:
        if frames and self._part and part_of(frames[0][0]) != part_of(self._part[0][0]):
            self._end_part()
        if not self._refused:
            self._part += frames
            self.samples += [sample if self._eye_pixels else sample.without_pixels() for sample, _ in frames]
        if complete:
            self._end_part()
        traits = {**self._traits, "complete": complete and not self._refused}
        session = Session(subject=self._subject, screen=self._screen, samples=tuple(self.samples), traits=traits)
        self._writes = [write for write in self._writes if not write.cancel()]
        self._writes.append(self._writer.submit(self._write, session))

    def is_written(self) -> bool:
        """Whether all that was added is on disk. Raises `CalibrationError` once a write or a part has failed."""
        try:
            while self._writes and self._writes[0].done():
                self._writes.pop(0).result()
        except StorageError as error:
            raise CalibrationError(ErrorCode.STORAGE, str(error)) from error
        if self._refused and not self._writes:
            raise not_followed_error()
        return not self._writes

    def _end_part(self) -> None:
        if not eyes_followed(self._screen, self._part):
            del self.samples[-len(self._part) :]
            self._refused = True
        self._part = []

    def _write(self, session: Session) -> None:
        if session.samples:
            save_session(session, self.path)
        elif self._refused:
            try:
                self.path.unlink(missing_ok=True)
            except OSError as error:
                raise StorageError(f"Cannot remove {self.path}: {error.strerror}.") from error


def part_of(sample: Sample) -> str:
    """The part of a recording that a sample is judged with."""
    return sample.phase if sample.phase in ("grid", "pursuit") else "dots"
