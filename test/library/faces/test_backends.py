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
from emc_gaze.faces.backends._chatter import without_chatter
from emc_gaze.faces.backends.litert import task_path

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


def stderr_of(program):
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("GLOG", "TF_"))}
    command = [sys.executable, "-c", program]
    return subprocess.run(command, capture_output=True, text=True, env=environment, check=False).stderr


@pytest.mark.parametrize("backend", ["auto", "litert"])
def test_tracking_prints_nothing(request, monkeypatch, backend):
    if backend == "litert" and not task_path().is_file():
        monkeypatch.setenv("EMC_GAZE_MODEL_DIR", str(request.getfixturevalue("shared") / "models"))
    program = f"""
import sys, emc_gaze.camera.sources, emc_gaze.paths
rgb = emc_gaze.camera.sources.VideoSource(emc_gaze.paths.DEMO_CLIP).read().rgb
print(len(emc_gaze.Tracker(backend={backend!r}).observe(rgb)), "face", file=sys.stderr)"""
    assert stderr_of(program) == "1 face\n"


def test_other_lines_pass_the_filter_in_order_even_after_an_error(capfd):
    def start():
        with without_chatter():
            os.write(2, b"before\nINFO: Created TensorFlow Lite XNNPACK delegate for CPU.\nE0000 no model\n")
            raise RuntimeError

    with pytest.raises(RuntimeError):
        start()
    os.write(2, b"after\n")
    assert capfd.readouterr().err == "before\nE0000 no model\nafter\n"


def test_the_last_words_of_a_process_that_dies_at_start_are_shown():
    program = """
import os
from emc_gaze.faces.backends._chatter import without_chatter
with without_chatter():
    os.write(2, b"F0000 Check failed\\n")
    os._exit(1)"""
    assert stderr_of(program) == "F0000 Check failed\n"


def test_a_back_end_starts_on_a_system_without_grep(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert open_backend("auto").detect(demo_images()[0], far=False)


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
