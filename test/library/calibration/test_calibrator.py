"""Calibration that an app paces itself: start, collect and fit."""

import pytest

from emc_gaze import CalibrationError, Screen, Target, Tracker
from emc_gaze.calibration.routines.patterns import grid
from emc_gaze.errors import ErrorCode
from emc_gaze.storage.profile import read_profile

CENTRE = (0.5, 0.5)


def show(desk, face_ids, point=CENTRE, **changes):
    desk.now_s += 1 / 30
    desk.calibrator.feed([desk.face(desk.looks.at(point), face_id=face_id, **changes) for face_id in face_ids])
    desk.calibrator.tick(desk.now_s)


def collect(desk, point, face_id=1, looking_at=None, **changes):
    collection = desk.calibrator.collect(Target(point=point), desk.now_s)
    while not collection.done:
        show(desk, [face_id], looking_at or point, **changes)
    return collection


def test_eyes_that_did_not_follow_the_targets_do_not_replace_the_calibration(calibrated, nine_point_profile):
    calibrated.calibrator.start()
    for point in grid(9):
        collect(calibrated, point, looking_at=CENTRE)
    with pytest.raises(CalibrationError) as caught:
        calibrated.calibrator.fit()
    assert caught.value.code is ErrorCode.NOT_FOLLOWED
    assert calibrated.profile is nine_point_profile


def test_company_between_two_collections_keeps_the_draft_to_its_person(desk):
    desk.calibrator.start()
    collect(desk, CENTRE)
    show(desk, [1, 2])
    assert collect(desk, CENTRE, face_id=2).error.code is ErrorCode.NO_FACE
    profile = desk.calibrator.fit()
    assert [desk.calibrator.owners.profile(face_id) for face_id in (1, 2)] == [profile, None]


@pytest.mark.parametrize("at_the_fit", [[], [2]])
def test_a_lone_user_who_turns_away_before_the_fit_gets_the_profile(desk, at_the_fit):
    desk.calibrator.start()
    for point in grid(5):
        collect(desk, point)
    show(desk, at_the_fit)
    profile = desk.calibrator.fit()
    for face_id in (2, 3):
        show(desk, [face_id])
        assert desk.calibrator.owners.profile(face_id) is profile


def test_a_new_fit_replaces_the_profile_of_a_person_who_is_out_of_view_for_a_moment(desk, nine_point_profile):
    show(desk, [1, 2])
    for face_id in (1, 2):
        desk.calibrator.owners.give(nine_point_profile, face_id)
    desk.calibrator.start()
    collect(desk, CENTRE)
    show(desk, [])
    profile = desk.calibrator.fit()
    show(desk, [1])
    assert desk.profile is profile


def test_frames_taken_before_the_target_appeared_are_not_collected(desk):
    desk.calibrator.start()
    shown_s, latency_s = desk.now_s, 1.0
    collection = desk.calibrator.collect(Target(point=CENTRE), desk.now_s + 5000, shown_s)
    while not collection.done:
        show(desk, [1], stamp_s=desk.now_s - latency_s)
    assert min(face.stamp_s for face, _ in collection.frames) >= shown_s + desk.calibrator.settings.settle_s


@pytest.mark.parametrize(("now_s", "stamp_s"), [(1000, 0.0), (2, 0.0), (1000, 7.0), (1000, 1e9)])
def test_stamps_that_are_zero_or_on_another_clock_do_not_hold_a_collection_up(desk, now_s, stamp_s):
    desk.now_s = now_s
    desk.calibrator.start()
    assert collect(desk, CENTRE, stamp_s=stamp_s).error is None


def test_start_keeps_the_size_and_place_that_the_tracker_was_told(desk):
    desk.calibrator.screen = Screen(width_m=0.5, height_m=0.3, center_m=(0.1, 0.2, 0.0))
    desk.calibrator.start(Screen(1280, 720))
    assert desk.calibrator.draft.screen == Screen(1280, 720, width_m=0.5, height_m=0.3, center_m=(0.1, 0.2, 0.0))


@pytest.mark.parametrize("kept", [True, False])
def test_a_loaded_profile_is_saved_with_pixels_only_if_they_are_kept(make_desk, nine_point_profile, kept):
    calibrator = make_desk(keep_eye_pixels=kept).calibrator
    path = calibrator.folder.path
    nine_point_profile.save(path("old"))
    calibrator.load("old")
    calibrator.save("node")
    Tracker(keep_eye_pixels=kept).load_profile(path("old")).save(path("api"))
    for name in ("node", "api"):
        assert {sample.face.eye_region is not None for sample in read_profile(path(name))[1]} == {kept}
