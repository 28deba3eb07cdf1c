"""Gaze as lines of text."""

import math
from collections import Counter

from std_msgs.msg import Header

from emc_gaze.gaze import Gaze, Reason
from emc_gaze.geometry.angles import angles_from_direction
from emc_gaze_ros.messages.common import stamp_s

_LINE_PERIOD_S = 0.25
_BAR_CELLS = 21


class Console:
    """Prints a few lines a second, and one whenever a gaze turns valid or invalid."""

    def __init__(self) -> None:
        self._frames = 0
        self._outcomes: Counter[Reason] = Counter()
        self._reasons: list[Reason] = []
        self._first_s = self._last_s = 0.0
        self._printed_s = -math.inf

    def show(self, gazes: list[Gaze], header: Header) -> None:
        self._last_s = stamp_s(header)
        if not self._frames:
            self._first_s = self._last_s
        self._frames += 1
        before, self._reasons = self._reasons, [gaze.reason for gaze in gazes]
        self._outcomes.update(self._reasons)
        if self._reasons != before or abs(self._last_s - self._printed_s) >= _LINE_PERIOD_S:
            self._printed_s = self._last_s
            for gaze in gazes:
                print(f"{self._last_s - self._first_s:6.2f} s  face {gaze.face_id}  {_describe(gaze)}", flush=True)

    def sum_up(self) -> None:
        if self._last_s <= self._first_s:
            return
        rate_hz = (self._frames - 1) / (self._last_s - self._first_s)
        counts = [
            f"{count} valid" if reason is Reason.OK else f"{count} invalid ({reason.name})"
            for reason, count in sorted(self._outcomes.items())
        ]
        print(f"{self._frames} frames at {rate_hz:.1f} Hz. Gaze: {', '.join(counts) or 'none, as no face was seen'}.")


def _describe(gaze: Gaze) -> str:
    if not gaze.valid:
        return f"invalid: {gaze.reason.sentence}"
    yaw_deg, pitch_deg = map(math.degrees, angles_from_direction(gaze.direction))
    ray = f"yaw {yaw_deg:+5.1f}°  pitch {pitch_deg:+5.1f}°  at {math.hypot(*gaze.origin):.2f} m"
    if gaze.point is None:
        return f"{ray}  away from the screen"
    x, y = gaze.point
    cell = round(min(max(x, 0), 1) * (_BAR_CELLS - 1))
    return f"{ray}  screen x {x:+.2f} y {y:+.2f}  |{' ' * cell + 'o':<{_BAR_CELLS}}|"
