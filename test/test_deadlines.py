import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HANGS = """
import signal, time, pytest

def wait_for_ever():
    time.sleep(1000)

@pytest.fixture(scope="session")
def slow_start():
    wait_for_ever()

@pytest.fixture
def slow_end():
    yield
    wait_for_ever()

def test_in_a_fixture(slow_start):
    pass

def test_after_a_failure(slow_end):
    assert False

def test_deaf_to_signals():
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGALRM])
    wait_for_ever()
"""


def test_every_test_has_a_deadline(pytestconfig):
    assert float(pytestconfig.getini("timeout")) > 0


@pytest.mark.parametrize("hang", ["in_a_fixture", "after_a_failure", "deaf_to_signals"])
def test_a_hang_fails_the_run_and_shows_where_it_is(tmp_path, hang):
    shutil.copy(Path(__file__).with_name("conftest.py"), tmp_path)
    (tmp_path / "test_hangs.py").write_text(HANGS)
    command = [sys.executable, "-m", "pytest", "-p", "pytest_timeout", "--timeout=2", f"test_hangs.py::test_{hang}"]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 1
    assert "Timeout" in result.stdout + result.stderr
    assert "wait_for_ever" in result.stdout + result.stderr
