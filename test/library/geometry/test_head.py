import json

import numpy as np
import pytest
from clips import degrees_between, demo_faces, demo_truth
from looks import DATA, looks
from scipy.spatial.transform import Rotation

from emc_gaze import Intrinsics
from emc_gaze.faces.finder import FaceFinder
from emc_gaze.geometry.head import fit_head, fit_similarity


@pytest.mark.parametrize("seed", range(10))
def test_a_similarity_is_recovered(seed):
    rng = np.random.default_rng(seed)
    points, rotation, shift = (
        rng.normal(size=(12, 3)),
        Rotation.random(random_state=seed).as_matrix(),
        rng.normal(size=3),
    )
    found = fit_similarity(points, 2.5 * points @ rotation.T + shift)
    for value, expected in zip(found, (2.5, rotation, shift), strict=True):
        assert value == pytest.approx(expected)


def test_the_eyes_are_placed_within_a_tenth_of_their_distance():
    found_m = np.array([face.head.origin_m for face in demo_faces()])
    true_m = np.array([row["origin_m"] for row in demo_truth()])
    assert np.abs(found_m - true_m)[:, :2].max() < 0.01
    assert np.abs(found_m[:, 2] / true_m[:, 2] - 1).max() < 0.1


def test_head_angles_follow_the_true_ones():
    rows, finder = json.loads((DATA / "looks.json").read_text())["frames"], FaceFinder(max_faces=1)
    found_deg = np.degrees([finder.observe(looks().images[row])[0].head.state[3:5] for row in looks().moving])
    errors_deg = found_deg - [rows[row]["head_deg"][:2] for row in looks().moving]
    assert np.abs(errors_deg.mean(axis=0)).max() < 6
    assert errors_deg.std(axis=0).max() < 2.5  # the head turns by 10 to 14 degrees


def test_given_intrinsics_replace_the_field_of_view():
    face = demo_faces()[0]
    long_lens = fit_head(face.landmarks_px, Intrinsics.from_fov(640, 480, 30))
    assert long_lens.origin_m[2] / face.head.origin_m[2] == pytest.approx(np.tan(np.pi / 6) / np.tan(np.pi / 12), 0.02)
    assert degrees_between(long_lens.direction, face.head.direction) < 1
