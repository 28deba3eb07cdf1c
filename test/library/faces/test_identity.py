import numpy as np
import pytest

from emc_gaze.faces.box import Box
from emc_gaze.faces.identity import Identities


@pytest.mark.parametrize("rate_hz", [10, 30])
def test_two_faces_of_one_size_cross_ten_times_and_keep_their_ids(rate_hz):
    """Size tells nothing and the order of the boxes changes, so only their motion says who is who."""
    identities, random, pairs = Identities(), np.random.default_rng(0), set()
    for frame in range(20 * rate_hz):
        reach_px = 200 * np.cos(np.pi * frame / rate_hz / 2)
        sides = random.permutation([-1, 1]) if abs(reach_px) > 40 else [1]  # The nearer hides the other.
        boxes = [Box(np.array([320 + side * reach_px, 240]) + random.normal(0, 1, 2), 120, 0) for side in sides]
        tracks = identities.assign(boxes, [None] * len(boxes), 1 / rate_hz)
        pairs |= {(side, track.face_id) for side, track in zip(sides, tracks, strict=True)}
    assert len(pairs) == len({face_id for _, face_id in pairs}) == 2
