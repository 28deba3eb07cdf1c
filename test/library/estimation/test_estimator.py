from dataclasses import replace

import cv2
import numpy as np
import pytest
from clips import demo_faces, demo_images, demo_truth
from scipy.spatial.transform import Rotation

from emc_gaze import GazeError, Reason, Settings, Tracker
from emc_gaze.estimation import model as model_module
from emc_gaze.estimation.estimator import Estimator
from emc_gaze.estimation.model import Model
from emc_gaze.estimation.stills import read_still
from emc_gaze.faces.face import cut_eye_region
from emc_gaze.faces.finder import FaceFinder


def run(faces, preset="default", **overrides):
    settings = Settings.from_preset(preset, **overrides)
    estimator = Estimator(Model(settings.model), settings)
    return [estimator.update([face])[0] for face in faces]


def fine_frames(features):
    return [n for n, entry in enumerate(features) if n == 0 or entry.fine is not features[n - 1].fine]


@pytest.mark.parametrize("period", [1, 3, 5])
def test_patches_are_cut_only_on_every_nth_frame(monkeypatch, period):
    cut_at, cut = [], model_module.cut_patches
    monkeypatch.setattr(model_module, "cut_patches", lambda face, *rest: cut_at.append(face) or cut(face, *rest))
    faces = demo_faces()[:60]
    features = run(faces, "lipe", fine_period=period)
    assert list(dict.fromkeys(cut_at)) == faces[::period]
    assert fine_frames(features) == list(range(0, 60, period))
    assert len({id(entry.coarse) for entry in features}) == 60


def test_lids_that_fall_between_two_meshes_give_no_valid_gaze():
    start = next(number for number, row in enumerate(demo_truth()) if not row["eyes_visible"])
    face = demo_faces()[start - 2]
    carried = [
        replace(face, carried=True, stamp_s=n / 30, eye_region=cut_eye_region(demo_images()[n], face.landmarks_px))
        for n in (start - 1, start)
    ]
    assert [entry.reason for entry in run([face, *carried])] == [Reason.OK, Reason.OK, Reason.EYES_HIDDEN]


def test_eyes_that_stay_shut_between_meshes_are_not_read():
    first, later = demo_faces()[10], demo_faces()[200]
    shut = replace(later, stamp_s=first.stamp_s + 0.03, carried=True, blinking=True)
    opened, held, again = run([first, shut, replace(shut, stamp_s=first.stamp_s + 0.06, carried=False)])
    assert held.reason is Reason.BLINK
    assert held.fine.angles_rad is opened.fine.angles_rad
    assert (held.fine.head_state == later.head.state).all()
    assert np.hypot(*(again.fine.angles_rad - opened.fine.angles_rad)) > 0.1


def test_the_lipe_preset_is_the_published_scheme():
    settings = Settings.from_preset("lipe")
    layout = Model(settings.model).fine.layout
    assert (settings.fine_period, settings.blend, settings.fine_on_saccade) == (3, "mix", False)
    assert (layout.anchor, layout.height_px, 2 * layout.width_px) == ("pupil", 8, 4 * 8)


def test_the_coarse_weight_rises_when_the_eyes_move():
    features = run(demo_faces()[:216], "lipe")
    between = [n for n in range(3, 216) if n % 3]
    moved = np.array(
        [any(row["movement"] == "saccade" for row in demo_truth()[n - n % 3 + 1 : n + 1]) for n in between]
    )
    weights = np.array([features[n].coarse_weight for n in between])
    assert weights[moved].mean() > 0.7
    assert np.median(weights[~moved]) < 0.2


def test_a_saccade_runs_the_fine_branch_at_once():
    truth, fresh = demo_truth()[:216], set(fine_frames(run(demo_faces()[:216], fine_period=3)))
    jumps = [n for n in range(1, 216) if np.hypot(*np.subtract(truth[n]["point"], truth[n - 1]["point"])) > 0.25]
    open_eyed = [n for n in jumps if truth[n]["blink"] == 0]
    assert len(open_eyed) > 3
    assert set(open_eyed) <= fresh
    assert len(fresh) < 216 / 2


