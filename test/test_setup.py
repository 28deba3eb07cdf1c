"""What tools/setup.sh runs and prints, with a Python and a pip that only say how they were called."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
TALKER = """#!/bin/bash
echo "called with $*" | tee -a "$CALLS"
if [[ $2 == venv ]]; then
  mkdir -p .venv/bin && cd .venv/bin && touch activate && cp "$0" pip && cp "$0" python
fi
[[ $* != *"$FAILS_ON"* ]]
"""


@pytest.fixture
def set_up(tmp_path):
    """Runs it in an empty checkout, on a sourced ROS."""
    for name in [
        "tools/install_python.py",
        "pyproject.toml",
        "CMakeLists.txt",
        "package.xml",
        "emc_gaze_msgs",
        "emc_gaze_ros/executable",
        "launch",
        "config",
        "web/ros",
        "web/screens",
        "ros/setup.bash",
    ]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    script, python = shutil.copy(ROOT / "tools/setup.sh", tmp_path / "tools"), tmp_path / "python"
    python.write_text(TALKER)
    python.chmod(0o755)
    environment = {"PATH": f"{tmp_path}:{os.defpath}", "PYTHON": python, "CALLS": tmp_path / "calls"}
    environment |= {"ROS_DISTRO": "kilted", "AMENT_PREFIX_PATH": tmp_path / "ros"}

    def run(fails_on="nothing at all"):
        return subprocess.run(
            [script], env=environment | {"FAILS_ON": fails_on}, capture_output=True, text=True, check=False
        )

    return run


def test_a_sourced_ros_gets_colcon_and_cpp_messages_in_a_line_a_step(set_up, tmp_path):
    result = set_up()
    assert (result.returncode, result.stderr, len(result.stdout.splitlines())) == (0, "", 4)
    calls = (tmp_path / "calls").read_text()
    assert calls.index("colcon-ros") < calls.index("-m colcon")
    assert "EMC_GAZE_PYTHON_ONLY=0" in calls
    assert set_up().stdout == ""


def test_a_step_that_fails_shows_its_log_and_is_the_only_one_repeated(set_up):
    result = set_up(fails_on="-m colcon")
    assert result.returncode == 1
    assert "called with -m colcon" in result.stderr
    assert "logs/build.log" in result.stderr
    assert set_up().stdout.startswith("Building the ROS package")


def test_the_package_does_not_build_with_the_systems_setuptools():
    """Ubuntu 22.04's pip lets the system's packages come before those that it installs for a build."""
    project = (ROOT / "pyproject.toml").read_text()
    assert 'build-backend = "pdm.backend"' in project
    assert 'license = "Apache-2.0"' in project
