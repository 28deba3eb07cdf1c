"""Following a face in the browser: optical flow between meshes, and its id."""

import base64

import cv2
import numpy as np
from looks import looks, stranger

from emc_gaze.faces.finder import FaceFinder
from emc_gaze.faces.follower import Follower
from emc_gaze.geometry.camera import DEFAULT_FOV_DEG


def png(rgb):
    return base64.b64encode(cv2.imencode(".png", rgb[..., ::-1])[1]).decode()


def test_flow_carries_a_face_as_python_does_but_not_through_a_change_of_eyes_or_person(open_tab, landmarker):
    table = looks()
    rgb, aside, shut = (table.images[row] for row in (table.at((0.5, 0.5)), table.at((0.9, 0.5)), table.closed))
    other = stranger().images[stranger().at((0.5, 0.5))]
    motion = cv2.getRotationMatrix2D((320, 240), 1.0, 1.01) + np.array([[0, 0, 1.5], [0, 0, -1.0]])
    moved = cv2.warpAffine(rgb, motion, (640, 480))
    landmarks_px = FaceFinder().observe(rgb)[0].landmarks_px
    data = {
        "key": png(rgb),
        "landmarks": landmarks_px.ravel().tolist(),
        "camera": {"imagePx": [640, 480], "fovDeg": DEFAULT_FOV_DEG},
        "others": [png(each) for each in (moved, np.roll(rgb, 15, axis=1), aside, shut, other)],
        "video": [png(rgb)] * 6 + [png(other)],
    }
    answer = open_tab("blank.html").run("follower.js", data)

    carried_px, *refused = answer["carried"]
    assert np.abs(np.reshape(carried_px, (-1, 3)) - Follower(rgb, landmarks_px).follow(moved)).max() < 0.1
    assert refused == [None] * 4
    assert [each["carried"] for each in answer["tracked"]] == [False, True, True, True, False, True, False]
    assert [each["faceId"] for each in answer["tracked"]] == [1] * 6 + [2]
    assert {each["reason"] for each in answer["tracked"]} == {"OK"}


def test_a_slow_dissolve_into_another_face_ends_the_id(open_tab, landmarker):
    pictures = [png(person.images[person.at((0.5, 0.5))]) for person in (looks(), stranger())]
    shares = [0] * 60 + np.linspace(0, 1, 45).tolist() + [1] * 30
    ids = open_tab("blank.html").run("dissolve.js", {"pictures": pictures, "shares": shares, "fovDeg": DEFAULT_FOV_DEG})
    assert set(ids[:60]) == {1}
    assert ids[-1] > 1
