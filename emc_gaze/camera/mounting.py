"""Sets the picture of a mirrored or turned camera upright.

Results are in the *upright frame*: the optical frame of the picture once its mirroring is undone and it is turned
`rotation_deg` clockwise. Mirroring changes no frame, since it is undone.
"""

from dataclasses import replace

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.geometry.camera import Intrinsics
from emc_gaze.settings import Settings

_TURNS = {90: cv2.ROTATE_90_CLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_COUNTERCLOCKWISE}
# Where OpenCV's coefficients hold the x and y of a direction in the image: tangential, thin prism, sensor tilt.
_DISTORTION_VECTORS = ([3, 2], [8, 10], [9, 11])
_TILT_AXIS = [12, 13]


def upright_image(rgb: Array, settings: Settings) -> Array:
    """The picture that landmarks and gaze refer to. An ordinary camera's is not copied."""
    if settings.mirrored:
        rgb = cv2.flip(rgb, 1)
    return cv2.rotate(rgb, _TURNS[settings.rotation_deg]) if settings.rotation_deg else rgb


def upright_intrinsics(camera: Intrinsics, settings: Settings) -> Intrinsics:
    """From intrinsics that describe the images as they arrive, those of `upright_image`."""
    if not (settings.mirrored or settings.rotation_deg):
        return camera
    flip = -1 if settings.mirrored else 1
    turn = np.linalg.matrix_power(np.array([[0, -1], [1, 0]]), settings.rotation_deg // 90) * (flip, 1)
    size_px = np.array([camera.width_px, camera.height_px])
    width_px, height_px = (abs(turn) @ size_px).tolist()
    fx_px, fy_px = (abs(turn) @ (camera.fx_px, camera.fy_px)).tolist()
    cx_px, cy_px = (turn @ ((camera.cx_px, camera.cy_px) - size_px / 2) + (width_px / 2, height_px / 2)).tolist()
    distortion = np.pad(np.array(camera.distortion, float), (0, 14 - len(camera.distortion)))
    if not camera.equidistant:  # A fisheye's is the same all around.
        for pair in _DISTORTION_VECTORS:
            distortion[pair] = turn @ distortion[pair]
        distortion[_TILT_AXIS] = flip * turn @ distortion[_TILT_AXIS]
    return replace(
        camera,
        width_px=width_px,
        height_px=height_px,
        fx_px=fx_px,
        fy_px=fy_px,
        cx_px=cx_px,
        cy_px=cy_px,
        distortion=tuple(distortion[: len(camera.distortion)].tolist()),
    )


def upright_frame_id(frame_id: str, settings: Settings) -> str:
    """A turned frame has a name of its own, so that TF cannot take it for the camera's."""
    return f"{frame_id}_upright" if settings.rotation_deg else frame_id
