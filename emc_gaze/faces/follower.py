"""Carries a face's landmarks from one mesh to the next by optical flow, at a small part of the mesh's cost."""

import statistics
from collections import deque

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.faces.backend import warp
from emc_gaze.faces.face import eye_span_px
from emc_gaze.geometry.mesh import EYE_CENTERS

# Places with texture that neither gaze nor lids move: brow ends, nose bridge and tip, nostrils, cheekbones.
_STABLE = np.array([107, 336, 70, 300, 6, 4, 98, 327, 116, 345])
_SPAN_PX = 64  # between the outer eye corners, in the picture that the flow works on
_SIZE_PX = (112, 112)
_WINDOW_PX = (13, 13)
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 8, 0.02)
_EYE_SIZE_PX = (22, 10)

# Beyond any of these the mesh runs again at once.
_MAX_STEP_PX = 3.0
_MAX_SHIFT_PX = 8.0
_MAX_MISFIT_PX = 0.45
_MAX_TURN_RAD = 0.06
_MAX_EYE_CHANGE = 0.035  # one less the correlation, beyond what noise explains
_NOISE_ALLOWANCE = 1.6
_NOISE_FRAMES = 5


class Follower:
    """Every frame is matched against the one that was meshed, so errors do not add up."""

    def __init__(self, rgb: Array, landmarks_px: Array, before: "Follower | None" = None) -> None:
        """`before` followed the same face until now, and knows how noisy its eyes are."""
        self._eye_noise: deque[float] = before._eye_noise if before else deque([0.0], maxlen=_NOISE_FRAMES)
        self._scale = eye_span_px(landmarks_px) / _SPAN_PX
        self._corner_px = landmarks_px[_STABLE, :2].mean(axis=0) - np.multiply(_SIZE_PX, self._scale / 2)
        self._points = ((landmarks_px - np.append(self._corner_px, 0)) / self._scale).astype(np.float32)
        self._key = self._picture(rgb)
        self._start = np.ascontiguousarray(self._points[_STABLE, :2])
        self._last = self._start
        self._centre = self._points[_STABLE].mean(axis=0)
        self._columns = _motion_columns(self._points[_STABLE] - self._centre)
        # NumPy's solvers wake OpenBLAS's threads, which then spin for longer than a frame takes.
        self._solver = cv2.invert(self._columns, flags=cv2.DECOMP_SVD)[1]
        self._eye_centres = EYE_CENTERS @ self._points
        self._key_eyes = _eyes(self._key, self._eye_centres)
        self.age = 0

    def follow(self, rgb: Array) -> Array | None:
        """The landmarks in this frame, or None after fast motion, a poor match, a blink or a saccade."""
        self.age += 1
        picture = self._picture(rgb)
        found, status, _ = cv2.calcOpticalFlowPyrLK(
            self._key,
            picture,
            self._start,
            self._last.copy(),
            winSize=_WINDOW_PX,
            maxLevel=0,
            criteria=_STOP,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        flow = (found - self._start).ravel()
        motion = self._solver @ flow
        shift_x, shift_y, growth, roll, yaw, pitch = motion.tolist()
        misfit = self._columns @ motion - flow
        if (
            not status.all()
            or np.abs(found - self._last).max() > _MAX_STEP_PX
            or max(abs(shift_x), abs(shift_y)) > _MAX_SHIFT_PX
            or max(abs(roll), abs(yaw), abs(pitch)) > _MAX_TURN_RAD
            or misfit @ misfit > _MAX_MISFIT_PX**2 * len(misfit)
        ):
            return None
        self._last = found
        linear = np.array([[1 + growth, roll, -yaw], [-roll, 1 + growth, -pitch], [yaw, pitch, 1 + growth]])
        offset = self._centre - self._centre @ linear + (shift_x, shift_y, 0)
        eyes = _eyes(picture, self._eye_centres @ linear + offset)
        change = 1 - float(np.vdot(eyes, self._key_eyes))
        allowed = _MAX_EYE_CHANGE + _NOISE_ALLOWANCE * statistics.median_low(self._eye_noise)
        if self.age == 1:
            self._eye_noise.append(change)
        if change > allowed:
            return None
        to_image = offset * self._scale + (*self._corner_px, 0)
        return np.asarray(self._points @ (linear * self._scale).astype(np.float32) + to_image.astype(np.float32))

    def _picture(self, rgb: Array) -> Array:
        image_from_picture = np.array([[self._scale, 0, self._corner_px[0]], [0, self._scale, self._corner_px[1]]])
        return cv2.cvtColor(warp(rgb, image_from_picture, _SIZE_PX), cv2.COLOR_RGB2GRAY)


def _motion_columns(points: Array) -> Array:
    """The image flow (2N, 6) of centred points (N, 3) for a small shift, growth, roll, yaw and pitch."""
    x, y, z = points.T
    one, zero = np.ones_like(x), np.zeros_like(x)
    return np.array([[one, zero, x, -y, z, zero], [zero, one, y, x, zero, z]]).transpose(2, 0, 1).reshape(-1, 6)


def _eyes(picture: Array, centres: Array) -> Array:
    """Both eye openings, of length one together. Each is about its own mean, so that side light counts for nothing."""
    eyes = [
        cv2.getRectSubPix(picture, _EYE_SIZE_PX, (x - 0.5, y - 0.5), patchType=cv2.CV_32F)
        for x, y, _ in centres.tolist()
    ]
    both = cv2.blur(np.concatenate([eye - cv2.mean(eye)[0] for eye in eyes]), (2, 2))
    return np.asarray(both / (cv2.norm(both) + 1e-6))
