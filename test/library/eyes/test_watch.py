"""Winks, covered eyes, closed eyes and the dark, on a rendered person through `Tracker`."""

from functools import cache

import cv2
import numpy as np
import pytest
from clips import degrees_between, demo_faces, demo_truth
from looks import face_of, looks

from emc_gaze import Reason, Settings, Target, Tracker
from emc_gaze.attention import BlinkTracker
from emc_gaze.calibration.routines.collection import Collection
from emc_gaze.estimation import Estimator, Model, read_still
from emc_gaze.estimation.stills import StillReader
from emc_gaze.eyes import EyeState
from emc_gaze.geometry.mesh import EYE_CENTERS

CENTRE, RIGHT = (0.5, 0.5), (0.9, 0.5)


def opened(point=CENTRE):
    return looks().images[looks().at(point)]


def closed():
    return looks().images[looks().closed]


def with_eye(eye, instead, point=CENTRE):
    face = face_of(looks().at(CENTRE))
    centre_px = (EYE_CENTERS @ face.landmarks_px)[eye, :2].astype(int).tolist()
    radii_px = int(0.25 * face.eye_span_px), int(0.18 * face.eye_span_px)
    mask = cv2.ellipse(np.zeros(opened().shape[:2], np.float32), centre_px, radii_px, 0, 0, 360, 1, -1)
    mask = cv2.GaussianBlur(mask, (0, 0), 2)[..., None]
    return (mask * instead + (1 - mask) * opened(point)).astype(np.uint8)


def track(frames, **settings):
    """The gaze and the eyes' states in each frame, and the durations of the blinks."""
    pipeline, counter = Tracker(**settings).pipeline, BlinkTracker()
    steps = [pipeline.step(pipeline.find(rgb, n / 30)) for n, rgb in enumerate(frames)]
    events = [event for n, step in enumerate(steps) for event in counter.update(step.gazes, n / 30)]
    assert [event.ended for event in events + counter.finish()] == [False, True] * (len(events) // 2)
    seen = [step for step in steps if step.gazes]
    return (
        [step.gazes[0] for step in seen],
        [step.features[0].eyes for step in seen],
        [e.duration_s for e in events[1::2]],
    )


@cache
def with_both_eyes(point):
    return track([opened(point)] * 10)[0][-1]


@pytest.mark.parametrize("eye", [0, 1])
@pytest.mark.parametrize("state", [EyeState.SHUT, EyeState.UNSEEN])
def test_the_open_eye_alone_gives_the_gaze_with_a_wider_radius(eye, state):
    instead = closed() if state is EyeState.SHUT else 15
    frames = [opened()] * 10 + [with_eye(eye, instead)] * 20 + [with_eye(eye, instead, RIGHT)] * 15 + [opened()] * 15
    gazes, eyes, blinks = track(frames)
    assert (eyes[29][eye], eyes[29][1 - eye], eyes[-1], blinks) == (state, EyeState.OPEN, (EyeState.OPEN,) * 2, [])
    assert gazes[29].valid
    assert max(degrees_between(gaze.direction, gazes[9].direction) for gaze in gazes[10:30] if gaze.valid) < 3
    assert gazes[29].radius_rad > 1.2 * gazes[9].radius_rad
    look_deg = degrees_between(with_both_eyes(RIGHT).direction, with_both_eyes(CENTRE).direction)
    assert degrees_between(gazes[44].direction, with_both_eyes(RIGHT).direction) < look_deg / 2


def test_a_model_of_landmarks_gives_no_gaze_in_a_wink():
    gazes, _, blinks = track([opened()] * 10 + [with_eye(0, closed())] * 10 + [opened()] * 10, model="emc")
    assert ({gaze.reason for gaze in gazes[10:20]}, gazes[-1].valid, blinks) == ({Reason.EYES_HIDDEN}, True, [])


def test_an_eye_that_leaves_the_picture_is_unseen_and_no_blink():
    nose_px = int(face_of(looks().at(CENTRE)).landmarks_px[4, 0])
    shifts_px = [*np.linspace(0, nose_px - 8, 45).astype(int), *[nose_px - 8] * 10]
    gazes, eyes, blinks = track([np.pad(opened()[:, x:], ((0, 0), (0, x), (0, 0)), "edge") for x in shifts_px])
    assert (eyes[-1], blinks) == ((EyeState.UNSEEN, EyeState.OPEN), [])
    assert Reason.BLINK not in {gaze.reason for gaze in gazes}


@pytest.mark.parametrize("light", [0.02, 0.05, 0.1])
def test_a_dark_frame_is_no_blink(light):
    gazes, _, blinks = track([opened()] * 10 + [(opened() * light).astype(np.uint8)] * 2 + [opened()] * 10)
    assert Reason.BLINK not in {gaze.reason for gaze in gazes}
    assert (gazes[-1].valid, blinks) == (True, [])


def test_lids_that_close_briefly_are_one_blink():
    gazes, eyes, blinks = track([opened()] * 10 + [closed()] * 5 + [opened()] * 10)
    assert blinks == [pytest.approx(0.2, abs=0.1)]
    assert [gaze.reason for gaze in gazes[10:16]] == [Reason.BLINK] * 6
    assert gazes[12].direction == pytest.approx(gazes[9].direction)
    assert (eyes[12], eyes[15]) == ((EyeState.SHUT,) * 2, (EyeState.OPENING,) * 2)


@pytest.mark.parametrize("reason", [Reason.EYES_CLOSED, Reason.EYES_HIDDEN])
def test_eyes_that_stay_unread_give_the_heads_direction_and_no_blink(reason):
    unread = closed() if reason is Reason.EYES_CLOSED else np.minimum(with_eye(0, 15, RIGHT), with_eye(1, 15, RIGHT))
    gazes, _, blinks = track([opened(RIGHT)] * 10 + [unread] * 50 + [opened()] * 15)
    assert {gaze.reason for gaze in gazes[30:60]} == {reason}
    assert gazes[40].direction == pytest.approx(gazes[40].head_direction)
    assert (gazes[-1].valid, blinks) == (True, [])


def test_every_blink_of_the_rendered_clip_is_found():
    estimator, counter, closure = Tracker().pipeline, BlinkTracker(), np.array([row["blink"] for row in demo_truth()])
    events = [event for face in demo_faces() for event in counter.update(estimator.step([face]).gazes, face.stamp_s)]
    assert len(events) == 2 * np.count_nonzero(np.diff((closure > 0).astype(int)) == 1) > 0


def test_calibration_takes_no_frame_that_tracking_rejects():
    model, settings = Model("multirate"), Settings(settle_s=0.0, samples_per_target=1)
    estimator = Estimator(model, settings)
    rejected = [face for face in demo_faces() if estimator.update([face])[0].reason is not Reason.OK]
    assert any(read_still(model, face).reason is Reason.OK for face in rejected), "no frame of rising lids"
    reader, taken = StillReader(model), []
    for face in demo_faces():
        collection = Collection(Target(point=CENTRE), 0, reader, settings, now_s=0.0)
        collection.feed(face)
        taken += [face] * collection.done
    assert len(taken) > 0.8 * len(demo_faces())
    assert not set(taken) & set(rejected)
