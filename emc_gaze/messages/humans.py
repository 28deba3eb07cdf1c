"""A face as REP-155 (ROS4HRI) describes it: its id, frames, region, picture and landmarks."""

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.faces.face import Face
from emc_gaze.geometry.head import view_frame
from emc_gaze.geometry.transform import Transform

CROP_SIDE_PX = 128
# The mesh's points in the order of dlib's 68, then the pupils. Each run starts on the person's right.
_JAW = [127, 234, 93, 58, 172, 136, 149, 148, 152, 377, 378, 365, 397, 288, 323, 454, 356]
_BROWS = [70, 63, 105, 66, 107, 336, 296, 334, 293, 300]
_NOSE = [168, 197, 5, 4, 98, 97, 2, 326, 327]
_EYES = [33, 160, 158, 133, 153, 144, 362, 385, 387, 263, 373, 380]
_LIPS = [61, 39, 37, 0, 267, 269, 291, 405, 314, 17, 84, 181, 78, 82, 13, 312, 308, 317, 14, 87]
_LANDMARKS = np.array([*_JAW, *_BROWS, *_NOSE, *_EYES, *_LIPS, 468, 473])
_SELLION = _NOSE[0]
_HEAD_FROM_FACE = np.array([[0.0, 1, 0], [0, 0, -1], [-1, 0, 0]])
_RIGHT_IN_FACE = np.array([0.0, -1, 0])


def hri_id(face_id: int) -> str:
    """It becomes part of a topic's name, which may not start with a digit."""
    return f"f{face_id}"


def face_pose(face: Face) -> Transform:
    """`optical_from_face`: at the sellion, with x out of the face and z toward the scalp."""
    head = face.head
    sellion_m = head.origin_m + head.optical_from_view @ head.shape_m[_SELLION]
    return Transform(head.optical_from_head @ _HEAD_FROM_FACE, sellion_m)


def gaze_pose(optical_from_face: Transform, direction: Array) -> Transform:
    """`face_from_gaze`: at the same place, with z along the gaze, x to the person's right and y down."""
    return Transform(view_frame(direction @ optical_from_face.rotation, _RIGHT_IN_FACE), np.zeros(3))


def landmarks(face: Face) -> Array:
    """The 70 points (70, 2), in image widths and heights. Those outside the image are beyond 0..1."""
    return np.asarray(face.landmarks_px[_LANDMARKS, :2] / _size_px(face))


def region(face: Face) -> Array:
    """The top-left and bottom-right corners (2, 2) of the face, in 0..1."""
    points_px = face.landmarks_px[:, :2]
    return np.asarray((np.array([points_px.min(axis=0), points_px.max(axis=0)]) / _size_px(face)).clip(0, 1))


def cropped(face: Face, rgb: Array) -> Array:
    """The face's region, scaled to fit and centred on black."""
    (left, top), (right, bottom) = (region(face) * rgb.shape[1::-1]).round().astype(int).tolist()
    canvas = np.zeros((CROP_SIDE_PX, CROP_SIDE_PX, 3), np.uint8)
    if right > left and bottom > top:
        scale = CROP_SIDE_PX / max(right - left, bottom - top)
        width, height = (max(round(side * scale), 1) for side in (right - left, bottom - top))
        x, y = (CROP_SIDE_PX - width) // 2, (CROP_SIDE_PX - height) // 2
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
        canvas[y : y + height, x : x + width] = cv2.resize(
            rgb[top:bottom, left:right], (width, height), interpolation=method
        )
    return canvas


def _size_px(face: Face) -> tuple[int, int]:
    return face.intrinsics.width_px, face.intrinsics.height_px
