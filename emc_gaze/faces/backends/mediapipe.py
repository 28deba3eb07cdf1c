"""Landmarks from the detectors and the mesh with irises in MediaPipe's wheel."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.errors import ModelError
from emc_gaze.faces.backends._chatter import without_chatter
from emc_gaze.faces.box import Box

try:
    import mediapipe
    from mediapipe.framework.formats.rect_pb2 import NormalizedRect
    from mediapipe.python import CalculatorGraph, ImageFormat, packet_creator, packet_getter, resource_util
except ImportError as error:
    raise ModelError(
        f"The mediapipe back end cannot load ({error}). It needs Python 3.12 or earlier, and the MediaPipe that "
        "`emc-gaze doctor` names. Or set the back end to litert."
    ) from error

# MediaPipe's ready-made solution searches on every frame, and its mesh can stay beside a face that has jumped.
# So its detectors and its mesh run here as separate graphs, on the caller's thread.
_GRAPH = """
    input_stream: "image"
    output_stream: "result"
    executor {{ name: "" type: "ApplicationThreadExecutor" }}
    {inputs}
    node {{ calculator: "{calculator}" input_stream: "IMAGE:image" output_stream: "{result}:result" {node_inputs} }}
"""
_NEAR_SIZE_PX = 128
_FAR_SIZE_PX = 192
_TILED_FROM_PX = 960
# A landmark as protobuf writes it: a tag and a length, then three tagged floats. Read as bytes, a mesh's landmarks
# take 0.06 ms. Through protobuf's objects they take 0.4 ms, which adds 8% to the cost of a mesh.
_WIRE_LANDMARK = np.dtype({"names": ["x", "y", "z"], "formats": ["<f4"] * 3, "offsets": [3, 8, 13], "itemsize": 17})
_WHOLE_IMAGE = NormalizedRect(x_center=0.5, y_center=0.5, width=1, height=1)


class _Graph:
    def __init__(self, side_packets: dict[str, Any], **parts: str) -> None:
        results: list[Any] = []
        self._results = results
        self._calls = 0
        self._graph = CalculatorGraph(graph_config=_GRAPH.format(**parts))
        self._graph.observe_output_stream("result", lambda _, packet: results.append(packet))
        self._graph.start_run(side_packets)

    def run(self, rgb: Array, **packets: Any) -> Any:
        """The result packet, or None when the graph found nothing."""
        self._calls += 1
        packets["image"] = packet_creator.create_image_frame(rgb, image_format=ImageFormat.SRGB, copy=True)
        for stream, packet in packets.items():
            self._graph.add_packet_to_input_stream(stream, packet.at(self._calls))
        self._graph.wait_until_idle()
        return self._results.pop() if self._results else None


class Backend:
    name = "mediapipe"
    crop_size_px = 192

    def __init__(self) -> None:
        resource_util.set_resource_dir(str(Path(mediapipe.__file__).parent.parent))
        self._near, self._far = (
            _Graph({}, calculator=f"FaceDetection{reach}RangeCpu", result="DETECTIONS", inputs="", node_inputs="")
            for reach in ("Short", "Full")
        )
        self._mesh = _Graph(
            {"irises": packet_creator.create_bool(True)},
            calculator="FaceLandmarkCpu",
            result="LANDMARKS",
            inputs='input_stream: "roi" input_side_packet: "irises"',
            node_inputs='input_stream: "ROI:roi" input_side_packet: "WITH_ATTENTION:irises"',
        )
        with without_chatter():  # each graph loads its network, and prints about it, on its first image
            blank = np.zeros((self.crop_size_px, self.crop_size_px, 3), np.uint8)
            self.detect(blank, far=False)
            self.detect(blank, far=True)
            self.mesh(blank)

    def detect(self, rgb: Array, *, far: bool) -> list[Box]:
        whole = Box.of_image(rgb)
        if not far or whole.side_px < _TILED_FROM_PX:
            return self._detect_within(rgb, whole, far=far)
        # Shrinking all of a large image would make a face at 3 m about eight pixels wide, so search it as two squares.
        size_px, side_px = np.array(rgb.shape[1::-1]), max(min(rgb.shape[:2]), 0.55 * whole.side_px)
        reach_px = (size_px - side_px).clip(0) / 2
        tiles = [Box(whole.center_px + side * reach_px, side_px, 0) for side in (-1, 1)]
        return [box for tile in tiles for box in self._detect_within(rgb, tile, far=True)]

    def _detect_within(self, rgb: Array, window: Box, *, far: bool) -> list[Box]:
        # Shrunk here, so that MediaPipe does not copy the whole frame first.
        crop, image_from_crop = window.cut(rgb, _FAR_SIZE_PX if far else _NEAR_SIZE_PX, cv2.BORDER_CONSTANT)
        packet = (self._far if far else self._near).run(crop)
        boxes = []
        for detection in packet_getter.get_proto_list(packet) if packet is not None else []:
            box = detection.location_data.relative_bounding_box
            left, right = detection.location_data.relative_keypoints[:2]
            center = np.array([box.xmin + box.width / 2, box.ymin + box.height / 2])
            center_px, side_px = (
                center * window.side_px + image_from_crop[:, 2],
                max(box.width, box.height) * window.side_px,
            )
            eye_line = np.array([right.x - left.x, right.y - left.y])
            boxes.append(Box.around(center_px, side_px, eye_line, detection.score[0]))
        return boxes

    def mesh(self, crop: Array) -> Array | None:
        packet = self._mesh.run(crop, roi=packet_creator.create_proto(_WHOLE_IMAGE))
        if packet is None:
            return None
        landmarks: Array = np.frombuffer(packet_getter.get_proto(packet).SerializeToString(), _WIRE_LANDMARK)
        return np.column_stack([landmarks[axis] * self.crop_size_px for axis in "xyz"])
