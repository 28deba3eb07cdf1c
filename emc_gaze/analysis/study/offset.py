"""The offset between a log's clock and its video's: the shift at which the eyes follow the dots best."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from emc_gaze.analysis.study.log import Dot
from emc_gaze.arrays import Array
from emc_gaze.geometry.angles import angles_from_direction
from emc_gaze.geometry.screen import Screen

MAX_OFFSET_S = 0.5
ALLOWED_S = MAX_OFFSET_S + 0.1  # A person's own reaction time is part of what is measured.
SEARCHED_S = 2.5  # A log that is further off must be recognised, or its trials would be wrong unnoticed.
_STEP_S = 0.01
_LINGER_S = 1.0  # after a dot has gone, for which the eyes may stay at its place
_LINGER_WEIGHT = 0.5
_MISS_SHARE = 0.5  # of the gaze's variance: a frame that misses by more scores nothing
_MIN_FRAMES = 10
_MIN_PLACES = 3
_MIN_EXPLAINED = 0.3
_CLEARLY_BETTER = 1.05
_PLATEAU = 0.999
_NEARLY = 0.98
_MAX_DOUBT_S = 0.5  # A dot that moves slowly fits a wide range of shifts nearly as well.


@dataclass(frozen=True)
class Alignment:
    offset_s: float | None  # the log's time less the video's; None where the eyes do not tell
    score: float = 0.0  # about the number of frames in which the eyes were on the dots


def align(dots: Sequence[Dot], screen: Screen, times_s: Array, origins_m: Array, directions: Array) -> Alignment:
    """From uncalibrated gaze, with a row for each valid frame. The offset is over `ALLOWED_S` only if clearly so."""
    if len({dot.target for dot in dots}) < _MIN_PLACES or len(times_s) < _MIN_FRAMES:
        return Alignment(None)
    seen_rad = angles_from_direction(directions)
    starts_s = np.maximum.accumulate([dot.start_s + dot.lag_s for dot in dots])
    ends_s = np.array([dot.end_s + dot.lag_s for dot in dots])
    gone_s = ends_s + [0.0 if dot.is_moving else _LINGER_S for dot in dots]
    positions_m = np.array([dot.target.locate_m(screen.plane) for dot in dots])

    def weighed(offset_s: float) -> tuple[Array, Array]:
        logged_s = times_s + offset_s
        shown = np.searchsorted(starts_s, logged_s, side="right") - 1
        weights = np.where(logged_s < ends_s[shown], 1.0, _LINGER_WEIGHT * (logged_s < gone_s[shown]))
        return shown, weights * (shown >= 0)

    def fit(offset_s: float) -> tuple[float, float]:
        """The score, and the share of the eyes' motion that the dots explain. Each angle has its own gain."""
        shown, weights = weighed(offset_s)
        if np.count_nonzero(weights) < _MIN_FRAMES:
            return 0.0, 0.0
        shown_rad = angles_from_direction(positions_m[shown] - origins_m)
        shown_rad, moved_rad = (each - weights @ each / weights.sum() for each in (shown_rad, seen_rad))
        gains = weights @ (shown_rad * moved_rad) / (weights @ shown_rad**2 + 1e-9)
        missed, moved = (
            weights @ np.minimum((each**2).sum(axis=1) / worst_miss, 1)
            for each in (moved_rad - gains * shown_rad, moved_rad)
        )
        return float(weights.sum() - missed), float(1 - missed / moved) if moved else 0.0

    near_dots = weighed(0.0)[1] > 0
    if near_dots.sum() < _MIN_FRAMES:
        return Alignment(None)
    worst_miss = _MISS_SHARE * seen_rad[near_dots].var(axis=0).sum() + 1e-9
    offsets_s = np.arange(-SEARCHED_S, SEARCHED_S + _STEP_S / 2, _STEP_S)
    scores, explained = np.array([fit(offset_s) for offset_s in offsets_s]).T
    allowed = np.abs(offsets_s) <= ALLOWED_S
    is_far_off = scores.max() >= _CLEARLY_BETTER * scores[allowed].max()
    best = (scores if is_far_off else scores * allowed).argmax()
    doubt_s = np.ptp(offsets_s[scores >= _NEARLY * scores[best]])
    is_vague = doubt_s > _MAX_DOUBT_S and 2 * sum(dot.is_moving for dot in dots) > len(dots)
    if (is_vague and not is_far_off) or explained[best] < _MIN_EXPLAINED:
        return Alignment(None, float(scores[best]))
    # All shifts within one frame's time are equally good.
    as_good = (scores >= _PLATEAU * scores[best]) & (allowed | is_far_off)
    return Alignment(round(float(np.median(offsets_s[as_good])), 2) + 0.0, float(scores[best]))
