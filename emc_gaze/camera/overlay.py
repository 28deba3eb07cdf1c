"""Gaze drawn over a frame."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.faces.face import Face
from emc_gaze.gaze import Gaze
from emc_gaze.geometry.mesh import PUPILS
from emc_gaze.geometry.screen import Screen

_RAY_M = 0.2
_VALID_RGB = (70, 230, 140)
_INVALID_RGB = (255, 150, 60)
_MAP_SHARE = 0.2  # of the image's width, for the screen's longer side


def draw_gaze(
    rgb: Array,
    faces: Sequence[Face],
    gazes: Sequence[Gaze],
    targets: Mapping[int, str] | None = None,
    screen: Screen | None = None,
) -> Array:
    """A copy of the frame with a ray from each eye, a label for each face, and a small map of a `screen`."""
    canvas = rgb.copy()
    scale = max(canvas.shape[:2]) / 640
    for face, gaze in zip(faces, gazes, strict=True):
        colour = _VALID_RGB if gaze.valid else _INVALID_RGB
        if gaze.valid:
            arrow_px = ray_px(face, gaze, _RAY_M)
            for pupil_px in face.landmarks_px[PUPILS, :2]:
                tip = _pixel(pupil_px + arrow_px)
                cv2.arrowedLine(canvas, _pixel(pupil_px), tip, colour, max(round(2 * scale), 1), cv2.LINE_AA, 0, 0.15)
        state = ("calibrated" if gaze.calibrated else "") if gaze.valid else gaze.reason.name.lower().replace("_", " ")
        corner_px = np.maximum(face.landmarks_px[:, :2].min(axis=0) - (0, 8 * scale), 16 * scale)
        _label(canvas, f"{gaze.face_id} {state}", corner_px, colour, scale)
        if targets and (target := targets.get(gaze.face_id)):
            below_px = np.array(
                [corner_px[0], min(face.landmarks_px[:, 1].max() + 18 * scale, len(canvas) - 6 * scale)]
            )
            _label(canvas, f"looks at {target}", below_px, colour, scale)
    if not faces:
        _label(canvas, "no face", np.array([12, 24]) * scale, _INVALID_RGB, scale)
    if screen:
        _draw_screen_map(canvas, gazes, screen, scale)
    return canvas


def ray_px(face: Face, gaze: Gaze, length_m: float) -> Array:
    """From the ray's start to its end in the image. It is shortened to end well before the camera."""
    end_m = gaze.origin + min(length_m, gaze.origin[2] / 2) * gaze.direction
    start_px, end_px = face.intrinsics.project(np.array([gaze.origin, end_m]))
    return np.asarray(end_px - start_px)


def _draw_screen_map(canvas: Array, gazes: Sequence[Gaze], screen: Screen, scale: float) -> None:
    size_px = canvas.shape[1] * _MAP_SHARE * np.array(screen.size_m) / max(screen.size_m)
    corner_px = canvas.shape[1::-1] - size_px - 10 * scale
    for colour, thickness in (((25, 28, 36), cv2.FILLED), ((200, 200, 200), 1)):
        cv2.rectangle(canvas, _pixel(corner_px), _pixel(corner_px + size_px), colour, thickness)
    for gaze in gazes:
        if gaze.valid and gaze.point is not None:
            center = _pixel(corner_px + size_px * np.clip(gaze.point, -0.05, 1.05))
            cv2.circle(canvas, center, round(4 * scale), _VALID_RGB, cv2.FILLED, cv2.LINE_AA)


def _label(canvas: Array, text: str, corner_px: Array, colour: tuple[int, int, int], scale: float) -> None:
    for ink, weight in (((0, 0, 0), 3), (colour, 1)):
        thickness = max(round(weight * scale), 1)
        cv2.putText(canvas, text, _pixel(corner_px), cv2.FONT_HERSHEY_SIMPLEX, 0.5 * scale, ink, thickness, cv2.LINE_AA)


def _pixel(point_px: Array) -> tuple[int, int]:
    return round(float(point_px[0])), round(float(point_px[1]))
