from dataclasses import replace

import pytest

from emc_gaze.calibration.bindings import Bindings


@pytest.fixture
def profiles(nine_point_profile):
    return [replace(nine_point_profile) for _ in range(3)]


def test_a_profile_for_an_absent_id_waits_for_that_id(profiles):
    bindings = Bindings()
    bindings.bind(profiles[0], 5)
    bindings.see([9])
    assert bindings.in_view() is None
    bindings.see([5])
    assert bindings.in_view() is profiles[0]


def test_a_load_in_an_empty_room_passes_over_people_who_have_a_profile(profiles):
    bindings, (ada, bob, cy) = Bindings(), profiles
    bindings.see([1, 2])
    bindings.bind(ada, 1)
    bindings.bind(bob, 2)
    bindings.see([])
    bindings.bind(cy)
    for face_id, expected in [(1, ada), (3, cy), (4, None), (2, bob)]:
        bindings.see([face_id])
        assert bindings.in_view() is expected


def test_a_load_while_the_one_user_looks_away_replaces_their_profile(profiles):
    bindings = Bindings()
    for profile in profiles:
        bindings.see([])
        bindings.bind(profile)
        bindings.see([1])
        assert bindings.in_view() is profile


def test_the_profiles_of_people_who_have_left_do_not_pile_up(nine_point_profile):
    bindings = Bindings()
    for visitor in range(2, 100):
        bindings.see([1, visitor])
        bindings.bind(replace(nine_point_profile), visitor if visitor > 2 else 1)
    assert [face_id for face_id in range(100) if bindings.profile(face_id)] == [1, 95, 96, 97, 98, 99]


def test_a_profile_loaded_at_the_start_waits_out_company_and_the_state_says_so(calibrated):
    for face_ids, expected in [([1, 2], False), ([1], True), ([2, 1], False), ([1, 2], True), ([2], False)]:
        calibrated.calibrator.bindings.see(face_ids)
        assert calibrated.conductor.state().calibrated is expected
