"""Calibrate a visitor, check the result, and keep it if it is good enough."""

from emc_gaze.calibration.runner import Cue
from emc_gaze_ros.client import GazeClient


def show(cue: Cue) -> None:
    print(f"target {cue.point[0]:.3f} {cue.point[1]:.3f}", flush=True)  # draw a dot there on your screen


with GazeClient() as tracker:
    tracker.calibrate(show)
    check = tracker.calibrate(show, "validate")
    print(f"{check.grade}: {check.accuracy_deg:.1f} degrees")
    if check.grade != "poor":
        tracker.save("visitor")
