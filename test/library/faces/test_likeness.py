"""The same-face check, on rendered people and, where they are at hand, on real ones."""

import csv
import itertools

import cv2
import numpy as np
import pytest
from looks import looks, stranger

from emc_gaze.camera.sources import VideoSource
from emc_gaze.faces.finder import FaceFinder
from emc_gaze.faces.likeness import SAME_FACE, mean_signature


def ids_of(images):
    finder = FaceFinder()
    return [face.face_id for number, rgb in enumerate(images) for face in finder.update(rgb, number / 30)]


@pytest.mark.parametrize("start", [200, 210, 220])
def test_a_slow_dissolve_into_another_face_ends_the_id(start):
    first, second = (person.images[person.at((0.5, 0.5))] for person in (looks(), stranger()))
    shares = [0] * start + np.linspace(0, 1, 45).tolist() + [1] * 120
    ids = ids_of(cv2.addWeighted(first, 1 - share, second, share, 0) for share in shares)
    assert set(ids[:200]) == {1}
    assert ids[-1] != 1


def test_a_face_that_is_half_out_of_the_picture_has_no_signature():
    rgb = looks().images[0]
    (face,) = FaceFinder().observe(rgb[:, :345])
    assert face.signature is None
    assert FaceFinder(keep_eye_pixels=False).observe(rgb)[0].signature is None


@pytest.mark.parametrize("name", ["clips/expressive.mp4", "clips/single_face.mp4", "pursuit/v2_vertical.mp4"])
def test_a_real_person_keeps_their_id(shared, name):
    assert set(ids_of(frame.rgb for frame in VideoSource(shared / "data" / name))) == {1}


def test_real_people_match_themselves_in_other_sittings_and_not_each_other(shared):
    finder, runs = FaceFinder(max_faces=1), {}
    for labels in (shared / "data").glob("*/labels.csv"):
        with labels.open() as file:
            for row in itertools.islice(csv.DictReader(file), 0, None, 4):
                faces = finder.observe(cv2.cvtColor(cv2.imread(str(labels.parent / row["image"])), cv2.COLOR_BGR2RGB))
                runs.setdefault((row["person"], row["run"]), []).extend(face.signature for face in faces)
    passed = {True: [], False: []}
    for (one, calibrated), (other, visits) in itertools.permutations(runs.items(), 2):
        passed[one[0] == other[0]] += (np.array(visits) @ mean_signature(calibrated) > SAME_FACE).tolist()
    assert np.mean(passed[True]) > 0.95
    assert np.mean(passed[False]) < 0.02
