"""A participant's log: the dots and the trials that were shown, and when."""

import re
import reprlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path, PureWindowsPath
from typing import TypeVar

from emc_gaze.analysis.study.sheet import Row, Sheet
from emc_gaze.calibration.runner import PURSUIT_LAG_S
from emc_gaze.errors import SettingsError
from emc_gaze.geometry.screen import Screen, Target
from emc_gaze.text import is_one_line

CALIBRATION, VALIDATION, TRIAL = KINDS = "calibration", "validation", "trial"
REACTION_S = 0.22  # from a dot's jump until the eyes are halfway there
_REQUIRED = ("start_s", "end_s", "kind")
_PLACES = (("x", "y"), ("x_px", "y_px"), ("x_m", "y_m", "z_m"))
_COLUMNS = (*_REQUIRED, "name", "stimulus", *(column for place in _PLACES for column in place))
_MOVING_S = 0.25  # No eye can jump to a dot that is shown for less, so it is a step of a moving one.
_ROUNDING_S = 0.05
_MAX_NAME = 200
_MAX_TIME_S = 1e6
_MIN_DOTS_OF_OWN = 5


@dataclass(frozen=True, kw_only=True)
class Span:
    row: int
    start_s: float
    end_s: float


@dataclass(frozen=True, kw_only=True)
class Dot(Span):
    kind: str
    target: Target

    @property
    def is_moving(self) -> bool:
        return self.end_s - self.start_s < _MOVING_S

    @property
    def lag_s(self) -> float:
        return PURSUIT_LAG_S if self.is_moving else REACTION_S

    def looked_at_s(self, settle_s: float) -> tuple[float, float]:
        """From when until when the eyes should rest on it."""
        shown_s = self.end_s - self.start_s
        if self.is_moving:
            return self.start_s + self.lag_s, self.end_s + self.lag_s
        from_s = self.start_s + max(self.lag_s, min(settle_s, self.lag_s + shown_s / 3))
        return from_s, max(self.end_s, from_s + shown_s / 2)


@dataclass(frozen=True, kw_only=True)
class Trial(Span):
    name: str
    stimulus: str = ""  # a picture's path, from the study's folder


_Span = TypeVar("_Span", bound=Span)


@dataclass(frozen=True)
class Log:
    """Each list is in the order of time."""

    dots: Sequence[Dot] = ()
    trials: Sequence[Trial] = ()

    def shifted(self, by_s: float) -> "Log":
        def shift(spans: Sequence[_Span]) -> list[_Span]:
            return [replace(span, start_s=span.start_s + by_s, end_s=span.end_s + by_s) for span in spans]

        return Log(shift(self.dots), shift(self.trials))

    def blocks(self, kind: str) -> list[list[Dot]]:
        """Each calibration, or each validation: dots with nothing else between them. A few strays join the last."""
        runs: list[list[Dot]] = [[]]
        for span in sorted([*self.dots, *self.trials], key=lambda span: span.start_s):
            if isinstance(span, Dot) and span.kind == kind:
                runs[-1].append(span)
            elif runs[-1]:
                runs.append([])
        least = _MIN_DOTS_OF_OWN if kind == CALIBRATION else 3
        blocks: list[list[Dot]] = []
        for run in filter(None, runs):
            if blocks and min(len(run), len(blocks[-1])) < least:
                blocks[-1] += run
            else:
                blocks.append(run)
        return blocks


def read_log(path: Path, screen: Screen | None) -> Log:
    """`screen` is needed for points in pixels."""
    dots: list[Dot] = []
    trials: list[Trial] = []
    for row in Sheet(path, _COLUMNS, _REQUIRED):
        kind = row.text("kind").casefold()
        if kind not in KINDS:
            raise row.error(f"kind must be calibration, validation or trial, not {reprlib.repr(row.text('kind'))}.")
        start_s, end_s = row.seconds("start_s"), row.seconds("end_s")
        if end_s <= start_s:
            raise row.error(f"end_s, {end_s:g}, must be after start_s, {start_s:g}.")
        if max(-start_s, end_s) > _MAX_TIME_S:
            raise row.error(f"times are seconds from the video's start, so {start_s:.0f} cannot be one.")
        if kind == TRIAL:
            stimulus = PureWindowsPath(_line(row, "stimulus") if _is_given(row, "stimulus") else "")  # either slash
            name, picture = _line(row, "name") or stimulus.stem or TRIAL, stimulus.as_posix() if stimulus.name else ""
            trials.append(Trial(row=row.number, start_s=start_s, end_s=end_s, name=name, stimulus=picture))
        else:
            dots.append(Dot(row=row.number, start_s=start_s, end_s=end_s, kind=kind, target=_target(row, screen)))
    if not (dots or trials):
        raise SettingsError(f"{path.name} has no row below its header.")
    return Log(_in_order(dots, path), _in_order(trials, path))


def _is_given(row: Row, column: str) -> bool:
    """R, pandas and PsychoPy each have a word for an empty cell."""
    return row.text(column).casefold() not in ("", "na", "n/a", "nan", "none")


def _line(row: Row, column: str) -> str:
    text = "".join(char if is_one_line(char) else " " for char in row.text(column).replace("\xa0", " "))
    if len(text) > _MAX_NAME:
        raise row.error(f"{column} may have at most {_MAX_NAME} characters.")
    return text.strip()


def _target(row: Row, screen: Screen | None) -> Target:
    given = [place for place in _PLACES if any(_is_given(row, column) for column in place)]
    if not given:
        raise row.error("a dot needs x and y, or x_px and y_px, or x_m, y_m and z_m.")
    x, y, *depth = map(row.value, given[0])
    if depth:
        if max(map(abs, (x, y, *depth))) > 100:
            raise row.error("x_m, y_m and z_m are metres from the camera, so none can be over 100.")
        return Target(position_m=(x, y, depth[0]))
    if given[0] == ("x", "y"):
        if not (0 <= x <= 1 and 0 <= y <= 1):
            raise row.error(f"x and y run from 0 to 1 from the top left, not ({x:g}, {y:g}). Pixels go in x_px, y_px.")
        return Target(point=(x, y))
    if screen is None:
        raise row.error("the dot is in pixels, so give the screen's size: --screen-px W H.")
    if grouped := [text for text in map(row.text, given[0]) if re.fullmatch(r"[1-9][.,]\d{3}", text)]:
        raise row.error(f"write the pixel {grouped[0]} with no mark for thousands.")
    if not (0 <= x <= screen.width_px and 0 <= y <= screen.height_px):
        raise row.error(f"({x:g}, {y:g}) lies outside a screen of {screen.width_px}x{screen.height_px} pixels.")
    return Target(point=(x / screen.width_px, y / screen.height_px))


def _in_order(spans: list[_Span], path: Path) -> list[_Span]:
    spans = sorted(spans, key=lambda span: span.start_s)
    ordered = []
    for span, following in pairwise(spans):
        if following.start_s < span.end_s - _ROUNDING_S or following.start_s == span.start_s:
            raise SettingsError(f"{path.name}, row {following.row}: it starts before row {span.row} has ended.")
        ordered.append(replace(span, end_s=min(span.end_s, following.start_s)))
    return ordered + spans[-1:]
