"""Blinks as events."""

from collections.abc import Sequence
from dataclasses import dataclass

from emc_gaze.attention.timeline import Timeline
from emc_gaze.eyes.timing import LONGEST_BLINK_S
from emc_gaze.gaze import Gaze, Reason


@dataclass(frozen=True, kw_only=True)
class Blink:
    face_id: int
    ended: bool
    start_s: float
    duration_s: float


class BlinkTracker:
    """Lids that close are a blink only if they soon open again, so its start and its end are told together, then."""

    def __init__(self) -> None:
        self._time = Timeline()
        self._closed_s: dict[int, tuple[float, float]] = {}  # by face id: the first and the last frame with lids down

    def update(self, gazes: Sequence[Gaze], stamp_s: float) -> list[Blink]:
        """The blinks that this frame ends. Call it for frames with no face too."""
        before = self._closed_s if self._time.advance(stamp_s) else {}
        now_s, events, self._closed_s = self._time.now_s, [], {}
        for gaze in gazes:
            face_id, closed_s = gaze.face_id, before.get(gaze.face_id)
            if gaze.reason is Reason.BLINK:
                self._closed_s[face_id] = (closed_s[0] if closed_s else now_s), now_s
            elif closed_s and gaze.reason is Reason.EYES_HIDDEN:
                self._closed_s[face_id] = closed_s[0], now_s
            elif closed_s and gaze.valid and closed_s[1] - closed_s[0] <= LONGEST_BLINK_S:
                start_s = closed_s[0]
                events.append(Blink(face_id=face_id, ended=False, start_s=start_s, duration_s=0.0))
                events.append(Blink(face_id=face_id, ended=True, start_s=start_s, duration_s=now_s - start_s))
        return events

    def finish(self) -> list[Blink]:
        """As at the end of a recording. Lids that are still down are not known to be a blink."""
        self._closed_s = {}
        return []
