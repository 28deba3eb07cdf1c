import os
import subprocess
import sys

import pytest

# A woken OpenBLAS thread spins for a tenth of a second. This counts wake-ups, and times nothing.
TRACK = """
import os, time
from pathlib import Path
import numpy, scipy.linalg

pools = [Path("/proc/self/task", name, "status") for name in os.listdir("/proc/self/task") if int(name) != os.getpid()]

def sleeps():
    while not all("(sleeping)" in status.read_text() for status in pools):
        time.sleep(0.05)
    return [line for status in pools for line in status.read_text().splitlines() if line.startswith("voluntary")]

from clips import demo_images
from emc_gaze import Tracker

tracker, images = Tracker(), demo_images()
tracker.calibrate([(tracker.observe(images[0])[0], (0.1, 0.1))])
before = sleeps()
gazes = [tracker.process(rgb, number / 30) for number, rgb in enumerate(images[:60])]
assert pools and gazes[-1][0].calibrated
assert sleeps() == before
"""


@pytest.mark.skipif(sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs Linux and two cores")
def test_tracking_wakes_none_of_numpys_threads():
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2", "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", TRACK], env=environment, check=True)
