"""The time that events are given in."""

from emc_gaze.clock import MAX_GAP_S, FrameClock


class Timeline:
    """The frames' own stamps, except that time goes on where a driver leaves them all the same."""

    def __init__(self) -> None:
        self.now_s = 0.0
        self._stamp_s = 0.0
        self._clock = FrameClock()

    def advance(self, stamp_s: float) -> bool:
        """False at the first frame and after a break, when whatever was going on has ended."""
        step_s = self._clock.step_s(stamp_s)
        if (
            stamp_s != self._stamp_s and self.now_s - stamp_s > MAX_GAP_S
        ):  # Stamps that stood still for long move again.
            step_s = None
        if step_s is None:
            self.now_s = stamp_s
        else:
            self.now_s = self.now_s + step_s if stamp_s == self._stamp_s else max(self.now_s, stamp_s)
        self._stamp_s = stamp_s
        return step_s is not None
