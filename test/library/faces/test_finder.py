import csv
import sys

import cv2
import numpy as np
import pytest
from clips import demo_faces, demo_images

from emc_gaze.camera.sources import VideoSource
from emc_gaze.errors import ImageError
from emc_gaze.faces.finder import FaceFinder
from emc_gaze.geometry.mesh import MIRRORED, PUPILS


@pytest.fixture(scope="module")
def rgb():
    return demo_images()[0]


def placed(rgb, *faces):
    """A wide image with the face at each (left_px, scale)."""
    canvas = np.full((480, 1280, 3), 90, np.uint8)
    for left_px, scale in faces:
        patch = cv2.resize(rgb[:, 170:470], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        canvas[: patch.shape[0], left_px : left_px + patch.shape[1]] = patch
    return canvas


def test_one_face_keeps_one_id_through_the_clip():
    assert {face.face_id for face in demo_faces()} == {1}


def test_a_mirrored_still_gives_the_mirrored_landmarks(rgb):
    plain_px, mirrored_px = (FaceFinder().observe(image)[0].landmarks_px for image in (rgb, rgb[:, ::-1]))
    assert (MIRRORED[MIRRORED] == np.arange(len(MIRRORED))).all()
    assert np.linalg.norm(mirrored_px[MIRRORED] * (-1, 1, 1) + (640, 0, 0) - plain_px, axis=1).mean() < 0.6


def test_a_still_does_not_depend_on_earlier_calls(rgb):
    finder = FaceFinder()
    first = finder.observe(rgb)[0]
    finder.update(np.roll(rgb, 90, axis=1), 0.0)
    assert np.array_equal(finder.observe(rgb)[0].landmarks_px, first.landmarks_px)


def test_faces_come_largest_first_and_keep_their_ids(rgb):
    finder, seen = FaceFinder(), []
    for frame in range(25):
        faces = finder.update(placed(rgb, (100 + 6 * frame, 0.7), (900 - 6 * frame, 1)), frame / 30)
        seen.append(tuple((face.face_id, face.landmarks_px[1, 0] > 640) for face in faces))
    assert seen[-1] == ((1, True), (2, False))
    assert set(seen) <= {seen[-1], seen[-1][:1]}


def test_an_id_survives_a_short_absence_but_not_a_long_one(rgb):
    finder, empty = FaceFinder(), np.zeros_like(rgb)
    frames = [rgb] * 3 + [empty] * 15 + [rgb] * 10 + [empty] * 60 + [rgb] * 10
    ids = [[face.face_id for face in finder.update(image, n / 30)] for n, image in enumerate(frames)]
    assert (ids[2], ids[10], ids[27], ids[-1]) == ([1], [], [1], [2])


def test_a_small_face_that_was_hidden_is_back_before_the_next_search(rgb):
    finder, shown = FaceFinder(search_period_s=0.33), placed(rgb, (500, 0.4))
    frames = [shown] * 15 + [placed(rgb)] * 30 + [shown] * 5
    ids = [[face.face_id for face in finder.update(image, n / 30)] for n, image in enumerate(frames)]
    assert (ids[14], ids[44], ids[-1]) == ([1], [], [1])


@pytest.mark.parametrize("left_px", [20, 590, 1150])
def test_a_face_as_small_as_at_three_metres_is_found_anywhere_in_a_large_image(rgb, left_px):
    scale = 30 / demo_faces()[0].eye_span_px
    (face,) = FaceFinder().observe(np.pad(placed(rgb, (left_px, scale)), [(240, 0), (0, 0), (0, 0)], mode="edge"))
    assert face.eye_span_px == pytest.approx(30, rel=0.15)


def test_two_real_clips_side_by_side_keep_two_ids(shared):
    finder, seen = FaceFinder(), []
    clips = [VideoSource(shared / "data/clips" / name) for name in ("expressive.mp4", "single_face.mp4")]
    for number, frames in enumerate(zip(*clips, strict=False)):
        left, right = (cv2.resize(each.rgb, None, fx=360 / len(each.rgb), fy=360 / len(each.rgb)) for each in frames)
        faces = finder.update(np.hstack([left, right]), number / 30)
        seen.append(frozenset((face.face_id, face.landmarks_px[1, 0] > left.shape[1]) for face in faces))
    assert len(seen) > 60
    assert {side for _, side in seen[-1]} == {False, True}
    assert len(frozenset.union(*seen)) == 2
    assert set(seen[15:]) == {seen[-1]}


@pytest.mark.parametrize("jump_px", [25, 50, 80, 120])
def test_landmarks_do_not_stick_after_a_jump(rgb, jump_px):
    finder = FaceFinder()
    before = finder.update(rgb, 0.0)[0]
    (after,) = finder.update(np.roll(rgb, jump_px, axis=1), 1 / 30)
    moved_px = (after.landmarks_px - before.landmarks_px)[PUPILS, :2]
    assert np.abs(moved_px - (jump_px, 0)).max() < 2


def test_the_eye_region_is_a_copy_of_the_cameras_pixels(rgb):
    face = demo_faces()[0]
    region = face.eye_region
    height_px, width_px = region.rgb.shape[:2]
    assert np.array_equal(region.rgb, rgb[region.top_px :, region.left_px :][:height_px, :width_px])
    assert not np.shares_memory(region.rgb, rgb)
    assert width_px > 1.5 * face.eye_span_px


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (None, "NumPy array"),
        (np.zeros((480, 640), np.uint8), "RGB"),
        (np.zeros((480, 640, 3)), "uint8"),
        (np.zeros((4, 4, 3), np.uint8), "4x4"),
        (np.broadcast_to(np.uint8(0), (5000, 5000, 3)), "too large"),
    ],
)
def test_an_unusable_image_names_the_cause(image, cause):
    with pytest.raises(ImageError, match=cause):
        FaceFinder().observe(image)


