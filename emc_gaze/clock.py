"""Time between frames, from their stamps."""

MAX_GAP_S = 1.5
NOMINAL_STEP_S = 1 / 30
_MAX_LATENCY_S = 5.0


def capture_time_s(stamp_s: float, now_s: float) -> float:
    """When a frame was taken, at the latest `now_s`. A stamp that is zero or on another clock says nothing."""
    return stamp_s if stamp_s and 0 <= now_s - stamp_s <= _MAX_LATENCY_S else now_s


class FrameClock:
    """Turns stamps that may stall, jump or run backward into steps that a filter can use."""

    def __init__(self) -> None:
        self._last_stamp_s: float | None = None

    def step_s(self, stamp_s: float) -> float | None:
        """Time since the last frame; None at the first frame and after a break, when history must be dropped."""
        last_stamp_s, self._last_stamp_s = self._last_stamp_s, stamp_s
        if last_stamp_s is None or not 0 <= stamp_s - last_stamp_s <= MAX_GAP_S:
            return None
        # Some drivers leave every stamp at zero.
        return stamp_s - last_stamp_s or NOMINAL_STEP_S
