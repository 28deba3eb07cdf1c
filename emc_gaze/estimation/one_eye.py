"""Gaze from one eye, while the other is shut or cannot be seen."""

from collections import deque
from dataclasses import replace

import numpy as np

from emc_gaze.estimation.features import Features, Reading
from emc_gaze.estimation.model import Branch
from emc_gaze.eyes import Clarity
from emc_gaze.faces.face import Face

_LOOK_BACK_FRAMES = 8  # to before the lid began to fall
_WIDER = 1.4  # one eye has half the evidence


def clarity_of(reading: Reading) -> Clarity:
    return Clarity(float(reading.spread_rad[1]), reading.visibility)


def clarity_of_each(fine: Branch, face: Face) -> list[Clarity]:
    """The network needs two patches, so it gets each eye's twice."""
    patches = fine.inputs(face)["patches"]
    return [clarity_of(reading) for reading in fine.read_patches(face, [patches[[0, 0]], patches[[1, 1]]])]


def _read_alone(fine: Branch, face: Face, eye: int) -> Reading:
    """The other eye is blanked, as the network has learnt to pass over a covered one."""
    patches = fine.inputs(face)["patches"].copy()
    patches[1 - eye] = patches[eye].mean()
    return fine.read_patches(face, [patches])[0]


class OneEye:
    """Follows one face. An eye alone reads a few degrees off, so it gives only the change since both were open."""

    def __init__(self) -> None:
        self._both_open: deque[tuple[Face, Reading, Reading]] = deque(maxlen=_LOOK_BACK_FRAMES)
        self._then: tuple[int, Reading] | None = None  # the open eye alone, in the oldest of those frames

    def note(self, face: Face, features: Features) -> None:
        """A frame in which both eyes were read."""
        if features.fine is not None and face.eye_region is not None:
            self._both_open.append((face, features.fine, features.coarse))
            self._then = None

    def read(self, fine: Branch, face: Face, eye: int, features: Features) -> Features:
        """It has no anchor, as the landmarks of the other eye would mislead."""
        now, coarse = _read_alone(fine, face, eye), features.coarse
        if self._both_open:
            then_face, then_both, then_coarse = self._both_open[0]
            if self._then is None or self._then[0] != eye:
                self._then = eye, _read_alone(fine, then_face, eye)
            then = self._then[1]
            coarse = replace(
                then_coarse.at(face),
                angles_rad=then_coarse.angles_rad + now.angles_rad - then.angles_rad,
                spread_rad=then_coarse.spread_rad * _WIDER,
            )
            now = replace(
                now,
                angles_rad=now.angles_rad + then_both.angles_rad - then.angles_rad,
                embedding=now.embedding + then_both.embedding - then.embedding,
                pixels=now.pixels + then_both.pixels - then.pixels,
                spread_rad=np.maximum(now.spread_rad, then_both.spread_rad * _WIDER),
            )
        return replace(features, coarse=coarse, fine=now, anchor=None, coarse_weight=0.0)