def test_a_carried_face_takes_its_motion_from_the_pixels_alone():
    first, later = demo_faces()[10], demo_faces()[200]
    meshed, carried = run([first, replace(later, stamp_s=first.stamp_s + 0.03, carried=True)])
    moved_rad = carried.fine.angles_rad - meshed.fine.angles_rad
    assert np.hypot(*moved_rad) > 0.1
    assert carried.coarse.embedding is meshed.coarse.embedding
    assert carried.coarse.angles_rad - meshed.coarse.angles_rad == pytest.approx(moved_rad, abs=1e-6)
    assert (carried.coarse.head_state == later.head.state).all()


def test_between_fine_frames_the_landmarks_are_read_only_of_a_new_mesh():
    first, later = demo_faces()[10], demo_faces()[200]
    carried = replace(later, stamp_s=first.stamp_s + 0.03, carried=True)
    meshed, held, again = run([first, carried, replace(later, stamp_s=first.stamp_s + 0.06)], fine_period=3)
    assert held.coarse.angles_rad is meshed.coarse.angles_rad
    assert (held.coarse.head_state == later.head.state).all()
    assert np.hypot(*(again.coarse.angles_rad - meshed.coarse.angles_rad)) > 0.1


def test_faces_in_one_batch_get_what_they_would_alone():
    faces = [replace(demo_faces()[n], face_id=n) for n in (10, 100, 200)]
    faces[1] = replace(faces[1], eye_region=None)
    together = Estimator(Model("multirate"), Settings()).update(faces)
    assert together[1].fine is None
    for row in (0, 2):
        assert together[row].fine.angles_rad == pytest.approx(run([faces[row]])[0].fine.angles_rad, abs=1e-5)


def test_a_face_without_pixels_gets_the_coarse_branch_alone():
    (features,) = run([replace(demo_faces()[0], eye_region=None)])
    assert features.fine is None
    assert features.reason is Reason.OK


def test_covered_eyes_are_not_valid():
    rgb, face = demo_images()[10].copy(), demo_faces()[10]
    (left, top), (right, bottom) = face.landmarks_px[[71, 346], :2].astype(int)
    rgb[top:bottom, left : right + 10] = 25
    assert read_still(Model("multirate"), FaceFinder().observe(rgb)[0]).reason in (Reason.EYES_HIDDEN, Reason.BLINK)


def test_tiny_eyes_are_reported():
    face = demo_faces()[0]
    far = replace(face, landmarks_px=face.landmarks_px / 6)
    assert read_still(Model("multirate"), far).reason is Reason.EYES_TOO_SMALL


def turned(face, yaw_deg, **changes):
    centre_px = face.landmarks_px.mean(axis=0)
    turn = Rotation.from_euler("y", yaw_deg, degrees=True)
    return replace(face, landmarks_px=(turn.apply(face.landmarks_px - centre_px) + centre_px).astype("f"), **changes)


def test_a_face_in_profile_stays_turned_while_the_mesh_wavers():
    face = replace(demo_faces()[10], eye_region=None)
    faces = [turned(face, yaw_deg, stamp_s=n / 30) for n, yaw_deg in enumerate([70, 52, 70, 50, 20])]
    assert [entry.reason is Reason.HEAD_TURNED for entry in run(faces)] == [True] * 4 + [False]
    assert run(faces[3:4])[0].reason is not Reason.HEAD_TURNED


def test_a_turned_face_whose_eyes_are_unclear_counts_as_turned_too_far():
    face = demo_faces()[10]
    blurred = replace(face.eye_region, rgb=cv2.blur(face.eye_region.rgb, (25, 25)))
    assert read_still(Model("multirate"), turned(face, 46, eye_region=blurred)).reason is Reason.HEAD_TURNED


def test_features_of_another_model_are_refused():
    with pytest.raises(GazeError, match="same `model`"):
        Tracker(model="emc").calibrator.apply(run(demo_faces()[:1]))
