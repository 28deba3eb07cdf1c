from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from emc_gaze.arrays import unit
from emc_gaze.errors import SettingsError
from emc_gaze.faces.finder import FaceFinder
from emc_gaze.geometry.angles import angle_between_rad, angles_from_direction
from emc_gaze.geometry.camera import Intrinsics
from emc_gaze.geometry.mesh import PUPILS
from emc_gaze.geometry.screen import Screen
from emc_gaze_training.simulator import Expression, Pose, Sensor, head_rotation, make_person, make_scene, render
from emc_gaze_training.simulator.anatomy import LID_SHAPES
from emc_gaze_training.simulator.glasses import make_glasses

AHEAD = Pose(origin_m=(0, 0, 0.5), looks_at_m=(0, 0, 0))
WEBCAM = make_scene("test", screen=Screen(), light="even")
# About three pixels a millimetre, on the eyes alone, without faults or reflections.
CLOSE_UP = replace(
    WEBCAM,
    intrinsics=Intrinsics.from_fov(360, 120, 14),
    sensor=Sensor(blur_px=0),
    light=replace(WEBCAM.light, glint=0, screen_glint=0),
)


def shoot(scene, person, pose=AHEAD, **options):
    frame = render(scene, [(person, pose)], **options)
    return frame.rgb, frame.truths[0]


@cache
def painted(person):
    """The same person with white irises on blue eyeballs."""
    looks = person.appearance
    return replace(person, appearance=replace(looks, sclera=np.array([0, 0, 1.0]), iris_map=looks.iris_map | 255))


def eyeball_mask(person, pose):
    """The pixels that change when the eyeballs are painted another colour."""
    return cv2.absdiff(shoot(CLOSE_UP, person, pose)[0], shoot(CLOSE_UP, painted(person), pose)[0]).max(axis=2) > 25


def pupil_centres_px(person, pose):
    """The centres of the two pupils, found as black discs on white irises."""
    rgb, truth = shoot(CLOSE_UP, painted(person), replace(pose, pupil_scale=0.6, lid_offset_mm=1.5))
    y, x = np.mgrid[: rgb.shape[0], : rgb.shape[1]] + 0.5
    discs = [(np.hypot(x - near_x, y - near_y) < 8) & (rgb.max(axis=2) < 70) for near_x, near_y in truth.iris_px]
    return np.array([[x[disc].mean(), y[disc].mean()] for disc in discs]), truth


def test_a_frame_depends_on_its_seeds_and_not_on_earlier_frames(head, person):
    first, _ = shoot(WEBCAM, make_person(7, head=head, glasses=True), index=3)
    shoot(make_scene(1, Intrinsics.from_fov(1280, 720)), person, replace(AHEAD, cover="hand"))
    again = make_person(7, head=head, glasses=True)
    assert np.array_equal(first, shoot(WEBCAM, again, index=3)[0])
    assert not np.array_equal(first, shoot(WEBCAM, again, index=4)[0])


@pytest.mark.parametrize(("target_m", "head_deg"), [((0, 0, 0), (0, 0, 0)), ((0.15, 0.05, 0), (10, -5, 8))])
def test_pupils_are_drawn_where_the_truth_says(person, target_m, head_deg):
    found_px, truth = pupil_centres_px(
        person, replace(AHEAD, looks_at_m=target_m, head_rotation=head_rotation(*head_deg))
    )
    assert np.abs(found_px - truth.iris_px).max() < 1


def test_the_drawn_eyes_turn_by_the_true_angle(person):
    def seen_and_true_rad(target_m):
        found_px, truth = pupil_centres_px(person, replace(AHEAD, looks_at_m=target_m))
        rays, centres_m = unit(CLOSE_UP.intrinsics.rays(found_px)), truth.eye_centres_m
        # A pupil appears 10.5 mm from the centre of its eye.
        along = (rays * centres_m).sum(axis=1)
        pupils_m = rays * (along - np.sqrt(along**2 - (centres_m**2).sum(axis=1) + 0.0105**2))[:, None]
        return angles_from_direction(np.array([(pupils_m - centres_m).sum(axis=0), truth.direction]))

    # Kappa drops out of a difference.
    seen_deg, true_deg = np.degrees(seen_and_true_rad((0.14, -0.1, 0)) - seen_and_true_rad((-0.1, 0, 0)))
    assert true_deg == pytest.approx([27, 10.9], abs=0.1)
    assert seen_deg == pytest.approx(true_deg, abs=2)


def test_a_minus_lens_shrinks_the_eyes_and_the_truth_follows(person):
    glasses = replace(make_glasses(person.template, person.anatomy, 0), reflectance=np.zeros(3))
    flat, strong = (replace(person, glasses=replace(glasses, power_dioptres=power)) for power in (0, -8))
    assert eyeball_mask(strong, AHEAD).sum() < 0.9 * eyeball_mask(flat, AHEAD).sum()
    aside = replace(AHEAD, head_rotation=head_rotation(-18, 0, 0))
    found_px, truth = pupil_centres_px(strong, aside)
    assert np.abs(found_px - truth.iris_px).max() < 1


