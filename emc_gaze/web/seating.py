"""Advice on sitting well in front of the camera."""

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.faces.face import MIN_EYE_SPAN_PX, Face
from emc_gaze.geometry.mesh import PUPILS

_DISTANCE_M = (0.3, 0.9)
_ACROSS = (0.3, 0.7)
_DOWN = (0.18, 0.68)
_DARK_LEVEL = 60


def distance_advice(face: Face) -> str:
    distance_m = face.head.state[2]
    if distance_m > _DISTANCE_M[1] or face.eye_span_px < 2 * MIN_EYE_SPAN_PX:
        return "You are too far away. Move closer."
    return "You are too close. Move back." if distance_m < _DISTANCE_M[0] else ""


def position_advice(face: Face) -> str:
    x, y = face.landmarks_px[PUPILS, :2].mean(axis=0) / (face.intrinsics.width_px, face.intrinsics.height_px)
    if not _ACROSS[0] <= x <= _ACROSS[1]:
        # The camera faces the person, so the image's left is their right.
        return f"You are off-centre. Move to your {'left' if x < 0.5 else 'right'}."
    if not _DOWN[0] <= y <= _DOWN[1]:
        return f"You are off-centre. Tilt the camera {'up' if y < 0.5 else 'down'}."
    return ""


def light_advice(rgb: Array, face: Face | None) -> str:
    """Judged by the face's brightest parts, which depend far less on the skin than its mean does."""
    if face is not None:
        scale = rgb.shape[1] / face.intrinsics.width_px
        left, top, width, height = cv2.boundingRect((face.landmarks_px[:, :2] * scale).clip(0).astype(np.int32))
        crop = rgb[top : top + height, left : left + width]
        rgb = crop if crop.size else rgb
    return "It is too dark. Light your face from the front." if np.quantile(rgb[::2, ::2], 0.98) < _DARK_LEVEL else ""
