"""Two rendered people take turns in one seat, in front of a `Tracker` with its default settings."""

import gc
import weakref
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from looks import looks, stranger, together

from emc_gaze import CalibrationError, Target, Tracker
from emc_gaze.calibration.conductor import Conductor
from emc_gaze.calibration.routines.job import Request
from emc_gaze.calibration.routines.patterns import grid
from emc_gaze.errors import ErrorCode
from emc_gaze.storage.profile import read_profile
from emc_gaze.storage.session import load_session

CENTRE = (0.5, 0.5)
EMPTY = np.full((480, 640, 3), 120, np.uint8)
ADA, BOB = looks, stranger


def image(person, point=CENTRE):
    return person().images[person().at(point)]


@cache
def stills(person):
    observer = Tracker()
    return [(observer.observe(image(person, point))[0], point) for point in grid(9)]


@cache
def profile_of(person):
    return Tracker(looks().screen).calibrate(stills(person))


def shown(faces):
    """Whose these faces are, told by their eyes' colour and so without the check under test."""

    def person(face):
        region = face.eye_region
        x_px, y_px = (face.landmarks_px[[469, 471, 474, 476], :2] + face.landmarks_px[[468, 468, 473, 473], :2]).T / 2
        red, _, blue = region.rgb[(y_px - region.top_px).astype(int), (x_px - region.left_px).astype(int)].mean(axis=0)
        return BOB if blue > 0.85 * red else ADA

    return {person(face) for face in faces}


def shown_in(samples):
    return shown(sample.face for sample in samples)


class Seat:
    def __init__(self, folder, **settings):
        folders = {"profile_dir": str(folder / "profiles"), "session_dir": str(folder / "sessions")}
        self.tracker = Tracker(looks().screen, routine_time_scale=0.1, **folders | settings)
        self.calibrator, self.conductor = self.tracker.calibrator, Conductor(self.tracker.calibrator)
        self.now_s = 100.0

    def show(self, rgb, frames=3, step_s=1 / 30):
        """The gazes of each frame."""
        seen = []
        for _ in range(frames):
            self.now_s += step_s
            seen.append(self.tracker.process(rgb, self.now_s))
            self.conductor.feed(self.tracker.faces, self.now_s)
        return seen

    def calibrated(self, rgb, frames=3):
        """The values that the largest face's flag takes."""
        return {gazes[0].calibrated for gazes in self.show(rgb, frames) if gazes}

    def empty(self, seconds=2):
        self.show(EMPTY, 2, seconds / 2)
        self.now_s += 2  # so that the next face is searched for at once

    def enrol(self, person):
        self.show(image(person))
        self.tracker.use_profile(profile_of(person))

    def run(self, job, person, steps=None):
        while not job.done and len(job.runner.takes) != steps:
            self.show(image(person, job.runner.cue(self.now_s).point), 1)
        return job

    def start(self, routine, **options):
        return self.conductor.start(Request(routine=routine, **options), self.now_s)

    def saved(self, name):
        return shown_in(read_profile(self.calibrator.folder.path(name))[1])

    @property
    def standing(self):
        return self.conductor.state().standing


@pytest.fixture
def seat(tmp_path):
    return Seat(tmp_path)


def refusal(request, *arguments):
    with pytest.raises(CalibrationError) as caught:
        request(*arguments)
    return caught.value.code


def test_the_eyes_colour_tells_the_two_apart():
    assert [shown_in(profile_of(person).samples) for person in (ADA, BOB)] == [{ADA}, {BOB}]


@pytest.mark.parametrize("preset", ["default", "full", "frugal"])
@pytest.mark.parametrize("empty_frames", [0, 10])
def test_a_face_that_appears_where_another_was_starts_afresh(tmp_path, preset, empty_frames):
    seat, alone = Seat(tmp_path, preset=preset), Seat(tmp_path, preset=preset)
    ada_id = seat.show(image(ADA, (0.1, 0.1)), 12)[-1][0].face_id
    seat.show(EMPTY, empty_frames)
    after = [gazes[0] for gazes in seat.show(image(BOB, (0.9, 0.9)), 10) if gazes]
    expected = [gazes[0] for gazes in alone.show(image(BOB, (0.9, 0.9)), 10)]
    assert len(after) >= 7
    assert {gaze.face_id for gaze in after} == {ada_id + 1}
    for gaze, fresh in zip(after, expected, strict=False):
        assert np.degrees(np.linalg.norm(gaze.direction - fresh.direction)) < 1.5


