"""The plots of one set of scores, after Figures 2 to 7 of the EMC-Gaze paper. One with no data is None."""

import io
from collections.abc import Callable, Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from emc_gaze.arrays import Array
from emc_gaze_training.evaluation.document import Picture
from emc_gaze_training.evaluation.methods import CENTRE_NAME
from emc_gaze_training.evaluation.summary import Json
from emc_gaze_training.evaluation.tables import who

# Okabe and Ito's colours, which stay apart for the colour-blind.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#8C6D31")
_GREY = "#8A929C"
_LABEL_LENGTH = 30
_RMSE = "Overall RMSE (°)"


def plots(scores: Json, prefix: str = "") -> list[Picture]:
    """The first method is the one shown where a plot has room for only one."""
    methods = {name: method for name, method in scores["methods"].items() if method["rmse_deg"]["overall"]}
    pictures = []
    style: Any = {
        "text.parse_math": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "legend.frameon": False,
    }
    for name, (draw, title, note) in _PLOTS.items():
        with mpl.rc_context(style):
            figure, content = Figure((9, 3.7), dpi=130, layout="constrained"), io.BytesIO()
            if methods and draw(figure, methods):
                figure.savefig(content, format="png", metadata={"Software": None})
                pictures.append(Picture(title, f"{who(scores)}. {note}", prefix + name, content.getvalue()))
    return pictures


def _colour(methods: Json, name: str) -> str:
    return _GREY if name == CENTRE_NAME else _COLOURS[list(methods).index(name) % len(_COLOURS)]


def _label(name: str) -> str:
    return name if len(name) <= _LABEL_LENGTH else "…" + name[1 - _LABEL_LENGTH :]


def _means_and_stds(values: Sequence[Json]) -> tuple[Array, Array]:
    return np.array([value["mean"] for value in values]), np.array([value["std"] or 0 for value in values])


def _finish(figure: Figure, axes: Axes, x_label: str, y_label: str) -> bool:
    axes.set(xlabel=x_label, ylabel=y_label, axisbelow=True)
    axes.set_ylim(bottom=0)
    axes.grid(axis="y", color="#E4E8ED")
    figure.legend(loc="outside right center")
    return True


def _name_rows(axes: Axes, methods: Json) -> None:
    axes.set_yticks(range(len(methods)), [_label(name) for name in methods])
    axes.set(xlabel=_RMSE, ylim=(len(methods) - 0.4, -0.6), axisbelow=True)
    axes.set_xlim(0, 1.08 * axes.dataLim.xmax)
    axes.grid(axis="x", color="#E4E8ED")


def _accuracy(figure: Figure, methods: Json) -> bool:
    boxes, screen = figure.subplots(1, 2, width_ratios=(1, 1.3))
    for row, (name, method) in enumerate(methods.items()):
        each_deg, colour = method["rmse_deg"]["overall"]["each"], _colour(methods, name)
        low, median, high = np.quantile(each_deg, [0.25, 0.5, 0.75])
        boxes.barh(row, high - low, 0.6, low, color=colour, alpha=0.22)
        boxes.vlines(median, row - 0.3, row + 0.3, colour, linewidth=2)
        boxes.scatter(each_deg, row + np.linspace(-0.18, 0.18, len(each_deg)), 9, colour)
    _name_rows(boxes, methods)

    name, method = next(iter(methods.items()))
    looks = {key: np.array([look[key] for look in method["error_map"]]) for key in method["error_map"][0]}
    screen.add_patch(Rectangle((0, 0), 1, 1, fill=False, color=_GREY))
    for axis_x, axis_y in np.stack([looks["target"], looks["gaze"]], axis=2):
        screen.plot(axis_x, axis_y, color=_GREY, linewidth=0.7, zorder=1)
    for marker, rows in (("o", ~looks["moved"]), ("D", looks["moved"])):
        x, y = looks["target"][rows].T
        dots = screen.scatter(x, y, 42, looks["error_deg"][rows], marker=marker, vmin=0, vmax=looks["error_deg"].max())
    screen.set(xlim=(-0.1, 1.1), ylim=(1.1, -0.1), title=f"{_label(name)}, median person")
    screen.set_axis_off()
    figure.colorbar(dots, ax=screen, label="Mean error (°)", location="bottom", shrink=0.6, aspect=30)
    return True


