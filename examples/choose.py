"""Let the visitor choose the left or the right of the screen, by looking at it for a second."""

from emc_gaze_ros.client import GazeClient

with GazeClient() as tracker:
    tracker.load("visitor")
    side, since_s = None, 0.0
    for gaze in tracker.gazes():
        looked_at = ("left" if gaze.point[0] < 0.5 else "right") if gaze.valid and gaze.point else None
        if looked_at != side:
            side, since_s = looked_at, gaze.stamp_s
        elif side and gaze.stamp_s - since_s > 1.0:
            print(f"You chose {side}.")
            break
