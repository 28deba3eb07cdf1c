"""The live view: what the page draws of each frame."""

import base64
import math
from collections import deque
from typing import Any

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.camera.overlay import ray_px
from emc_gaze.faces.face import Face
from emc_gaze.gaze import Gaze
from emc_gaze.geometry.mesh import EYE_CORNERS, LOWER_LIDS, PUPILS, UPPER_LIDS
from emc_gaze.web.feed import Feed
from emc_gaze.web.seating import distance_advice, light_advice, position_advice

_PREVIEW_WIDTH_PX = 640
_PREVIEW_PERIOD_S = 0.06
_RAY_M = 0.12
_RATE_WINDOW_S = 2.0
_OUTLINES = np.hstack([EYE_CORNERS[:, :1], UPPER_LIDS, EYE_CORNERS[:, 1:], LOWER_LIDS[:, ::-1]])


class LiveView:
    """Image points are sent in 0..1 and unmirrored. The person shown is the largest face."""

    def __init__(self, feed: Feed, *, preview: bool = True) -> None:
        self._feed, self._preview = feed, preview
        self._faces: list[Face] = []
        self._light = ""
        self._previewed_s = -math.inf
        self._arrivals_s: deque[float] = deque()

    def wants_image(self, now_s: float) -> bool:
        return self._preview and self._feed.watchers > 0 and now_s - self._previewed_s >= _PREVIEW_PERIOD_S

    def show_image(self, rgb: Array, now_s: float) -> None:
        self._previewed_s = now_s
        scale = _PREVIEW_WIDTH_PX / max(rgb.shape[1], _PREVIEW_WIDTH_PX)
        small = cv2.resize(rgb, (round(rgb.shape[1] * scale), math.ceil(rgb.shape[0] * scale)))
        self._light = light_advice(small, next(iter(self._faces), None))
        _, jpeg = cv2.imencode(".jpg", small[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 75))
        self._feed.publish("preview", base64.b64encode(jpeg.tobytes()).decode())

    def see_faces(self, faces: list[Face]) -> None:
        self._faces = faces

    def show_gazes(self, gazes: list[Gaze], now_s: float) -> None:
        """Call it for frames with no face too."""
        view: dict[str, Any] = {"rate_hz": self._rate_hz(now_s), "people": len(gazes), "light": self._light}
        view |= {"reason": "No face is in view.", "point": None, "face": None, "preview": self._preview}
        if gazes:
            gaze = gazes[0]
            missed = "" if gaze.point else "The gaze points away from the screen."
            view |= {"reason": gaze.reason.sentence or missed, "point": gaze.point if gaze.valid else None}
            view["face"] = next((_drawing(face, gaze) for face in self._faces if face.face_id == gaze.face_id), None)
        self._feed.publish("live", view)

    def _rate_hz(self, now_s: float) -> float:
        arrivals_s = self._arrivals_s
        arrivals_s.append(now_s)
        while len(arrivals_s) > 2 and now_s - arrivals_s[0] > _RATE_WINDOW_S:
            arrivals_s.popleft()
        return (len(arrivals_s) - 1) / (now_s - arrivals_s[0] or math.inf)


def _drawing(face: Face, gaze: Gaze) -> dict[str, Any]:
    camera = face.intrinsics
    size_px = np.array([camera.width_px, camera.height_px])
    return {
        "aspect": camera.width_px / camera.height_px,
        "eyes": (face.landmarks_px[_OUTLINES, :2] / size_px).round(4).tolist(),
        "pupils": (face.landmarks_px[PUPILS, :2] / size_px).round(4).tolist(),
        "ray": (ray_px(face, gaze, _RAY_M) / size_px).round(4).tolist() if gaze.valid else None,
        "distance_m": float(gaze.origin[2]),
        "distance": distance_advice(face),
        "position": position_advice(face),
    }