def test_a_blink_and_a_turn_of_the_head_keep_the_id(seat):
    rows = [looks().at(CENTRE), looks().closed, looks().at((0, 1)), *looks().moving, looks().closed, 0]
    assert {gaze.face_id for row in rows for (gaze,) in seat.show(looks().images[row])} == {1}


def test_a_stranger_gets_no_profile_and_cannot_save_it_and_its_owner_has_it_back_at_once(seat):
    seat.enrol(ADA)
    assert (seat.calibrated(image(ADA)), seat.standing) == ({True}, "matches")
    seat.empty()
    assert (seat.calibrated(image(BOB), 60), seat.standing) == ({False}, "other_face")
    assert not seat.conductor.state().calibrated
    assert refusal(seat.calibrator.save, "bob") is ErrorCode.NO_PROFILE
    assert refusal(seat.start, "touch_up") is ErrorCode.NO_PROFILE
    assert refusal(seat.conductor.click, CENTRE, seat.now_s) is ErrorCode.NO_PROFILE
    assert seat.calibrator.reset() == 0
    seat.empty()
    assert seat.calibrated(image(ADA, (0.9, 0.1))) == {True}


def test_a_passer_by_does_not_cost_the_owner_their_calibration(seat):
    seat.enrol(ADA)
    assert [gaze.calibrated for gaze in seat.show(together(image(ADA), image(BOB)), 20)[-1]] == [True, False]
    seat.empty()
    assert [gaze.calibrated for gaze in seat.show(together(image(BOB), image(ADA)), 20)[-1]] == [False, True]


def test_a_profile_from_the_start_waits_for_its_owner_however_long(seat):
    seat.tracker.use_profile(profile_of(ADA))
    assert seat.calibrated(image(BOB)) == {False}
    seat.empty(5000)
    assert seat.calibrated(image(ADA)) == {True}


def test_a_calibration_from_stills_does_not_go_to_whoever_is_in_view(seat):
    seat.show(image(BOB))
    seat.tracker.calibrate(stills(ADA))
    assert (seat.calibrated(image(BOB)), seat.calibrated(image(ADA))) == ({False}, {True})


def test_with_two_profiles_each_request_means_the_face_in_view(seat):
    seat.enrol(ADA)
    seat.calibrator.save("ada")
    seat.enrol(BOB)
    seat.calibrator.save("bob")
    seat.show(image(ADA))
    assert seat.conductor.state().profile_name == "ada"
    seat.calibrator.save("ada")
    assert (seat.saved("ada"), seat.saved("bob")) == ({ADA}, {BOB})
    seat.empty()
    assert (seat.standing, refusal(seat.calibrator.save, "ada")) == ("several", ErrorCode.NO_PROFILE)
    assert refusal(seat.calibrator.reset) is ErrorCode.BAD_REQUEST
    seat.show(image(ADA))
    assert seat.calibrator.reset() == 1
    assert (seat.calibrated(image(ADA)), seat.calibrated(image(BOB))) == ({False}, {True})
    seat.empty()
    seat.calibrator.save("only")
    assert seat.saved("only") == {BOB}
    seat.enrol(ADA)
    assert seat.calibrator.reset(everyone=True) == 2


def test_a_load_for_another_face_is_obeyed_and_flagged_and_goes_no_further(seat):
    seat.show(image(BOB))
    seat.tracker.use_profile(profile_of(ADA))
    assert (seat.calibrated(image(BOB), 20), seat.standing) == ({True}, "mismatch")
    assert refusal(seat.calibrator.save, "bob") is ErrorCode.NO_PROFILE
    assert refusal(seat.start, "touch_up") is ErrorCode.NO_PROFILE
    seat.empty()
    assert (seat.calibrated(image(BOB)), seat.calibrated(image(ADA))) == ({False}, {True})


def test_a_strangers_clicks_do_not_stay_in_the_owners_calibration(seat):
    seat.show(image(BOB))
    seat.tracker.use_profile(profile_of(ADA))
    seat.show(image(BOB))
    seat.conductor.click(CENTRE, seat.now_s)
    assert seat.calibrator.owners.meant().profile is not profile_of(ADA)
    seat.empty()
    seat.show(image(ADA))
    assert seat.calibrator.owners.meant().profile is profile_of(ADA)