def _band(axes: Axes, curve: Sequence[Json], colour: str, label: str, style: str = "-") -> None:
    means, stds = _means_and_stds([step["overall"] for step in curve])
    counts = np.arange(len(curve))
    axes.plot(counts, means, style, marker="o", markersize=3, color=colour, label=label)
    axes.fill_between(counts, means - stds, means + stds, color=colour, alpha=0.1, linewidth=0)
    axes.xaxis.set_major_locator(MaxNLocator(16, integer=True))
    axes.set_xlim(0, counts[-1])


def _calibration(figure: Figure, methods: Json) -> bool:
    axes = figure.subplots()
    curves = {name: method["curve"] for name, method in methods.items() if "curve" in method}
    for name, curve in curves.items():
        _band(axes, curve, _colour(methods, name), _label(name))
    return bool(curves) and _finish(figure, axes, "Calibration points", _RMSE)


def _head_pose(figure: Figure, methods: Json) -> bool:
    axes, width = figure.subplots(), 0.84 / len(methods)
    holds = list(next(iter(methods.values()))["holds"])
    if not holds:
        return False
    for place, (name, method) in enumerate(methods.items()):
        means, stds = _means_and_stds([method["holds"][hold] for hold in holds])
        lefts = np.arange(len(holds)) + width * (place + 0.5) - 0.42
        bars = {"color": _colour(methods, name), "label": _label(name), "error_kw": {"linewidth": 0.7}}
        axes.bar(lefts, means, width, yerr=stds, **bars)  # type: ignore[arg-type]
    axes.set_xticks(range(len(holds)), [hold.replace("_", " ") for hold in holds])
    return _finish(figure, axes, "Pose held", "RMSE (°)")


def _stability(figure: Figure, methods: Json) -> bool:
    axes = figure.subplots()
    jitters_deg = {name: each["jitter_quantiles_deg"] for name, each in methods.items() if name != CENTRE_NAME}
    if not any(jitters_deg.values()):
        return False
    for name, quantiles_deg in jitters_deg.items():
        shares = np.linspace(0, 1, len(quantiles_deg))
        axes.plot(quantiles_deg, shares, color=_colour(methods, name), label=_label(name))
    axes.set_xlim(0, max(0.1, *(np.quantile(quantiles_deg, 0.97) for quantiles_deg in jitters_deg.values())))
    return _finish(figure, axes, "Distance from the look's mean point (°)", "Share of frames")


def _overall(figure: Figure, methods: Json) -> bool:
    figure.set_figheight(0.9 + 0.35 * len(methods))
    axes = figure.subplots()
    means, stds = _means_and_stds([method["rmse_deg"]["overall"] for method in methods.values()])
    colours = [_colour(methods, name) for name in methods]
    bars = axes.barh(range(len(methods)), means, 0.65, xerr=stds, color=colours, error_kw={"linewidth": 0.9})
    axes.bar_label(bars, fmt="%.2f", padding=4)
    _name_rows(axes, methods)
    return True


def _order(figure: Figure, methods: Json) -> bool:
    axes, (name, method) = figure.subplots(), next(iter(methods.items()))
    if "curve" not in method:
        return False
    _band(axes, method["curve"], _COLOURS[0], "fixed order")
    _band(axes, method["random_curve"], _COLOURS[1], "random order", "--")
    axes.set_title(_label(name))
    return _finish(figure, axes, "Calibration points", _RMSE)


_PLOTS: dict[str, tuple[Callable[[Figure, Json], bool], str, str]] = {
    "accuracy": (
        _accuracy,
        "Accuracy by person and by target (the paper's Figure 2)",
        (
            "Left: a dot a person, with median and quartiles. Right: targets on the screen, dots with the head still"
            " and diamonds with it moved; a line leads to where the gaze was put."
        ),
    ),
    "calibration": (
        _calibration,
        "Calibration efficiency (Figure 3)",
        "Mean over people, with a band of one standard deviation.",
    ),
    "head-pose": (
        _head_pose,
        "Robustness to head pose (Figure 4)",
        "Calibrated with a still head. Mean and standard deviation over people.",
    ),
    "stability": (_stability, "Stability (Figure 5)", "Unsmoothed jitter within a look, over everybody's frames."),
    "overall": (_overall, "Overall accuracy (Figure 6)", "Mean and standard deviation over people."),
    "order": (
        _order,
        "Fixed against random order of points (Figure 7)",
        "Each person has a random order of their own. Mean and standard deviation over people.",
    ),
}