@pytest.mark.parametrize("lid_shape", LID_SHAPES)
def test_every_lid_shape_opens_and_shuts_fully(head, lid_shape):
    person = make_person(lid_shape, head=head, lid_shape=lid_shape, glasses=False, plain=True)
    assert eyeball_mask(person, AHEAD).sum() > 800
    assert eyeball_mask(person, replace(AHEAD, blink=1)).sum() < 10


def test_looking_down_and_squinting_narrow_the_eyes(person):
    opened = eyeball_mask(person, AHEAD).sum()
    for change in ({"looks_at_m": (0, 0.3, 0)}, {"expression": Expression(squint=1)}):
        assert 0.2 * opened < eyeball_mask(person, replace(AHEAD, **change)).sum() < 0.85 * opened


@pytest.mark.parametrize("cover", ["sunglasses", "hand", "object"])
def test_covered_eyes_are_hidden_in_image_and_truth(person, cover):
    pose = replace(AHEAD, cover=cover)
    assert eyeball_mask(person, pose).sum() < 100
    assert not shoot(CLOSE_UP, person, pose)[1].eyes_visible


@pytest.mark.parametrize("face_only", [False, True])
def test_the_runtime_finds_the_face_where_it_is(person, face_only):
    pose = Pose(origin_m=(0.08, -0.04, 0.6), looks_at_m=(0, 0, 0), head_rotation=head_rotation(15, 12, 10))
    rgb, truth = shoot(WEBCAM, person, pose, face_only=face_only)
    face = FaceFinder().observe(rgb)[0]
    assert truth.eyes_visible
    assert np.abs(face.landmarks_px[PUPILS, :2] - truth.iris_px).max() < 3
    assert face.head.origin_m == pytest.approx(truth.origin_m, abs=0.08)
    assert np.degrees(angle_between_rad(face.head.optical_from_head.T, truth.head_rotation.T)).max() < 10


def test_face_only_draws_the_same_face(person):
    scene = replace(WEBCAM, sensor=Sensor())
    whole, truth = shoot(scene, person)
    (left, top), (right, bottom) = (
        truth.landmarks_px.min(axis=0).astype(int),
        truth.landmarks_px.max(axis=0).astype(int),
    )
    assert cv2.absdiff(whole, shoot(scene, person, face_only=True)[0])[top:bottom, left:right].mean() < 0.5


def test_a_nearer_person_hides_a_farther_one_in_either_order(head, person):
    other = (make_person(2, head=head), replace(AHEAD, origin_m=(0, 0, 3)))
    first, second = render(WEBCAM, [(person, AHEAD), other]), render(WEBCAM, [other, (person, AHEAD)])
    assert np.array_equal(first.rgb, second.rgb)
    assert [truth.eyes_visible for truth in first.truths] == [True, False]
    beside = render(WEBCAM, [(person, AHEAD), (other[0], replace(AHEAD, origin_m=(1.2, 0, 3)))])
    assert beside.truths[1].eyes_visible
    assert not np.array_equal(beside.rgb[:, 500:], first.rgb[:, 500:])


@pytest.mark.parametrize("face_only", [False, True])
def test_someone_outside_the_image_leaves_the_room_empty(person, face_only):
    rgb, truth = shoot(WEBCAM, person, replace(AHEAD, origin_m=(2, 0, 0.5)), face_only=face_only)
    assert np.array_equal(rgb, render(WEBCAM, [], face_only=face_only).rgb)
    assert not truth.eyes_visible


def test_motion_blurs_along_the_motion(person):
    def detail(velocity_m_s):
        rgb, _ = shoot(CLOSE_UP, person, replace(AHEAD, velocity_m_s=velocity_m_s))
        return np.array([(np.diff(rgb.astype(float), axis=axis) ** 2).mean() for axis in (1, 0)])

    across, down = detail((0.4, 0, 0)) / detail((0, 0, 0))
    assert across < 0.6 * down


def test_giving_one_trait_changes_no_other(head):
    bare, wearing = (make_person(5, head=head, glasses=glasses) for glasses in (False, True))
    assert bare.traits | {"glasses": "yes"} == wearing.traits
    assert np.array_equal(bare.anatomy.vertices_mm, wearing.anatomy.vertices_mm)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: replace(AHEAD, origin_m=(0, 0, -0.5)), "in front of the camera"),
        (lambda: replace(AHEAD, looks_at_m=(0, np.nan, 0)), "finite"),
        (lambda: replace(AHEAD, looks_at_m=(0, 0, 0.5)), "from the eyes"),
        (lambda: replace(AHEAD, head_rotation=2 * np.eye(3)), "rotation"),
        (lambda: replace(AHEAD, blink=2), "blink"),
        (lambda: replace(AHEAD, cover="hat"), "sunglasses"),
        (lambda: Expression(smile=3), "0 to 1"),
        (lambda: make_person(0, lid_shape="round"), "monolid"),
        (lambda: make_scene(0, light="disco"), "overhead"),
        (lambda: make_scene(0, replace(WEBCAM.intrinsics, distortion=(0.1, 0, 0, 0))), "pinhole"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(SettingsError, match=message):
        build()
