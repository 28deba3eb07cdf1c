"""Keeps labelled samples to one person."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import scipy  # loads each submodule at its first use, which most nodes never reach

from emc_gaze.arrays import Array
from emc_gaze.errors import CalibrationError, ErrorCode
from emc_gaze.faces.likeness import SAME_FACE, mean_signature
from emc_gaze.storage.samples import Sample

_MIN_MAJORITY = 3  # samples for each one that is left out


def signature_of(samples: Iterable[Sample]) -> Array | None:
    return mean_signature([*_signatures(samples).values()])


def of_one_face(samples: Sequence[Sample]) -> list[Sample]:
    """The samples without a stray one, as when the mesh has fitted a spectacle lens. A second face is refused."""
    signatures = _signatures(samples)
    if not signatures:
        return list(samples)
    rows = np.array([*signatures.values()])
    # Chains of like frames join the poses of one face, and no such chain leads to another face.
    _, labels = scipy.sparse.csgraph.connected_components(rows @ rows.T > SAME_FACE)
    groups = dict(zip(signatures, labels.tolist(), strict=True))
    sizes = Counter(groups.values())
    main, main_size = sizes.most_common(1)[0]
    looks = Counter(group for group, _ in {(group, sample.target_index) for sample, group in groups.items()})
    if any(looks[group] > 1 for group in sizes if group != main) or main_size < _MIN_MAJORITY * (len(rows) - main_size):
        raise CalibrationError(
            ErrorCode.BAD_REQUEST, "The samples show more than one face. Calibrate each person by themselves."
        )
    return [sample for sample in samples if groups.get(sample, main) == main]


def sample_keys(samples: Iterable[Sample]) -> set[bytes]:
    """The same for a sample in memory and in a file."""
    return {sample.face.landmarks_px.astype("float32").tobytes() for sample in samples}


def _signatures(samples: Iterable[Sample]) -> dict[Sample, Array]:
    comparable = (sample for sample in samples if sample.face.eye_region is not None and sample.face.is_comparable)
    return {sample: sample.face.signature for sample in comparable if sample.face.signature is not None}
