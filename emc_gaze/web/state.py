"""The calibration's state as the page gets it: the tracker's own, and what only this server knows."""

import secrets
import threading
from dataclasses import asdict

from emc_gaze.calibration.conductor import State
from emc_gaze.errors import CalibrationError, ErrorCode
from emc_gaze.web.feed import Feed


class PageState:
    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._lock = threading.Lock()
        self._run_id = secrets.token_hex(4)  # By a new one, an open page knows of a restart.
        self._state: State | None = None
        # A calibration has no id, but its estimated error is as good as one.
        self._checked_deg: dict[float | None, float | None] = {}

    @property
    def session_dir(self) -> str:
        if self._state is None:
            raise CalibrationError(ErrorCode.INACTIVE, "The calibration node has not been heard from yet.")
        return self._state.session_dir

    def update(self, state: State) -> None:
        with self._lock:
            self._state = state
            self._publish(state)

    def note_check(self, accuracy_deg: float | None) -> None:
        """What a check of the calibration in use has measured; None once it has changed."""
        with self._lock:
            if self._state is not None:
                self._checked_deg = {self._state.error_deg: accuracy_deg}
                self._publish(self._state)

    def _publish(self, state: State) -> None:
        own = {"run_id": self._run_id, "checked_deg": self._checked_deg.get(state.error_deg)}
        self._feed.publish("state", asdict(state) | own, lasting=True)