def test_loading_a_profile_again_makes_no_copy_and_keeps_it_named_at_start(seat):
    seat.tracker.use_profile(profile_of(ADA))
    for person in (BOB, BOB, ADA):
        seat.show(image(person))
        seat.tracker.use_profile(replace(profile_of(ADA)))
        seat.empty(700)
    assert seat.standing == "away"


def test_one_persons_discard_spares_anothers_draft(seat):
    seat.enrol(BOB)
    seat.calibrator.start()
    collection = seat.calibrator.collect(Target(point=CENTRE), seat.now_s)
    while not collection.done:
        seat.show(image(ADA), 1)
    seat.show(image(BOB))
    assert seat.calibrator.reset() == 1
    assert shown_in(seat.calibrator.fit().samples) == {ADA}


def test_a_touch_up_adds_no_pictures_to_a_profile_that_has_none(seat):
    blind = Tracker(looks().screen).calibrate([(replace(face, eye_region=None), at) for face, at in stills(ADA)])
    seat.tracker.use_profile(blind)
    seat.show(image(BOB))
    touched_up = seat.run(seat.start("touch_up"), BOB).profile
    assert len(touched_up.samples) > len(blind.samples)
    assert all(sample.face.eye_region is None for sample in touched_up.samples)


def test_with_a_single_user_a_fit_does_not_vouch_for_whoever_sits_there(tmp_path):
    seat = Seat(tmp_path, single_user=True)
    seat.run(seat.run(seat.start("grid9"), ADA, steps=8), BOB).outcome()
    assert (shown_in(seat.calibrator.owners.meant().profile.samples), seat.standing) == ({ADA}, "mismatch")


def test_in_company_a_load_goes_to_the_face_that_matches(seat):
    both = together(image(BOB), image(ADA))
    seat.show(both, 20)
    seat.tracker.use_profile(profile_of(ADA))
    assert [gaze.calibrated for gaze in seat.show(both)[-1]] == [False, True]


def test_a_new_calibration_replaces_only_the_same_persons(seat):
    seat.enrol(BOB)
    seat.enrol(ADA)
    seat.empty()
    new = seat.tracker.calibrate(stills(ADA))
    assert [each.profile for each in seat.calibrator.owners.calibrations] == [profile_of(BOB), new]


def test_a_routine_stops_when_its_person_is_replaced(seat):
    job = seat.run(seat.run(seat.start("grid9"), ADA, steps=4), BOB)
    assert (job.error.code, "has left" in str(job.error)) == (ErrorCode.NO_FACE, True)
    assert shown_in(sample for take in job.takes.values() for sample, _ in take.frames) == {ADA}
    assert not seat.calibrator.owners.calibrations


def test_a_routine_goes_on_when_its_person_comes_back(seat):
    job = seat.run(seat.start("grid5"), ADA, steps=2)
    seat.show(EMPTY, 60)
    seat.run(job, ADA).outcome()
    assert len({sample.face.face_id for sample in job.profile.samples}) == 2
    assert seat.calibrated(image(ADA)) == {True}


def test_a_touch_up_that_began_in_an_empty_room_takes_no_stranger(seat):
    seat.enrol(ADA)
    seat.empty()
    assert seat.run(seat.start("touch_up"), BOB).error.code is ErrorCode.NO_FACE
    assert [each.profile for each in seat.calibrator.owners.calibrations] == [profile_of(ADA)]


def test_a_recording_keeps_only_the_person_who_consented(seat, tmp_path):
    job = seat.run(seat.run(seat.start("record", consent=True, eye_pixels=True), ADA, steps=3), BOB)
    assert job.error.code is ErrorCode.NO_FACE
    (path,) = (tmp_path / "sessions").glob("*.npz")
    session = load_session(path)
    assert (shown_in(session.samples), session.traits["complete"]) == ({ADA}, False)


def test_a_paced_calibration_keeps_to_its_person_and_waits_for_them(seat):
    def collect(person, point):
        collection = seat.calibrator.collect(Target(point=point), seat.now_s)
        while not collection.done:
            seat.show(image(person, point), 1)
        return collection.error

    seat.calibrator.start()
    assert [collect(ADA, point) for point in grid(5)] == [None] * 5
    assert collect(BOB, (0.5, 0.1)).code is ErrorCode.NO_FACE
    assert shown_in(seat.calibrator.fit().samples) == {ADA}
    assert (seat.calibrated(image(BOB)), seat.calibrated(image(ADA))) == ({False}, {True})


