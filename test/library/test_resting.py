"""`rest_frames`, which the preset `frugal` sets."""

import copy

import numpy as np
import pytest
from clips import demo_images
from looks import looks, stranger

from emc_gaze import Tracker
from emc_gaze.estimation import Estimator
from emc_gaze.geometry.angles import angle_between_rad


def noisy(images):
    random = np.random.default_rng(0)
    return [np.clip(rgb + random.integers(-3, 4, rgb.shape), 0, 255).astype(np.uint8) for rgb in images]


def steps_of(images, **settings):
    pipeline = Tracker(**settings).pipeline
    return [pipeline.step(pipeline.find(rgb, number / 30)) for number, rgb in enumerate(images)]


def read_anew(steps):
    readings = [step.features[0].fine for step in steps]
    return [number for number, reading in enumerate(readings) if not number or reading is not readings[number - 1]]


def test_resting_eyes_are_read_on_every_third_frame_and_by_default_on_each():
    images = noisy([looks().images[0]] * 8)
    steps = steps_of(images, preset="frugal")
    assert read_anew(steps) == [0, 1, 4, 7]
    assert [step.gazes[0].stamp_s for step in steps] == [number / 30 for number in range(8)]
    assert read_anew(steps_of(images)) == list(range(8))


@pytest.mark.parametrize("start", [5, 6, 7])
def test_a_saccade_a_blink_or_another_face_ends_the_rest_at_once(start):
    table = looks()
    before = [table.images[table.at((0.5, 0.5))]] * start
    afters = table.images[table.at((0.9, 0.5))], table.images[table.closed], stranger().images[0]
    aside, shut, other = (steps_of(noisy([*before, after]), preset="frugal") for after in afters)
    assert np.degrees(angle_between_rad(aside[-1].raw[0].direction, aside[-2].raw[0].direction)) > 5
    assert not shut[-1].raw[0].valid
    assert other[-1].faces[0].face_id != other[-2].faces[0].face_id


def test_faces_that_came_through_a_message_rest_alike():
    steps, tracker = steps_of(demo_images()[:40], preset="frugal"), Tracker(preset="frugal")
    estimator = Estimator(tracker.model, tracker.settings)
    again = [estimator.update(copy.deepcopy(step.faces))[0] for step in steps]
    assert len(read_anew(steps)) < 30
    assert [each.fine is again[number - 1].fine for number, each in enumerate(again)] == [
        number not in read_anew(steps) for number in range(40)
    ]
