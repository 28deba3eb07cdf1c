import cv2
import numpy as np
import pytest
from clips import demo_faces, demo_images, demo_truth
from looks import looks

from emc_gaze.faces.finder import FaceFinder
from emc_gaze.faces.follower import Follower
from emc_gaze.geometry.mesh import PUPILS, RIGID


def follower():
    return Follower(demo_images()[10], demo_faces()[10].landmarks_px)


def test_landmarks_move_with_a_small_shift_turn_and_zoom():
    motion = cv2.getRotationMatrix2D((320, 240), 1.0, 1.01) + np.array([[0, 0, 1.5], [0, 0, -1.0]])
    followed_px = follower().follow(cv2.warpAffine(demo_images()[10], motion, (640, 480)))
    expected_px = demo_faces()[10].landmarks_px[:, :2] @ motion[:, :2].T + motion[:, 2]
    assert np.abs(followed_px[RIGID, :2] - expected_px[RIGID]).max() < 0.6


@pytest.mark.parametrize("change", [lambda rgb: np.roll(rgb, 15, axis=1), np.zeros_like, np.flipud])
def test_fast_motion_or_a_poor_match_asks_for_the_mesh(change):
    assert follower().follow(np.ascontiguousarray(change(demo_images()[10]))) is None


@pytest.mark.parametrize("then", [(0.5, 0.9), (0.9, 0.5), None])
def test_a_saccade_or_a_blink_asks_for_the_mesh(then):
    table = looks()
    rgb = table.images[table.at((0.5, 0.4))]
    following = Follower(rgb, FaceFinder().observe(rgb)[0].landmarks_px)
    assert following.follow(rgb) is not None
    assert following.follow(table.images[table.at(then) if then else table.closed]) is None


def test_a_follower_can_note_a_saccade_and_stop_only_for_a_blink():
    table = looks()
    rgb = table.images[table.at((0.5, 0.4))]
    following = Follower(rgb, FaceFinder().observe(rgb)[0].landmarks_px)
    assert following.follow(rgb, stop_at_saccade=False) is not None
    assert not following.eyes_moved
    assert following.follow(table.images[table.at((0.7, 0.4))], stop_at_saccade=False) is not None
    assert following.eyes_moved
    assert following.follow(table.images[table.closed], stop_at_saccade=False) is None


@pytest.mark.parametrize(("keep_eye_pixels", "least", "most"), [(True, 0.1, 0.35), (False, 1, 1.1)])
def test_the_mesh_is_spared_only_where_pixels_tell_the_gaze(monkeypatch, keep_eye_pixels, least, most):
    finder, calls = FaceFinder(mesh_period=10, keep_eye_pixels=keep_eye_pixels), []
    mesh = finder._backend.mesh
    monkeypatch.setattr(finder._backend, "mesh", lambda crop: calls.append(1) or mesh(crop))
    frames = range(216, 330)  # the head moves
    faces = [finder.update(demo_images()[n], demo_truth()[n]["stamp_s"])[0] for n in frames]
    assert least <= len(calls) / len(frames) <= most
    assert abs(sum(not face.carried for face in faces) - len(calls)) <= 2
    apart_px = [face.landmarks_px - demo_faces()[n].landmarks_px for face, n in zip(faces, frames, strict=True)]
    assert np.linalg.norm(np.array(apart_px)[:, RIGID, :2], axis=2).mean() < 1.2


