"""Whether the eyes followed the targets, judged from uncalibrated readings.

A fit cannot tell: it explains wrong labels by a tiny screen. And steady eyes are easy to come by, since the app that
shows the targets may have died.
"""

import math
from collections.abc import Collection, Sequence

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.errors import CalibrationError, ErrorCode
from emc_gaze.estimation.features import Features
from emc_gaze.geometry.angles import view_angles
from emc_gaze.geometry.screen import Screen, Target
from emc_gaze.storage.samples import Sample

# Pairs are yaw and pitch. Some people's pitch is hardly read, so a right yaw alone must be enough to pass.
_WEIGHTS = (2.0, 1.0)
_MIN_AGREEMENT = 0.6
# With the glances away counted. Less its two ends of rows, a grid that is one dot late looks like a mere offset.
_MIN_AGREEMENT_OF_ALL = 0.25
# An angle is judged only if the targets' standard deviation along it is above the noise of a reading.
_MIN_SPREAD_RAD = (math.radians(1.5), math.radians(3))
# Among two or three targets, one noisy reading would decide, so they must lie further apart.
_FEW_TARGETS = 3
_MIN_SPREAD_OF_FEW_RAD = (math.radians(4), math.radians(15))
# Of the targets' spread. Eyes that cross a phone which is taken for a laptop still move by a quarter of it.
_MIN_MOTION = 0.1
_MANY_TARGETS = 5  # enough to tell a glance away, or a shift by one target, from noise
_STRAY_RATIO = 4.0  # of a glance away, to the median miss
_SHIFT_MARGIN = 0.15
WRONG_FRAME = (
    "A likely cause is a position in the wrong frame. Unless frame_id names another, it is in the camera's optical "
    "frame: x right, y down and z forward, in metres."
)


class Looks:
    """A row for each target, in the order shown: the view-frame yaw and pitch (N, 2) that were `shown` and `seen`."""

    def __init__(self, screen: Screen, samples: Sequence[Sample], features: Sequence[Features]) -> None:
        offsets_m = np.array([sample.target.locate_m(screen.plane) for sample in samples])
        offsets_m -= [entry.coarse.head_state[:3] for entry in features]
        shown_rad = view_angles(offsets_m, np.array([entry.coarse.optical_from_view for entry in features]))
        # Pixels hold yaw best, and landmarks hold pitch best.
        seen_rad = np.array(
            [((each.fine or each.coarse).angles_rad[0], each.coarse.angles_rad[1]) for each in features]
        )
        # A path's frames may share an index, but each has a target of its own.
        rows_by_look: dict[tuple[int, Target], list[int]] = {}
        for row, sample in enumerate(samples):
            rows_by_look.setdefault((sample.target_index, sample.target), []).append(row)
        self.indices = np.array([index for index, _ in rows_by_look])
        self.shown_rad = np.array([shown_rad[rows].mean(axis=0) for rows in rows_by_look.values()])
        self.seen_rad = np.array([seen_rad[rows].mean(axis=0) for rows in rows_by_look.values()])

    def followed(self, suspects: Collection[int] = ()) -> bool:
        """True also where the targets are too few or too close together to tell. `suspects` are glances away."""
        trusted = self._trusted(suspects)
        shown_rad, seen_rad = self.shown_rad[trusted], self.seen_rad[trusted]
        if _stayed_still(shown_rad, seen_rad) or _agreement(shown_rad, seen_rad) < _MIN_AGREEMENT:
            return False
        of_all = _agreement(self.shown_rad, self.seen_rad)
        return of_all >= _MIN_AGREEMENT_OF_ALL and self._shifted() <= max(of_all + _SHIFT_MARGIN, _MIN_AGREEMENT)

    def errors_rad(self) -> dict[int, float]:
        """By target index, for eyes that did not follow: how far they were from the target.

        Such labels teach no more than the middle of the targets, so no error is less than the distance from there.
        """
        from_middle_rad = np.linalg.norm(self.shown_rad - self.shown_rad.mean(axis=0), axis=1)
        errors_rad = np.maximum(self._misses_rad(), from_middle_rad)
        return {int(index): float(errors_rad[self.indices == index].mean()) for index in np.unique(self.indices)}

    def _misses_rad(self) -> Array:
        """From each target to the eyes' reading (N,), apart from the offset that most targets share."""
        offsets_rad = self.seen_rad - self.shown_rad
        return np.asarray(np.linalg.norm(offsets_rad - np.median(offsets_rad, axis=0), axis=1))

    def _trusted(self, suspects: Collection[int]) -> Array:
        """A mask (N,). Anybody may glance away, so up to a quarter of the targets can be left out."""
        trusted = ~np.isin(self.indices, list(suspects))
        if len(trusted) >= _MANY_TARGETS:
            misses_rad = self._misses_rad()
            for row in np.argsort(-misses_rad):
                if (~trusted).sum() < len(trusted) // 4 and misses_rad[row] > _STRAY_RATIO * np.median(misses_rad):
                    trusted[row] = False
        return trusted

    def _shifted(self) -> float:
        """The agreement with the previous or the next target. Along a winding path, late labels agree a little too."""
        if len(self.indices) < _MANY_TARGETS:
            return 0.0
        late = _agreement(self.shown_rad[:-1], self.seen_rad[1:], otherwise=0.0)
        early = _agreement(self.shown_rad[1:], self.seen_rad[:-1], otherwise=0.0)
        return max(late, early)


def eyes_followed(screen: Screen, frames: Sequence[tuple[Sample, Features]]) -> bool:
    """For frames that no profile is fitted to."""
    return not frames or Looks(screen, [sample for sample, _ in frames], [entry for _, entry in frames]).followed()


def not_followed_error(*, has_positions: bool = False) -> CalibrationError:
    return CalibrationError(
        ErrorCode.NOT_FOLLOWED,
        "The eyes did not follow the targets. Check that each is shown while its frames are taken, and that the image "
        "is not mirrored." + (f" {WRONG_FRAME}" if has_positions else ""),
    )


def _stayed_still(shown_rad: Array, seen_rad: Array) -> bool:
    spread_rad = shown_rad.std(axis=0)
    apart = bool((spread_rad >= _MIN_SPREAD_RAD).any())
    return apart and math.hypot(*seen_rad.std(axis=0)) < _MIN_MOTION * math.hypot(*spread_rad)


def _agreement(shown_rad: Array, seen_rad: Array, *, otherwise: float = 1.0) -> float:
    """The weighted mean of the correlations in yaw and in pitch, -1..1, or `otherwise` if neither can be judged."""
    least_rad = _MIN_SPREAD_RAD if len(shown_rad) > _FEW_TARGETS else _MIN_SPREAD_OF_FEW_RAD
    weights = np.where(shown_rad.std(axis=0) >= least_rad, _WEIGHTS, 0.0)
    if not weights.any():
        return otherwise
    shown_rad, seen_rad = shown_rad - shown_rad.mean(axis=0), seen_rad - seen_rad.mean(axis=0)
    sizes = np.linalg.norm(shown_rad, axis=0) * np.linalg.norm(seen_rad, axis=0)
    correlations = (shown_rad * seen_rad).sum(axis=0) / np.maximum(sizes, 1e-12)
    return float(np.average(correlations, weights=weights))
