import faulthandler
import os
import signal
from importlib.util import find_spec
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"
NOT_ON_PYPI = "is not installed: ROS from PyPI lacks it"
HARD_STOP_FACTOR = 1.2
DEADLINE_S = pytest.StashKey[float]()
CONSOLE = pytest.StashKey[int]()


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's files, which the repository may not hold."""
    if not SHARED.is_dir():
        pytest.skip("needs other people's files in ../shared")
    return SHARED


@pytest.fixture(scope="session")
def image_bag(tmp_path_factory):
    from emc_gaze_training.bags import write_demo_bag

    return write_demo_bag(tmp_path_factory.mktemp("bags") / "images", every=3)


@pytest.fixture(scope="session")
def faces_bag(tmp_path_factory):
    from emc_gaze_training.bags import write_demo_bag

    return write_demo_bag(tmp_path_factory.mktemp("bags") / "faces", every=3, content="faces", storage="sqlite3")


def pytest_configure(config):
    config.stash[CONSOLE] = os.dup(2)  # before a test's output is captured
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        # Under nohup, the nodes that tests start would ignore it too. A handler is not passed on to them.
        signal.signal(signal.SIGHUP, lambda *_: None)


def stop_the_run_if_stuck(item):
    """pytest-timeout's signal fails a test and lets its fixtures clean up. But it cannot interrupt a wait inside C
    code, and is switched off once a test has failed. So a little later this prints every stack and ends the run.
    """
    if deadline_s := item.stash.get(DEADLINE_S, None):
        faulthandler.dump_traceback_later(HARD_STOP_FACTOR * deadline_s, exit=True, file=item.config.stash[CONSOLE])


@pytest.hookimpl(optionalhook=True, tryfirst=True)
def pytest_timeout_set_timer(item, settings):
    item.stash[DEADLINE_S] = settings.timeout
    stop_the_run_if_stuck(item)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_teardown(item):
    stop_the_run_if_stuck(item)  # again, since pytest cancels it after a failure


def pytest_runtest_logfinish():
    faulthandler.cancel_dump_traceback_later()


def pytest_runtest_setup(item):
    for marker, package in (("launch", "launch_ros"), ("tf2", "tf2_ros")):
        if item.get_closest_marker(marker) and find_spec(package) is None:
            pytest.skip(f"{package} {NOT_ON_PYPI}")


def pytest_sessionfinish(session):
    """With ../shared present, a skip in CI means that something is broken."""
    if not (os.environ.get("CI") and SHARED.is_dir()):
        return
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    skipped = [report.nodeid for report in reporter.stats.get("skipped", []) if NOT_ON_PYPI not in str(report.longrepr)]
    if skipped:
        reporter.write_line(f"\nSkipped although ../shared is present: {', '.join(skipped)}", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
