"""Rate, latency and lost frames of a stream, judged from its stamps alone."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from emc_gaze.clock import MAX_GAP_S

_HISTORY_FRAMES = 300


@dataclass(frozen=True, kw_only=True)
class Flow:
    rate_hz: float
    latency_s: float  # the median, from a frame's stamp
    worst_latency_s: float
    dropped: int
    dropped_share: float


class FlowMeter:
    """Counts lost frames by the gaps in their stamps. Losing every other frame shows only as a lower rate."""

    def __init__(self) -> None:
        self._stamp_s: float | None = None
        self._usual_steps_s: deque[float] = deque(maxlen=_HISTORY_FRAMES)
        self._steps_s: list[float] = []
        self._latencies_s: list[float] = []

    def add(self, stamp_s: float, now_s: float) -> None:
        if self._stamp_s is not None and 0 < stamp_s - self._stamp_s <= MAX_GAP_S:
            self._steps_s.append(stamp_s - self._stamp_s)
        self._stamp_s = stamp_s
        self._latencies_s.append(now_s - stamp_s)

    def take(self, elapsed_s: float) -> Flow | None:
        """The figures for the frames since the last call, `elapsed_s` ago, or None if no frame came."""
        steps_s, latencies_s, self._steps_s, self._latencies_s = self._steps_s, self._latencies_s, [], []
        if not latencies_s:
            return None
        self._usual_steps_s += steps_s
        dropped = 0
        if steps_s:
            # Lost frames lengthen steps, so the camera's period is among the short ones.
            period_s = np.quantile(self._usual_steps_s, 0.25, method="lower")
            dropped = int((np.round(np.array(steps_s) / period_s) - 1).clip(0).sum())
        return Flow(
            rate_hz=len(latencies_s) / elapsed_s,
            latency_s=float(np.median(latencies_s)),
            worst_latency_s=max(latencies_s),
            dropped=dropped,
            dropped_share=dropped / (dropped + len(latencies_s)),
        )
