"""A calibration stage's memory and events, put to use in another."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from emc_gaze.calibration.replay.memory import Memoriser, Restorer
from emc_gaze.calibration.replay.repeater import Replay


def memoriser(desk):
    return Memoriser(desk.calibrator, "first", itertools.count())


def test_the_memory_is_news_only_when_a_calibration_changes_and_not_when_its_owner_comes_back(calibrated):
    taker, news = memoriser(calibrated), []
    for face_ids in ([0], [0], [], [2], [2, 3], []):
        calibrated.calibrator.feed([calibrated.face(0, face_id=face_id) for face_id in face_ids])
        news.append(taker.changed([], 0.0))
    assert [memory is not None for memory in news] == [True, False, False, False, False, False]
    calibrated.calibrator.save("ada")
    assert [(kept.name, kept.face_id) for kept in taker.changed([], 0.0).profiles] == [("ada", 2)]
    calibrated.calibrator.reset()
    assert taker.changed([], 0.0).profiles == ()


def test_a_restored_profile_gives_the_same_gaze_and_keeps_its_name(calibrated, make_desk):
    calibrated.calibrator.save("ada")
    other = make_desk()
    Restorer(other.calibrator).restore(memoriser(calibrated).changed([], 0.0))
    assert other.error_cm() == pytest.approx(calibrated.error_cm())
    assert other.conductor.state().profile_name == "ada"


def test_in_company_a_replayed_profile_goes_to_the_same_person_under_their_new_id(calibrated, make_desk):
    def pair(stamp_s, owner_id, other_id):
        owner = calibrated.face(0, stamp_s=stamp_s, face_id=owner_id)
        return [replace(owner, landmarks_px=owner.landmarks_px + np.float32([250, 0, 0]), face_id=other_id), owner]

    calibrated.calibrator.feed(pair(10.0, 70, 71)[1:])
    calibrated.calibrator.feed(pair(11.0, 70, 71))
    other = make_desk()
    replay, owners = Replay(other.conductor), other.calibrator.owners
    replay.add(memoriser(calibrated).changed(pair(11.0, 70, 71), 11.0))
    calibrated_from = []
    for stamp_s in (10.9, 11.0, 11.1):
        replay.see(pair(stamp_s, 2, 1), stamp_s, stamp_s)
        owners.see(pair(stamp_s, 2, 1))
        calibrated_from.append([owners.profile(face_id) is not None for face_id in (1, 2)])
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
