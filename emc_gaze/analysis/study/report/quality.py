"""Figures of the data's quality: each validation's errors, and each recording's timeline."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from xml.etree.ElementTree import Element

import numpy as np

from emc_gaze.analysis.study.report import markup
from emc_gaze.analysis.study.report.markup import INK, MUTED, WIDTH, axis, figure, label, line, panel, tag
from emc_gaze.analysis.study.result import Participant, Validation
from emc_gaze.analysis.study.store import Store
from emc_gaze.storage.table import NO_TARGET

_GAP = 15
_NAMES = 110  # the width of the timeline's names
_STEPS = 780  # of the timeline, so that its size does not grow with a recording's length
_LOST, _ELSEWHERE = "#1c2430", "#dde1e7"


def error_maps(results: Sequence[Participant]) -> Element | None:
    maps = [
        (result, each) for result in results for each in result.validations if any(look.point for look in each.looks)
    ]
    if not maps:
        return None
    width_m, height_m = maps[0][0].screen_m
    columns = 5 if height_m > width_m else 3 if len(maps) <= 9 else 4
    width = (WIDTH - _GAP * (columns - 1)) / columns
    size, parts = (width, width * height_m / width_m), []
    for number, (result, validation) in enumerate(maps):
        x, y = number % columns * (width + _GAP), number // columns * (size[1] + 36) + 20
        error_deg = validation.mean("accuracy_deg")
        when = f" at {validation.end_s:.0f} s" if len(result.validations) > 1 else ""
        figures = ("no gaze" if error_deg is None else f"{error_deg:.1f}°") + when + ", redone" * validation.superseded
        parts += [
            label(x, y - 7, result.participant, room=width - markup.text_width(figures), font_weight="bold"),
            label(x + width, y - 7, figures, "end", fill=MUTED),
            panel(x, y, size, _errors(validation, size)),
        ]
    return figure(math.ceil(len(maps) / columns) * (size[1] + 36) - 14, parts)


def _errors(validation: Validation, size: tuple[float, float]) -> Iterator[Element]:
    colour, looks = markup.COLOURS[0], [look for look in validation.looks if look.point]
    for look in looks[:: math.ceil(len(looks) / 60)]:  # a moving dot has hundreds of steps
        x, y = np.multiply(look.point or (), size).tolist()
        gazes = np.reshape(look.gaze_points, (-1, 2)) * size
        yield tag("g", (tag("circle", cx=cx, cy=cy, r=1.8) for cx, cy in gazes.tolist()), fill=colour, fill_opacity=0.4)
        if len(gazes):
            mean_x, mean_y = gazes.mean(axis=0).tolist()
            yield line(x, y, mean_x, mean_y, stroke=markup.COLOURS[5], stroke_width=1.6)
        yield tag("path", d=f"M{x - 5:.1f} {y:.1f}h10m-5-5v10", stroke=INK if len(gazes) else markup.RULE)


def timeline(store: Store, results: Sequence[Participant], colours: Mapping[str, str]) -> Element | None:
    results = [result for result in results if result.has_tables]
    longest_s = max((result.duration_s for result in results), default=0.0)
    if not longest_s:
        return None
    per_s, bottom = (WIDTH - _NAMES - 10) / longest_s, 46 * len(results) + 4
    unit, unit_s = ("minutes", 60) if longest_s > 240 else ("seconds", 1)
    parts = axis(_NAMES, WIDTH - 10, 0, bottom, longest_s / unit_s, f"Time in the recording, {unit}")
    used: dict[str, str] = {}
    for number, result in enumerate(results):
        y = 46 * number + 4
        parts.append(label(_NAMES - 10, y + 29, result.participant, "end", _NAMES - 10, font_weight="bold"))
        for period in result.periods:
            left, right = (_NAMES + per_s * min(max(each, 0), longest_s) for each in (period.start_s, period.end_s))
            name, is_trial = period.name or period.kind, period.kind == "trial"
            shade = "#c9d3e2" if is_trial else "#eceef2"
            parts.append(
                tag("rect", tag("title", name), x=left, y=y, width=right - left, height=15, fill=shade, stroke="white")
            )
            if right - left > 30:
                parts.append(
                    label(left + 4, y + 11.5, name, room=right - left, font_size=11, fill=INK if is_trial else MUTED)
                )
        step, step_width = 0, per_s * longest_s / _STEPS
        for state, run in groupby(_states(store, result, longest_s)):
            count = len([*run])
            name = "lost" if state is None else state if state in colours else "elsewhere"
            fill = used[name] = _LOST if state is None else colours.get(state, _ELSEWHERE)
            parts.append(
                tag("rect", x=_NAMES + step * step_width, y=y + 17, width=count * step_width, height=16, fill=fill)
            )
            step += count
    x, y = float(_NAMES), bottom + 50
    for name in [name for name in (*colours, "elsewhere", "lost") if name in used]:
        width = min(markup.text_width(name), 200) + 34
        if x + width > WIDTH:
            x, y = _NAMES, y + 20
        parts += [tag("rect", x=x, y=y, width=12, height=12, fill=used[name]), label(x + 17, y + 10.5, name, room=205)]
        x += width
    return figure(y + 16, parts)


def _states(store: Store, result: Participant, longest_s: float) -> Iterator[str | None]:
    """At each step of the timeline: the target, or None where there is no valid gaze."""
    rows, step_s = store.rows(result, "gaze"), longest_s / _STEPS
    state: str | None = None
    seen_s, row = 0.0, next(rows, None)
    for step in range(round(result.duration_s / step_s)):
        time_s = (step + 0.5) * step_s
        while row and float(row["stamp_s"]) <= time_s:
            state, seen_s = (row["target"] or NO_TARGET) if row["valid"] == "True" else None, float(row["stamp_s"])
            row = next(rows, None)
        yield state if time_s - seen_s < 1 else None
