"""How much of a wide look an uncalibrated model reads, and the stretch that makes up the rest."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from emc_gaze import Screen
from emc_gaze.calibration.ray import gaze_from_features
from emc_gaze.errors import StorageError
from emc_gaze.estimation.model import Model
from emc_gaze.estimation.stills import read_still
from emc_gaze.estimation.tuning import Tuning
from emc_gaze.geometry.angles import angles_from_direction
from emc_gaze.storage.session import load_session
from emc_gaze_training.data.frames import session_paths

# By the phase of the `wide` plan: the stretch that acts on it, and its axis.
_WAYS = {"left": ("yaw", 0), "right": ("yaw", 0), "up": ("up", 1), "down": ("down", 1)}
# A stretch magnifies each person's own offset too, so it stops a little short of the whole look.
WANTED_GAIN = 0.95


class WideLooks:
    """A model's readings of sessions of the `wide` plans."""

    def __init__(self, model: Model, places: Sequence[Path]) -> None:
        self._looks = [
            (*_WAYS[sample.phase], read_still(model, sample.face), direction)
            for session in map(load_session, session_paths(places))
            for sample, direction in zip(session.samples, session.truth.get("direction", ()), strict=False)
            if sample.phase in _WAYS
        ]
        if {way for way, *_ in self._looks} != {"yaw", "up", "down"}:
            raise StorageError("These sessions lack wide looks. Make some with `emc-gaze-train render --plan wide`.")

    def gains(self, tuning: Tuning) -> dict[str, float]:
        """The mean share of the true angle that is read, for "yaw", "up" and "down"."""
        shares: dict[str, list[float]] = {}
        screen = Screen()
        for way, axis, features, true in self._looks:
            read = gaze_from_features(replace(features, tuning=tuning), screen, None).direction
            read_rad, true_rad = angles_from_direction(np.array([read, true]) @ features.coarse.optical_from_view)
            shares.setdefault(way, []).append(read_rad[axis] / true_rad[axis])
        return {way: float(np.mean(values)) for way, values in shares.items()}

    def with_stretches(self, tuning: Tuning) -> Tuning:
        """A gain is linear in its stretch, so two trials settle each."""
        plain, doubled = (
            self.gains(replace(tuning, yaw_stretch=trial, up_stretch=trial, down_stretch=trial)) for trial in (0, 1)
        )
        stretches = {way: (WANTED_GAIN - gain) / (doubled[way] - gain) for way, gain in plain.items()}
        return replace(tuning, **{f"{way}_stretch": round(max(value, 0.0), 2) for way, value in stretches.items()})
