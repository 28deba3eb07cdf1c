"""Intel's gaze-estimation-adas-0002 (Open Model Zoo, Apache-2.0), run by OpenVINO."""

import math
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.errors import ModelError, StorageError
from emc_gaze.estimation.patches import PatchLayout
from emc_gaze.faces.box import Box
from emc_gaze.faces.face import Face
from emc_gaze.geometry.angles import angles_from_direction
from emc_gaze.geometry.mesh import EYE_CORNERS
from emc_gaze.paths import user_path
from emc_gaze.storage.downloads import cache_dir, check_sha256, download
from emc_gaze_training.data.frames import Frames
from emc_gaze_training.teachers.teacher import Labels, Picture, normal_labels

NAME = "gaze-estimation-adas-0002"
_URL = f"https://storage.openvinotoolkit.org/repositories/open_model_zoo/2022.1/models_bin/3/{NAME}/FP16"
_SHA256 = {
    f"{NAME}.xml": "7323bc1a755439c525c15230fcd40e99bb17a154f17835db30aa4a95feb22cb4",
    f"{NAME}.bin": "0aed599f452258243b07154fadc09b56ef90418b94210bd33f47bbba90cbb98c",
}
_CROP_PX = 60
_CROP_SIDE = 1.8  # times the distance between an eye's corners
_SPREAD_RAD = math.radians(5)


def get_files(folder: Path | None = None) -> list[Path]:
    """The graph and the weights, checked: in `folder`, or else in the cache, fetched from Intel if they are missing."""
    paths = []
    for name, sha256 in _SHA256.items():
        path = user_path(folder or os.environ.get("EMC_GAZE_MODEL_DIR") or cache_dir()) / name
        if path.is_file():
            check_sha256(path.read_bytes(), sha256, name=str(path))
        elif folder is None:
            download(f"{_URL}/{name}", path, sha256=sha256)
        else:
            raise ModelError(f"{folder} does not hold {name}. Name a folder that does, or none to fetch it from Intel.")
        paths.append(path)
    return paths


def import_openvino() -> Any:
    """Importing OpenVINO reports to Google Analytics, unless its telemetry package cannot be imported."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    try:
        import openvino
    except ImportError as error:
        raise ModelError("Intel's teacher needs OpenVINO: pip install openvino") from error
    return openvino


class IntelTeacher:
    layout: PatchLayout | None = None

    def __init__(self, folder: Path | None = None) -> None:
        core = import_openvino().Core()
        network = core.read_model(*get_files(folder))
        # Some processors would otherwise compute in bfloat16, and give other labels than the rest.
        self._network = core.compile_model(network, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})

    def label(self, frames: Frames, pictures: Sequence[Picture]) -> Labels:
        if not pictures:
            raise StorageError(
                "Intel's teacher needs colour pixels, which packs lack. Name images, videos or sessions."
            )
        both_rad = np.array([self._seen_and_mirrored_rad(picture.face) for picture in pictures])
        # The network is not symmetric. The mean is the better angle, and the gap says how far to trust it.
        return normal_labels(both_rad.mean(axis=1), np.hypot(np.ptp(both_rad, axis=1) / 2, _SPREAD_RAD))

    def _seen_and_mirrored_rad(self, face: Face) -> Array:
        left, right = _eye_crops(face)
        yaw_deg, pitch_deg, _ = np.degrees(face.head.view_angles_rad)
        seen_rad = self._angles_rad(left, right, yaw_deg, pitch_deg)
        mirrored_rad = self._angles_rad(right[:, ::-1], left[:, ::-1], -yaw_deg, pitch_deg)
        return np.array([seen_rad, mirrored_rad * (-1, 1)])

    def _angles_rad(self, left_rgb: Array, right_rgb: Array, yaw_deg: float, pitch_deg: float) -> Array:
        left, right = (rgb.transpose(2, 0, 1)[None, ::-1].astype(np.float32) for rgb in (left_rgb, right_rgb))
        # It takes BGR and a pitch that is positive downward; its output's y points up.
        head_deg = np.array([[yaw_deg, -pitch_deg, 0]], np.float32)
        gaze = self._network({"left_eye_image": left, "right_eye_image": right, "head_pose_angles": head_deg})[0][0]
        return angles_from_direction(gaze * (1, -1, 1))


def _eye_crops(face: Face) -> list[Array]:
    """Both eyes, turned level as the view frame has them."""
    region = face.eye_region
    if region is None:
        raise StorageError("Intel's teacher needs eye pixels, and this session was recorded without them.")
    corners_px = face.landmarks_px[EYE_CORNERS, :2] - (region.left_px, region.top_px)
    centers_px = corners_px.mean(axis=1)
    across_px, down_px = centers_px[1] - centers_px[0]
    return [
        Box(center_px, _CROP_SIDE * math.dist(*ends_px), math.atan2(down_px, across_px)).cut(region.rgb, _CROP_PX)[0]
        for center_px, ends_px in zip(centers_px, corners_px, strict=True)
    ]
