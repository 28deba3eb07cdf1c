"""Whether the eyes followed the targets. Steady eyes are easy to come by: the app to show them may have died."""

from collections.abc import Collection, Sequence

import numpy as np

from emc_gaze.arrays import unit
from emc_gaze.errors import CalibrationError, ErrorCode
from emc_gaze.estimation.features import Features
from emc_gaze.geometry.angles import direction_from_angles
from emc_gaze.geometry.screen import Screen
from emc_gaze.storage.samples import Sample

_MIN_TARGETS_TO_JUDGE = 4
_MIN_CORRELATION = 0.6


def require_followed(screen: Screen, frames: Sequence[tuple[Sample, Features]], suspects: Collection[int] = ()) -> None:
    rests = {sample.target_index: (sample.target, features) for sample, features in frames if sample.phase == "grid"}
    looks = [look for index, look in rests.items() if index not in suspects]
    if len({target for target, _ in looks}) < _MIN_TARGETS_TO_JUDGE:
        return
    readings = [features.fine or features.coarse for _, features in looks]
    seen = np.array([reading.optical_from_view @ direction_from_angles(reading.angles_rad) for reading in readings])
    origins_m = np.array([reading.head_state[:3] for reading in readings])
    shown = unit(np.array([target.locate_m(screen.plane) for target, _ in looks]) - origins_m)
    seen, shown = seen - seen.mean(axis=0), shown - shown.mean(axis=0)
    if (seen * shown).sum() <= _MIN_CORRELATION * np.linalg.norm(seen) * np.linalg.norm(shown):
        raise CalibrationError(
            ErrorCode.NOT_FOLLOWED,
            "The eyes did not follow the targets. Check that they are shown, and that the image is not mirrored.",
        )
