"""Both branches on one frame, whatever the schedule: the reading that calibration is fitted to."""

import math
from dataclasses import replace

from emc_gaze.clock import FrameClock
from emc_gaze.estimation.features import Features
from emc_gaze.estimation.protocol import GazeModel
from emc_gaze.estimation.validity import Judge
from emc_gaze.faces.face import Face


def read_still(model: GazeModel, face: Face) -> Features:
    """With no history."""
    return _judged(Judge(model), face, _read(model, face), math.inf)


class StillReader:
    """Reads one person's frames as stills, but refuses those that tracking would, such as of lids that still rise."""

    def __init__(self, model: GazeModel) -> None:
        self.model = model
        self._clock = FrameClock()
        self._judge = Judge(model)

    def read(self, face: Face) -> Features:
        if (step_s := self._clock.step_s(face.stamp_s)) is None:
            self._judge, step_s = Judge(self.model), math.inf
        features = _read(self.model, face)
        tracked = _judged(self._judge, face, features, step_s)
        still = _judged(Judge(self.model), face, features, math.inf)
        return replace(still, reason=tracked.reason or still.reason)


def _read(model: GazeModel, face: Face) -> Features:
    coarse, fine = model.read_coarse(face), model.read_fine(face)
    return model.features(face, coarse, fine, coarse if fine else None)


def _judged(judge: Judge, face: Face, features: Features, step_s: float) -> Features:
    return judge.judged(face, features, step_s, features.fine or features.coarse)
