"""However the tracker ends, no frame stays behind for others to read."""

import os
import pty
import signal
import subprocess
import sys

import numpy as np
import pytest
from machines import STOCK_APP, machine, node

NOBODY = 65534
ROW = bytes(range(96))  # 32 pixels


@pytest.fixture(scope="module")
def clip(write_clip):
    return write_clip("pattern", [np.tile(np.frombuffer(ROW, np.uint8).reshape(32, 3), (48, 2, 1))] * 10)


@pytest.fixture
def here():
    with machine() as made:
        yield made


def with_frames(here):
    return [path for path in here.shared_memory.iterdir() if ROW in path.read_bytes()]


def watch(app, here, namespace):
    """Frames go through shared memory only while somebody reads them."""
    stock = app.start(*here.command(*STOCK_APP))
    app.until(lambda: f"read {namespace}/image_raw" in stock.log)
    assert with_frames(here)
    return stock


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM], ids=["HUP", "TERM"])
def test_a_signal_leaves_no_frame(app, here, clip, number):
    process = app.start(*here.command(*node("tracker", app.namespace, source=clip, loop=True)))
    watch(app, here, app.namespace)
    process.popen.send_signal(number)
    assert process.wait() == 0
    assert not with_frames(here)


@pytest.mark.launch
@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM], ids=["HUP", "TERM"])
def test_the_nodes_end_with_their_launch(app, here, clip, number):
    arguments = [f"namespace:={app.namespace}", f"source:={clip}", "loop:=true", "without:=estimator,calibration"]
    process = app.start(*here.command("ros2", "launch", "emc_gaze", "tracker.launch.py", *arguments))
    stock = watch(app, here, app.namespace)
    app.until(lambda: all(f"found {app.namespace}/{name}\n" in stock.log for name in ("landmarks", "smoother")))
    process.popen.send_signal(number)
    stock.interrupt()
    app.until(lambda: not list(here.shared_memory.glob("fastrtps_????????????????")))


def test_closing_the_terminal_ends_the_demo_cleanly(app, here, write_clip, portrait):
    marked = portrait.copy()
    marked[0, :32] = np.frombuffer(ROW, np.uint8).reshape(32, 3)
    terminal, inside = pty.openpty()
    demo = here.command(sys.executable, "-m", "emc_gaze_ros.demo", write_clip("marked", [marked] * 300))
    stock = app.start(*here.command(*STOCK_APP, FASTRTPS_DEFAULT_PROFILES_FILE="config/fastdds.xml"))
    with subprocess.Popen(["setsid", "--ctty", *demo], stdin=inside, stdout=inside, stderr=inside) as process:
        os.close(inside)
        try:
            app.until(lambda: "read /emc_gaze/gazes" in stock.log and with_frames(here))
        finally:
            os.close(terminal)
    assert process.returncode == 0
    assert not with_frames(here)


def test_under_nohup_a_hang_up_is_ignored(app, here, clip):
    process = app.start(*here.command("nohup", *node("camera", app.namespace, source=clip, loop=True)))
    stock = watch(app, here, app.namespace)
    process.popen.send_signal(signal.SIGHUP)
    count = stock.log.count("read")
    app.until(lambda: stock.log.count("read") > count + 30)


@pytest.mark.parametrize("network", ["local", "open"])
def test_what_a_kill_leaves_is_for_its_owner_only(app, here, clip, network):
    process = app.start(*here.command(*node("camera", app.namespace, source=clip, loop=True, network=network)))
    watch(app, here, app.namespace)
    process.popen.kill()
    process.popen.wait()
    assert [path.stat().st_mode & 0o077 for path in with_frames(here)] == [0]


def test_another_users_app_reads_the_topics_over_udp(app, here, clip):
    app.start(*here.command(*node("camera", app.namespace, source=clip, loop=True)))
    stock = app.start(*here.command(*STOCK_APP, "--as-user", NOBODY, FASTDDS_BUILTIN_TRANSPORTS="UDPv4"))
    app.until(lambda: f"read {app.namespace}/image_raw" in stock.log)
