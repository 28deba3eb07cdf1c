"""A calibration stage's memory and events, put to use in another."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from emc_gaze.calibration.memory import Memoriser, Restorer
from emc_gaze.calibration.replay import Replay


def memoriser(desk):
    return Memoriser(desk.calibrator, "first", itertools.count())


def test_the_memory_is_news_only_when_a_calibration_or_its_owner_changes(calibrated):
    bindings, taker = calibrated.calibrator.bindings, memoriser(calibrated)
    news = []
    for face_ids in ([1], [1], [], [2], [2, 3], [3, 2], [3]):
        bindings.see(face_ids)
        news.append(taker.changed([], 0.0))
    assert [memory is not None for memory in news] == [True, False, False, False, True, False, False]
    assert news[4].profiles[0].face_ids == (2,)
    calibrated.calibrator.reset()
    assert taker.changed([], 0.0).profiles == ()


def test_a_restored_profile_gives_the_same_gaze_and_keeps_its_name(calibrated, make_desk):
    calibrated.calibrator.save("ada")
    other = make_desk()
    Restorer(other.calibrator).restore(memoriser(calibrated).changed([], 0.0), {})
    assert other.error_cm() == pytest.approx(calibrated.error_cm())
    assert other.conductor.state().profile_name == "ada"


def test_in_company_a_replayed_profile_goes_to_the_same_person_under_their_new_id(calibrated, make_desk):
    def pair(stamp_s, owner_id, other_id):
        owner = calibrated.face(0, stamp_s=stamp_s, face_id=owner_id)
        return [replace(owner, landmarks_px=owner.landmarks_px + np.float32([250, 0, 0]), face_id=other_id), owner]

    calibrated.calibrator.bindings.see([70])
    calibrated.calibrator.bindings.see([71, 70])
    other = make_desk()
    replay, bindings = Replay(other.conductor), other.calibrator.bindings
    replay.add(memoriser(calibrated).changed(pair(11.0, 70, 71), 11.0))
    calibrated_from = []
    for stamp_s in (10.9, 11.0, 11.1):
        replay.see(pair(stamp_s, 2, 1), stamp_s, stamp_s)
        bindings.see([1, 2])
        calibrated_from.append([bindings.profile(face_id) is not None for face_id in (1, 2)])
    assert calibrated_from == [[False, False], [False, False], [False, True]]


def test_replayed_clicks_teach_what_they_taught(calibrated, make_desk):
    other, events = make_desk(), []
    replay, calibrated.calibrator.on_event = Replay(other.conductor), events.append
    replay.add(memoriser(calibrated).changed([], 0.0))
    replay.finish(other.now_s)
    before_cm = other.error_cm()
    for point in itertools.product((0.2, 0.5, 0.8), repeat=2):
        looked_at = (point[0] + 0.1, point[1] + 0.1)
        calibrated.click(point, looked_at)
        for _ in range(3):
            other.show(other.looks.at(looked_at))
        replay.add(events.pop())
        replay.finish(other.now_s)
    assert other.error_cm() == pytest.approx(calibrated.error_cm())
    assert other.error_cm() > before_cm + 0.5
    calibrated.conductor.forget_clicks()
    replay.add(events.pop())
    replay.finish(other.now_s)
    assert other.error_cm() == pytest.approx(before_cm)