def test_stills_of_two_people_make_no_profile(seat):
    assert refusal(seat.tracker.calibrate, stills(ADA)[:7] + stills(BOB)[7:]) is ErrorCode.BAD_REQUEST
    one_stray = seat.tracker.calibrate(stills(ADA)[:8] + stills(BOB)[8:])
    assert (len(one_stray.samples), shown_in(one_stray.samples)) == (8, {ADA})


def calibrated_by_every_route(seat):
    """Weak references to the eye pictures of a paced calibration and of a routine with a validation."""
    seat.calibrator.start()
    collection = seat.calibrator.collect(Target(point=CENTRE), seat.now_s)
    while not collection.done:
        seat.show(image(ADA), 1)
    samples = seat.calibrator.fit().samples
    seat.calibrator.save("paced")
    samples += seat.run(seat.start("grid5"), ADA).profile.samples
    seat.run(seat.start("validate", points=[(0.3, 0.3)]), ADA).outcome()
    seat.calibrator.save("ada")
    seat.show(image(ADA))
    return [weakref.ref(sample.face.eye_region) for sample in samples]


def held(pictures):
    gc.collect()
    return sum(picture() is not None for picture in pictures)


def test_after_ten_minutes_away_no_picture_is_left_in_memory(seat):
    pictures = calibrated_by_every_route(seat)
    seat.show(EMPTY)
    seat.empty(590)
    assert held(pictures) == len(pictures)
    seat.empty(10)
    assert held(pictures) == 0
    assert (seat.calibrated(image(ADA)), seat.standing) == ({False}, "none")


def test_time_in_view_and_a_jump_of_the_clock_do_not_count_as_away(seat):
    seat.enrol(ADA)
    assert all(gazes[0].calibrated for gazes in seat.show(image(ADA), 3, step_s=700))


def test_deleting_a_profile_takes_its_pictures_out_of_memory_even_after_a_touch_up(seat):
    pictures = calibrated_by_every_route(seat)
    seat.run(seat.start("touch_up"), ADA).outcome()
    seat.show(image(ADA))
    seat.calibrator.delete("paced")
    assert seat.conductor.state().calibrated
    seat.calibrator.delete("ada")
    assert held(pictures) == 0


def test_deleting_one_of_two_names_keeps_the_other_in_use(seat):
    seat.enrol(ADA)
    for name in ("draft", "ada"):
        seat.calibrator.save(name)
    seat.calibrator.delete("draft")
    assert seat.conductor.state().profile_name == "ada"


@pytest.mark.parametrize("settings", [{"keep_eye_pixels": False}, {"model": "emc"}])
@pytest.mark.parametrize("single_user", [False, True])
def test_without_eye_pixels_a_profile_stays_with_its_id_unless_there_is_a_single_user(tmp_path, settings, single_user):
    seat = Seat(tmp_path, single_user=single_user, **settings)
    profile_of(ADA).save(tmp_path / "ada.npz")
    seat.tracker.load_profile(tmp_path / "ada.npz")
    assert (seat.calibrated(image(ADA)), seat.standing) == ({True}, "unchecked")
    seat.empty()
    assert seat.calibrated(image(ADA)) == {single_user}
    assert seat.standing == ("unchecked" if single_user else "no_check")
    seat.empty()
    assert not any(gaze.calibrated for gaze in seat.show(together(image(BOB), image(ADA)), 1)[0][1:])


def test_a_single_users_profile_follows_any_lone_face_but_is_not_saved_as_theirs(tmp_path):
    seat = Seat(tmp_path, single_user=True)
    seat.enrol(ADA)
    assert (seat.calibrated(image(BOB)), seat.standing) == ({True}, "mismatch")
    assert refusal(seat.calibrator.save, "bob") is ErrorCode.NO_PROFILE


def test_a_profile_for_an_absent_id_waits_for_that_id(seat):
    seat.tracker.use_profile(profile_of(ADA), 2)
    assert seat.calibrated(image(BOB)) == {False}
    seat.empty()
    assert seat.calibrated(image(BOB)) == {True}


def test_the_calibrations_of_people_who_have_left_do_not_pile_up(seat):
    seat.show(EMPTY)
    for face_id in range(10, 20):
        seat.tracker.use_profile(profile_of(BOB), face_id)
        seat.show(EMPTY, 1, step_s=1)
    assert [each.person.face_id for each in seat.calibrator.owners.calibrations] == [16, 17, 18, 19]
