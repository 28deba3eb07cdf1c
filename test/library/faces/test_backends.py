import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from clips import demo_images

import emc_gaze
from emc_gaze import Tracker
from emc_gaze.errors import ModelError, SettingsError
from emc_gaze.faces import FaceFinder
from emc_gaze.faces.backends import open_backend

shipped = cache(lambda: open_backend("auto"))


class Own:
    """A user's back end: the shipped networks, with their mesh passed through `change`."""

    name = "own"

    def __init__(self, change=lambda mesh: mesh, **attributes):
        self.crop_size_px, self.detect, self.change = shipped().crop_size_px, shipped().detect, change
        vars(self).update(attributes)

    def mesh(self, crop):
        mesh = shipped().mesh(crop)
        return None if mesh is None else self.change(mesh)


def test_a_tracker_takes_its_landmarks_from_an_object():
    usual, own = Tracker(), Tracker(backend=Own())
    for frame, rgb in enumerate(demo_images()[:3]):
        (expected,), (gaze,) = usual.process(rgb, frame / 30), own.process(rgb, frame / 30)
        np.testing.assert_array_equal(gaze.direction, expected.direction)
    assert own.faces[0].backend == "own"


@pytest.mark.parametrize("backend", [object(), Own, 0], ids=["object", "class", "number"])
def test_what_is_no_back_end_is_refused(backend):
    with pytest.raises(SettingsError, match="crop_size_px, detect and mesh"):
        FaceFinder(backend=backend)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"change": lambda mesh: mesh[:468]}, r"shape \(478, 3\), not \(468, 3\)"),
        ({"change": lambda mesh: mesh / 256}, "in pixels"),
        ({"detect": lambda rgb, far: [(0, 0, 9, 9)]}, "list of .*Box"),
        ({"crop_size_px": (192, 192)}, "whole number"),
    ],
)
def test_a_back_ends_mistake_is_named(fault, cause):
    with pytest.raises((ModelError, SettingsError), match=cause):
        FaceFinder(backend=Own(**fault)).observe(demo_images()[0])


def test_a_mesh_that_is_not_finite_is_no_face():
    assert FaceFinder(backend=Own(lambda mesh: mesh * np.nan)).observe(demo_images()[0]) == []


def test_one_new_file_adds_a_back_end(tmp_path):
    package = Path(emc_gaze.__file__).parent
    shutil.copytree(package, tmp_path / "emc_gaze", copy_function=os.symlink)
    (tmp_path / "emc_gaze/faces/backends/blind.py").write_text(
        "class Backend:\n"
        "    name, crop_size_px = 'blind', 64\n"
        "    def detect(self, rgb, *, far): print('asked'); return []\n"
        "    def mesh(self, crop): return None\n"
    )
    program = "import emc_gaze, numpy; emc_gaze.Tracker(backend='blind').observe(numpy.zeros((48, 64, 3), 'uint8'))"
    result = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert "asked" in result.stdout, result.stderr
