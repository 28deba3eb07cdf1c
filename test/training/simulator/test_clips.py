import json
from pathlib import Path

import cv2
import numpy as np
import pytest

from emc_gaze.faces.finder import FaceFinder
from emc_gaze.geometry.mesh import EYE_CORNERS, PUPILS

REPOSITORY = Path(__file__).resolve().parents[3]


@pytest.mark.parametrize("name", ["emc_gaze/assets/demo", "test/data/looks"])
def test_a_committed_clip_shows_what_its_truth_says(name):
    rows = json.loads((REPOSITORY / f"{name}.json").read_text())["frames"]
    video, finder = cv2.VideoCapture(str(REPOSITORY / f"{name}.mp4")), FaceFinder(max_faces=1)
    seen, true, shut = [], [], []
    for index, row in enumerate(rows):
        bgr = video.read()[1]
        if row["blink"] == 1:
            shut.append(finder.observe(bgr[..., ::-1])[0].blinking)
        elif row["blink"] == 0 and index < 210 and index % 11 == 0:
            x = finder.observe(bgr[..., ::-1])[0].landmarks_px[:, 0]
            seen.append(x[PUPILS].mean() - x[EYE_CORNERS].mean())
            true.append(row["direction"][0])
    assert not video.read()[0]
    assert np.corrcoef(seen, true)[0, 1] > 0.95
    assert shut
    assert all(shut)
