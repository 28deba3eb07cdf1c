"""Blinks as events."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from emc_gaze.attention.timeline import Timeline
from emc_gaze.gaze import Gaze, Reason


@dataclass(frozen=True, kw_only=True)
class Blink:
    face_id: int
    ended: bool
    start_s: float
    duration_s: float


class BlinkTracker:
    """Tells of each blink twice: as the eyes close, and as they open or the face is lost. A long one is shut eyes."""

    def __init__(self) -> None:
        self._time = Timeline()
        self._blinks: dict[int, Blink] = {}

    def update(self, gazes: Sequence[Gaze], stamp_s: float) -> list[Blink]:
        """What began or ended. Call it for frames with no face too."""
        events = [] if self._time.advance(stamp_s) else self.finish()
        now_s, closed = self._time.now_s, [gaze.face_id for gaze in gazes if gaze.reason is Reason.BLINK]
        for face_id, blink in list(self._blinks.items()):
            self._blinks[face_id] = replace(blink, ended=True, duration_s=now_s - blink.start_s)
            if face_id not in closed:
                events.append(self._blinks.pop(face_id))
        for face_id in closed:
            if face_id not in self._blinks:
                events.append(Blink(face_id=face_id, ended=False, start_s=now_s, duration_s=0.0))
                self._blinks[face_id] = replace(events[-1], ended=True)
        return events

    def finish(self) -> list[Blink]:
        """Ends all that is going on, as at the end of a recording."""
        events, self._blinks = list(self._blinks.values()), {}
        return events
