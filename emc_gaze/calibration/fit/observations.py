"""Calibration samples and one branch's readings of them, as matrices with a row a sample."""

from collections.abc import Collection, Sequence

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.estimation.features import Reading
from emc_gaze.geometry.screen import Plane
from emc_gaze.storage.samples import Sample

# A sample's noise grows with the network's own doubt, so that a half blink or a glare counts for little.
USUAL_SPREAD_RAD = 0.035
MIN_TRUST = 0.1
_SUSPECT_NOISE_RAD = 1.0


class Observations:
    def __init__(self, samples: Sequence[Sample], readings: Sequence[Reading]) -> None:
        self.targets = [sample.target for sample in samples]
        self._indices = np.array([sample.target_index for sample in samples])
        self.rows_by_target = {int(index): np.flatnonzero(self._indices == index) for index in np.unique(self._indices)}
        self.angles_rad, self.embeddings, self.pixels, self.head_states, self.optical_from_view = (
            np.array([getattr(reading, name) for reading in readings], np.float64)
            for name in ("angles_rad", "embedding", "pixels", "head_state", "optical_from_view")
        )
        self._doubts = np.array(
            [reading.spread_rad[1] / USUAL_SPREAD_RAD / max(reading.visibility, MIN_TRUST) for reading in readings]
        )

    def offsets_m(self, plane: Plane) -> Array:
        """From the eyes to the targets (N, 3), in the optical frame."""
        return np.asarray([target.locate_m(plane) for target in self.targets] - self.head_states[:, :3])

    def noise(self, frame_rad: float, target_rad: float, suspects: Collection[int]) -> Array:
        """The samples' covariance (N, N). Frames of one look share most of their error, so five are not worth five."""
        same_target = self._indices[:, None] == self._indices
        usual = same_target * target_rad**2 + np.eye(len(same_target)) * frame_rad**2
        disbelief = same_target * np.isin(self._indices, list(suspects)) * _SUSPECT_NOISE_RAD**2
        return np.asarray(usual * np.outer(self._doubts, self._doubts) + disbelief)


def bias_and_gain(angles_rad: Array, bias_rad: float, gain: float | tuple[float, float]) -> Array:
    """Columns (N, 2, 4), scaled by their priors: a shift of each angle, then a stretch of each about its mean."""
    per_axis = np.broadcast_to(np.eye(2), (len(angles_rad), 2, 2))
    centred_rad = angles_rad - angles_rad.mean(axis=0)
    return np.concatenate([per_axis * bias_rad, per_axis * centred_rad[:, None] * gain], axis=2)
