"""Landmarks from the two networks of MediaPipe's `face_landmarker.task`, run on LiteRT."""

import io
import math
import os
import zipfile
from pathlib import Path

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.errors import ModelError
from emc_gaze.faces.backends._chatter import without_chatter
from emc_gaze.faces.box import Box
from emc_gaze.geometry.mesh import LANDMARK_COUNT
from emc_gaze.paths import user_path
from emc_gaze.storage.downloads import cache_dir, check_sha256, download

TASK_NAME = "face_landmarker.task"
TASK_URL = f"https://storage.googleapis.com/mediapipe-models/face_landmarker/face_landmarker/float16/1/{TASK_NAME}"
TASK_SHA256 = "64184e229b263107bc2b804c6625db1341ff2bb731874b0bcc2fe6544e0bc9ff"

_DETECTOR_SIZE_PX = 128
# The detector's anchors: two on each cell of a 16x16 grid, then six on each cell of an 8x8 one.
_ANCHORS_PX = _DETECTOR_SIZE_PX * np.concatenate(
    [
        np.repeat((np.indices((cells, cells))[::-1].reshape(2, -1).T + 0.5) / cells, per_cell, axis=0)
        for cells, per_cell in ((16, 2), (8, 6))
    ]
)
_SAME_FACE_OFFSET = 0.25


def task_path() -> Path:
    return user_path(os.environ.get("EMC_GAZE_MODEL_DIR") or cache_dir()) / TASK_NAME


def get_task(folder: Path | None = None) -> Path:
    """Fetch the landmark model from Google, or copy it from `folder`."""
    return download(TASK_URL, task_path(), sha256=TASK_SHA256, folder=folder)


class _Network:
    def __init__(self, content: bytes) -> None:
        try:
            from ai_edge_litert.interpreter import Interpreter
        except ImportError as error:
            raise ModelError("The litert back end needs LiteRT: pip install ai-edge-litert") from error
        with without_chatter():
            self._interpreter = Interpreter(model_content=content, num_threads=1)
            self._interpreter.allocate_tensors()
        self._input = self._interpreter.get_input_details()[0]["index"]
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def run(self, image: Array) -> list[Array]:
        self._interpreter.set_tensor(self._input, image[None])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index) for index in self._outputs]


class Backend:
    name = "litert"
    crop_size_px = 256

    def __init__(self) -> None:
        path = task_path()
        try:
            content = path.read_bytes()
        except OSError as error:
            raise ModelError(f"Cannot read {path}: {error.strerror}. Run `emc-gaze get-landmarker`.") from error
        check_sha256(content, TASK_SHA256, name=str(path))
        with zipfile.ZipFile(io.BytesIO(content)) as task:
            self._detector = _Network(task.read("face_detector.tflite"))
            self._mesh = _Network(task.read("face_landmarks_detector.tflite"))

    def detect(self, rgb: Array, *, far: bool) -> list[Box]:
        if not far:
            return self._detect_within(rgb, Box.of_image(rgb))
        # The task file has only the short-range detector, so small faces are sought in overlapping tiles.
        size_px = rgb.shape[1::-1]
        side_px = max(size_px) / 3
        xs, ys = (np.linspace(side_px / 2, side - side_px / 2, round(side / side_px * 1.3)) for side in size_px)
        return [box for y in ys for x in xs for box in self._detect_within(rgb, Box(np.array([x, y]), side_px, 0))]

    def _detect_within(self, rgb: Array, window: Box) -> list[Box]:
        crop, image_from_crop = window.cut(rgb, _DETECTOR_SIZE_PX, cv2.BORDER_CONSTANT)
        shapes, logits = self._detector.run(crop.astype(np.float32) / 127.5 - 1)
        logits, scale = logits.ravel(), image_from_crop[0, 0]
        boxes: list[Box] = []
        for index in sorted(np.flatnonzero(logits > 0), key=lambda index: -logits[index]):
            center, size, left_eye, right_eye = shapes[0, index, :8].reshape(4, 2)
            center_px = (center + _ANCHORS_PX[index]) * scale + image_from_crop[:, 2]
            confidence = 1 / (1 + math.exp(-logits[index]))
            box = Box.around(center_px, float(size.max() * scale), right_eye - left_eye, confidence)
            if all(box.offset(kept) > _SAME_FACE_OFFSET for kept in boxes):
                boxes.append(box)
        return boxes

    def mesh(self, crop: Array) -> Array | None:
        landmarks, presence_logit, *_ = self._mesh.run(crop * np.float32(1 / 255))
        return landmarks.reshape(LANDMARK_COUNT, 3) if presence_logit.item() > 0 else None