@pytest.mark.parametrize("backend", ["mediapipe", "litert"])
def test_pupils_of_real_portraits_lie_where_they_were_marked(shared, monkeypatch, backend):
    if backend == "mediapipe" and sys.version_info >= (3, 13):
        pytest.skip("MediaPipe's wheels with models stop at Python 3.12")
    monkeypatch.setenv("EMC_GAZE_MODEL_DIR", str(shared / "models"))
    folder, finder, errors = shared / "data/portraits", FaceFinder(backend=backend, max_faces=1), []
    with (folder / "pupils.csv").open() as file:
        rows = list(csv.reader(file))[1:31]
    for name, *numbers in rows:
        faces = finder.observe(cv2.cvtColor(cv2.imread(str(folder / name)), cv2.COLOR_BGR2RGB))
        marked_px = np.array(sorted(np.reshape(numbers, (2, 2)).astype(float).tolist()))
        error_px = np.linalg.norm(faces[0].landmarks_px[PUPILS, :2] - marked_px, axis=1).max() if faces else np.inf
        errors.append(error_px / np.linalg.norm(marked_px[0] - marked_px[1]))
    assert np.quantile(errors, 0.8, method="lower") < 0.05


def test_no_frame_of_a_clip_without_faces_passes_for_one(shared):
    finder = FaceFinder()
    assert not any(finder.observe(frame.rgb) for frame in VideoSource(shared / "data/clips/no_face.mp4"))


@pytest.mark.parametrize("name", ["p1/run10/image14.jpg", "p1/run02/image5.jpg"])
def test_a_spectacle_lens_does_not_take_the_place_of_its_wearer(shared, monkeypatch, name):
    monkeypatch.setenv("EMC_GAZE_MODEL_DIR", str(shared / "models"))
    rgb = cv2.cvtColor(cv2.imread(str(shared / "data/clickdots" / name)), cv2.COLOR_BGR2RGB)
    finder = FaceFinder(backend="litert", search_period_s=0.0)
    faces = finder.observe(rgb) + [face for number in range(3) for face in finder.update(rgb, number / 30)]
    assert [face.eye_span_px > 110 for face in faces] == [True] * 4


def test_an_upside_down_face_is_meshed_the_right_way_up():
    rgb = demo_images()[10]
    [upright], [turned] = FaceFinder().observe(rgb), FaceFinder().update(rgb[::-1, ::-1], 0.0)
    turned_back_px = rgb.shape[1::-1] - turned.landmarks_px[:, :2]
    assert np.abs(turned_back_px - upright.landmarks_px[:, :2]).mean() < 2


def test_a_nearer_face_takes_the_place_of_the_farthest():
    face = demo_images()[10][60:420, 170:470]
    rgb, finder = np.full((480, 900, 3), 110, np.uint8), FaceFinder()
    for top, left in ((0, 0), (0, 200), (240, 0), (240, 200)):
        rgb[top : top + 216, left : left + 180] = cv2.resize(face, (180, 216), interpolation=cv2.INTER_AREA)
    before = [finder.update(rgb, number / 10) for number in range(40)][-1]
    rgb[60:420, 520:820] = face
    after = [finder.update(rgb, number / 10) for number in range(40, 50)][-1]
    assert (len(before), len(after)) == (4, 4)
    assert after[0].landmarks_px[4, 0] > 520
    assert {each.face_id for each in after[1:]} < {each.face_id for each in before}
