"""From the scored frames of one method to its figures, as plain JSON values: first by person, then over people."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.calibration.routines.patterns import POSE_HOLDS
from emc_gaze_training.evaluation.scoring import TRAITS
from emc_gaze_training.evaluation.trial import MOVED_PHASES, PURSUIT, STILL_PHASES

Json: TypeAlias = dict[str, Any]

VARIANTS = ("size_unknown", "coarse", "motion_on", "motion_off")
_BANDS = {"distance": ("distance_m", (0.5, 0.6, 0.7), " m"), "head_angle": ("head_turn_deg", (10, 20, 30), "°")}
_LEAST_SWING = 0.02  # of the screen; along an axis on which the target rests, a ratio means nothing
_JITTER_SHARES = np.linspace(0, 1, 101)


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def spread(values: Sequence[float]) -> Json | None:
    """The mean and the sample standard deviation of one value a person, or None for nobody."""
    if not values:
        return None
    return {
        "mean": round(float(np.mean(values)), 4),
        "std": round(float(np.std(values, ddof=1)), 4) if len(values) > 1 else None,
        "each": [round(float(value), 4) for value in values],
    }


class _Frames:
    """The columns of several trials, joined. A column that a trial lacks is NaN there."""

    def __init__(self, trials: Sequence[dict[str, Array]]) -> None:
        self.columns = {name: _joined(name, trials) for name in {name for trial in trials for name in trial}}
        self.people = [self["subject"] == subject for subject in np.unique(self["subject"])]
        still, moved = (np.isin(self["phase"], phases) for phases in (STILL_PHASES, MOVED_PHASES))
        self.overall = still | moved
        self.conditions = {"still": still, "moved": moved, "overall": self.overall}

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def by_person(self, values: Array, counted: Array, reduce: Callable[[Array], Any] = rms) -> Json | None:
        counted = counted & ~np.isnan(values)
        return spread([reduce(values[own & counted]) for own in self.people if (own & counted).any()])

    def by_condition(self, values: Array) -> Json:
        return {name: self.by_person(values, counted) for name, counted in self.conditions.items()}


def _joined(name: str, trials: Sequence[dict[str, Array]]) -> Array:
    parts = [trial.get(name, np.full(len(trial["phase"]), np.nan)) for trial in trials]
    if parts[0].ndim == 2:
        # A session with fewer targets stays at the error that all of them gave.
        width = max(part.shape[1] for part in parts)
        parts = [np.pad(part, ((0, 0), (0, width - part.shape[1])), "edge") for part in parts]
    return np.concatenate(parts)


def summarise(trials: Sequence[dict[str, Array]]) -> Json:
    frames = _Frames(trials)
    errors_deg, overall = frames["error_deg"], frames.overall
    jitter_deg = frames["jitter_deg"][~np.isnan(frames["jitter_deg"])]
    summary: Json = {
        "rmse_deg": frames.by_condition(errors_deg),
        "uncalibrated_deg": frames.by_person(frames["uncalibrated_deg"], overall, np.mean),
        "direction_deg": frames.by_person(frames["direction_deg"], overall, np.mean),
        "invalid_share": float(frames["invalid"].mean()),
        "missing_share": float(frames["missing"].mean()),
        "variants": {
            name: frames.by_condition(frames[f"{name}_deg"]) for name in VARIANTS if f"{name}_deg" in frames.columns
        },
        "holds": {hold: rmse for hold in POSE_HOLDS if (rmse := frames.by_person(errors_deg, frames["phase"] == hold))},
        "groups": _groups(frames),
        "coverage": _coverage(frames),
        "pursuit": _pursuit(frames),
        "jitter_quantiles_deg": np.quantile(jitter_deg, _JITTER_SHARES).round(4).tolist() if len(jitter_deg) else [],
        "error_map": _error_map(frames),
    }
    for name in ("curve", "random_curve"):
        if f"{name}_deg" in frames.columns:
            summary[name] = [frames.by_condition(column) for column in frames[f"{name}_deg"].T]
    return summary


def _groups(frames: _Frames) -> Json:
    """Overall RMSE within each group, and its ratio to that of everybody."""
    everybody = frames.by_person(frames["error_deg"], frames.overall)
    masks = {
        trait: {str(label): frames[trait] == label for label in dict.fromkeys(frames[trait]) if label}
        for trait in TRAITS
    }
    for name, (column, edges, unit) in _BANDS.items():
        inner = [f"{low} to {high}{unit}" for low, high in pairwise(edges)]
        labels, bands = (
            [f"under {edges[0]}{unit}", *inner, f"over {edges[-1]}{unit}"],
            np.digitize(frames[column], edges),
        )
        masks[name] = {label: bands == band for band, label in enumerate(labels)}
    groups: Json = {}
    for name, members in masks.items():
        for label, member in members.items():
            if everybody and (rmse := frames.by_person(frames["error_deg"], member & frames.overall)):
                ratio = round(rmse["mean"] / everybody["mean"], 4) if everybody["mean"] else 1.0
                groups.setdefault(name, {})[label] = rmse | {"ratio": ratio}
    return groups


def _coverage(frames: _Frames) -> Json:
    errors = {"before": "uncalibrated_deg", "after": "direction_deg"}
    stages = {
        "uncalibrated": ("before", frames.overall),
        **{name: ("after", counted) for name, counted in frames.conditions.items()},
    }
    return {
        name: {
            "share": round(float(frames[f"covered_{stage}"][counted].mean()), 4),
            "median_error_deg": round(float(np.median(frames[errors[stage]][counted])), 4),
            "median_radius_deg": round(float(np.median(frames[f"radius_{stage}_deg"][counted])), 4),
        }
        for name, (stage, counted) in stages.items()
        if f"covered_{stage}" in frames.columns and counted.any()
    }


def _pursuit(frames: _Frames) -> Json:
    pursuing = frames["phase"] == PURSUIT
    if not pursuing.any():
        return {}
    swings = [
        (frames["point"][own & pursuing].std(axis=0), frames["true_point"][own & pursuing].std(axis=0))
        for own in frames.people
        if (own & pursuing).any()
    ]
    return {
        "rmse_deg": frames.by_person(frames["error_deg"], pursuing),
        "delta_deg": frames.by_person(frames["step_deg"], pursuing),
        "amplitude_ratio": [
            spread([seen[axis] / true[axis] for seen, true in swings if true[axis] > _LEAST_SWING]) for axis in (0, 1)
        ],
    }


def _error_map(frames: _Frames) -> list[Json]:
    """Each target of the person with the median error."""
    people = [own & frames.overall for own in frames.people if (own & frames.overall).any()]
    if not people:
        return []
    rows = np.flatnonzero(sorted(people, key=lambda own: rms(frames["error_deg"][own]))[len(people) // 2])
    places = frames["true_point"][rows].round(3)
    looks = [rows[(places == place).all(axis=1)] for place in np.unique(places, axis=0)]
    return [
        {
            "target": frames["true_point"][look[0]].round(3).tolist(),
            "gaze": frames["point"][look].mean(axis=0).round(3).tolist(),
            "error_deg": round(float(frames["error_deg"][look].mean()), 3),
            "moved": bool(frames.conditions["moved"][look[0]]),
        }
        for look in looks
    ]