@pytest.mark.parametrize(("then", "pupil_share"), [((0.5, 0.4), 0.5), ((0.7, 0.4), 1.0)], ids=["at rest", "moved"])
def test_a_new_mesh_is_averaged_with_the_carried_one_except_for_eyes_that_moved(then, pupil_share):
    table = looks()
    rgb = table.images[table.at((0.5, 0.4))]
    following = Follower(rgb, FaceFinder().observe(rgb)[0].landmarks_px)
    following.follow(rgb, stop_at_saccade=False)
    carried_px = following.follow(table.images[table.at(then)], stop_at_saccade=False)
    meshed_px = carried_px + np.array([2.0, 0, 0])
    meshed_px[PUPILS, 1] += 3
    change_px = following.merged(carried_px, meshed_px) - carried_px
    assert change_px[:, 0] == pytest.approx(1, abs=1e-3)
    assert change_px[PUPILS, 1] == pytest.approx(3 * pupil_share, abs=1e-3)


@pytest.mark.parametrize(("rate_hz", "fine_period", "carried"), [(30, 1, True), (10, 1, False), (10, 3, True)])
def test_a_slow_camera_gets_a_mesh_on_every_frame_unless_cpu_is_to_be_spared(rate_hz, fine_period, carried):
    finder = FaceFinder(fine_period=fine_period)
    faces = [finder.update(demo_images()[10], number / rate_hz)[0] for number in range(3)]
    assert faces[-1].carried == carried


def test_half_open_lids_are_soon_meshed_again_but_shut_ones_are_not():
    start = next(number for number, row in enumerate(demo_truth()) if row["blink"] > 0)
    rising = next(number for number in range(start + 4, start + 10) if demo_truth()[number]["blink"] < 0.5)

    def meshes_while_held(held):
        finder = FaceFinder(mesh_period=20)
        frames = [*range(start - 10, held), *[held] * 5]
        faces = [finder.update(demo_images()[frame], n / 30)[0] for n, frame in enumerate(frames)][-5:]
        assert all(face.blinking for face in faces[:4])
        return sum(not face.carried for face in faces[1:])

    assert (meshes_while_held(rising), meshes_while_held(start + 3)) == (1, 0)


def blink_between(before, after, shut_frames):
    table, finder = looks(), FaceFinder(mesh_period=30)
    rows = [table.at(before)] * 3 + [table.closed] * shut_frames + [table.at(after)] * 2
    return [finder.update(table.images[row], number / 30)[0] for number, row in enumerate(rows)]


def test_after_a_blink_the_landmarks_from_before_it_carry_on():
    faces = blink_between((0.5, 0.4), (0.5, 0.4), 6)
    assert [face.blinking for face in faces] == [False] * 3 + [True] * 6 + [False] * 2
    assert faces[-2].carried
    meshed_anew = blink_between((0.5, 0.4), (0.5, 0.4), 20)[-1]
    kept_px, anew_px = (np.abs(face.landmarks_px - faces[2].landmarks_px).mean() for face in (faces[-1], meshed_anew))
    assert kept_px < anew_px / 3


@pytest.mark.parametrize(("after", "shut_frames"), [((0.9, 0.5), 6), ((0.5, 0.4), 20)], ids=["saccade", "long"])
def test_eyes_that_open_on_another_place_or_much_later_get_a_new_mesh(after, shut_frames):
    assert not blink_between((0.5, 0.4), after, shut_frames)[-2].carried


def meshed_frames(images, **settings):
    finder = FaceFinder(**settings)
    return [number for number, rgb in enumerate(images) if not finder.update(rgb, number / 30)[0].carried]


def test_a_new_face_is_meshed_often_and_one_that_keeps_still_seldom():
    assert meshed_frames([looks().images[0]] * 90) == [0, 8, 16, 24, 54, 84]


def test_a_saccade_or_a_turn_brings_the_next_mesh_forward():
    table = looks()
    rgb, aside = table.images[table.at((0.5, 0.4))], table.images[table.at((0.7, 0.4))]
    turned = [cv2.warpAffine(rgb, cv2.getRotationMatrix2D((320, 240), n / 2, 1), (640, 480)) for n in range(1, 7)]
    assert 36 <= meshed_frames([rgb] * 36 + [aside] * 6)[-1] < 40
    assert meshed_frames([rgb] * 36 + turned)[-1] >= 36
