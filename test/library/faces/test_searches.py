import cv2
import numpy as np
import pytest
from clips import demo_images

from emc_gaze.faces.box import Box
from emc_gaze.faces.finder import FaceFinder
from emc_gaze.faces.searches import Searches


def searched_s(images, known=()):
    """The times of the near searches."""
    searches = Searches()
    return [number / 10 for number, rgb in enumerate(images) if searches.due(rgb, known, 0.1, 0.45)[0]]


def noisy(rgb, count):
    random = np.random.default_rng(0)
    return [cv2.add(rgb, random.normal(0, 5, rgb.shape).astype(np.float32), dtype=cv2.CV_8U) for _ in range(count)]


def test_a_picture_that_only_has_noise_is_searched_every_few_seconds():
    assert searched_s(noisy(demo_images()[0], 50)) == [0.0, 4.0]


def test_only_a_change_outside_the_known_faces_is_searched():
    rgb = demo_images()[0]
    changed = cv2.circle(rgb.copy(), (320, 240), 60, (255, 255, 255), cv2.FILLED)
    images = [rgb] * 8 + [changed] * 8
    assert searched_s(images) == [0.0, 1.0]
    assert searched_s(images, [Box(np.array([320, 240]), 200, 0)]) == [0.0]


@pytest.mark.parametrize("brightness", [1, 0.25])
@pytest.mark.parametrize("arrival", [31, 38, 46])
@pytest.mark.parametrize("has_company", [False, True])
def test_a_newcomer_is_found_within_a_second(brightness, arrival, has_company):
    face = (cv2.resize(demo_images()[0][:, 160:480], None, fx=0.75, fy=0.75) * brightness).astype(np.uint8)
    before = np.full((480, 640, 3), face[:20, :20].mean(axis=(0, 1)), np.uint8)
    if has_company:
        before[60:420, 20:260] = face
    after = before.copy()
    after[60:420, 380:620] = face
    finder = FaceFinder()
    counts = [len(finder.update(rgb, number / 30)) for number, rgb in enumerate([before] * arrival + [after] * 31)]
    assert (counts[arrival - 1], counts[-1]) == (has_company, has_company + 1)
