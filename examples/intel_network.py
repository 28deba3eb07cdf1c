"""Intel's gaze-estimation-adas-0002 in place of our model: python intel_network.py NETWORK.xml VIDEO"""

import sys

import numpy as np

from emc_gaze import FaceNetwork, Tracker
from emc_gaze.arrays import Array
from emc_gaze.camera.sources import VideoSource

# The network takes a 60 px picture of each eye. In a face crop of this scale, they are always in the same place.
SIZE_PX, WIDTH_M = 160, 0.132
ROWS, LEFT_EYE, RIGHT_EYE = slice(50, 110), slice(12, 72), slice(88, 148)


def intel_network(xml_path: str) -> FaceNetwork:
    # Otherwise importing OpenVINO reports to its makers.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    network = openvino.Core().compile_model(xml_path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})

    def yaw_and_pitch(crops: Array) -> Array:
        angles_rad = []
        for crop in crops:
            bgr = crop[ROWS, :, ::-1].transpose(2, 0, 1)[None].astype(np.float32)
            eyes = {"left_eye_image": bgr[..., LEFT_EYE], "right_eye_image": bgr[..., RIGHT_EYE]}
            right, up, forward = network(eyes | {"head_pose_angles": np.zeros((1, 3), np.float32)})[0][0]
            angles_rad.append([np.arctan2(right, -forward), np.arctan2(up, np.hypot(right, forward))])
        return np.array(angles_rad)

    return FaceNetwork(yaw_and_pitch, SIZE_PX, width_m=WIDTH_M, eyes_from_top=0.5, name="gaze-estimation-adas-0002")


if __name__ == "__main__":
    tracker = Tracker(model=intel_network(sys.argv[1]))
    for frame in VideoSource(sys.argv[2]):
        for gaze in tracker.process(frame.rgb, frame.position_s):
            print(f"{gaze.stamp_s:.2f} {gaze.face_id} {gaze.reason.name}", *gaze.direction.round(3))
