import os
import subprocess
import sys

import cv2
import numpy as np
import pytest
from clips import DEMO_CLIP, demo_images

from emc_gaze.commands.checks import Verdict, check_camera, check_libraries, check_ros, check_tracker


def said(findings, verdict):
    return " ".join(text for found, text in findings if found is verdict)


def test_a_sound_install_without_ros_has_no_problem():
    command = [sys.executable, "-m", "emc_gaze", "doctor", "demo"]
    result = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"ROS_DISTRO": ""}, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    for words in ("onnxruntime 1.", "multirate gives a gaze", "No ROS 2 is sourced", "640x480", "eyes are clear"):
        assert words in result.stdout


def test_a_library_of_the_wrong_version_comes_with_its_pip_command(tmp_path, monkeypatch):
    (tmp_path / "scipy-1.3.0.dist-info").mkdir()
    (tmp_path / "scipy-1.3.0.dist-info/METADATA").write_text("Name: scipy\nVersion: 1.3.0\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert said(check_libraries(), Verdict.PROBLEM).startswith("scipy is at 1.3.0. Run: pip install 'scipy>=")


def test_a_mediapipe_that_does_not_import_is_a_problem(monkeypatch):
    monkeypatch.delitem(sys.modules, "emc_gaze.faces.backends.mediapipe", raising=False)
    monkeypatch.setitem(sys.modules, "mediapipe", None)
    assert "Python 3.12 or earlier" in said(check_tracker(DEMO_CLIP, backend="mediapipe"), Verdict.PROBLEM)


def test_a_missing_model_or_camera_is_a_problem(tmp_path, monkeypatch):
    monkeypatch.setenv("EMC_GAZE_MODEL_DIR", str(tmp_path))
    assert "emc-gaze get-landmarker" in said(check_tracker(DEMO_CLIP, backend="litert"), Verdict.PROBLEM)
    assert "Plug a camera in" in said(check_camera("9999"), Verdict.PROBLEM)


@pytest.mark.parametrize(("distro", "remedy"), [("noetic", "Humble or later"), ("jazzy", "cannot import rclpy")])
def test_a_ros_that_the_nodes_cannot_use_is_a_problem(tmp_path, monkeypatch, distro, remedy):
    (tmp_path / "rclpy.py").write_text("import _rclpy_for_another_python")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("ROS_DISTRO", distro)
    assert remedy in said(check_ros(), Verdict.PROBLEM)


@pytest.mark.parametrize(
    ("spoil", "verdict", "remedy"),
    [
        (lambda rgb: rgb // 20, Verdict.PROBLEM, "shutter"),
        (lambda rgb: np.full_like(rgb, 120), Verdict.NOTE, "No face is in view"),
        (np.rot90, Verdict.NOTE, "Set rotation_deg to 90"),
        (lambda rgb: cv2.resize(rgb, (320, 240)), Verdict.NOTE, "Move closer"),
    ],
)
def test_a_poor_view_is_named_with_its_remedy(tmp_path, spoil, verdict, remedy):
    cv2.imwrite(str(tmp_path / "view.png"), spoil(demo_images()[0])[..., ::-1])
    assert remedy in said(check_camera(tmp_path / "view.png"), verdict)
