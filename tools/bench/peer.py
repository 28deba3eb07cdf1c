"""Times EyeTrax on saved frames. It runs in the peer's own environment, so it imports nothing of ours.

Usage: peer.py FRAMES.npy WARM_UP TASK_FILE. Prints CPU milliseconds a frame, counting all threads.
"""

import sys
import time

import numpy as np
from eyetrax import GazeEstimator


def main(frames_path: str, warm_up: int, task_path: str) -> None:
    frames_bgr = np.ascontiguousarray(np.load(frames_path)[..., ::-1])
    estimator = GazeEstimator(face_landmarker_model=task_path)
    seen = [estimator.extract_features(frame)[0] for frame in frames_bgr[:warm_up]]
    # Any targets will do: only the cost of predicting is measured.
    estimator.train(np.array(seen), np.random.default_rng(0).random((warm_up, 2)))
    start_s = time.process_time()
    for frame in frames_bgr[warm_up:]:
        features, blinking = estimator.extract_features(frame)
        if features is not None and not blinking:
            estimator.predict(np.array([features]))
    print(1000 * (time.process_time() - start_s) / (len(frames_bgr) - warm_up))
    estimator.close()


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), sys.argv[3])
