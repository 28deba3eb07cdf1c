"""Carries a face's landmarks from one mesh to the next by optical flow, at a small part of the mesh's cost."""

import math
import statistics
from collections import deque

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.eyes.timing import BLINK_CHANGE, LONGEST_BLINK_S
from emc_gaze.faces.windows import Windows, as_complex, grey_at, sample_grid
from emc_gaze.geometry.eye_marks import EyeMarks
from emc_gaze.geometry.mesh import EYE_CENTERS, EYE_CORNERS, GRAPH_NODES, NODES_PER_EYE

# Places with texture that gaze and lids hardly move: brow ends, nose bridge and tip, nostrils, sides of the sockets.
_STABLE = np.array([107, 336, 70, 300, 6, 4, 98, 327, 226, 446, 244, 464])
_EYES = GRAPH_NODES[: 2 * NODES_PER_EYE].reshape(2, -1)
_SPAN = 64  # samples between the outer eye corners; all lengths here are in these
_EYE_SIZE = (22, 10)
_EYE_GRID = sample_grid(*_EYE_SIZE)
_EYE_SHARES = np.full((len(_EYE_GRID), 1), 1 / len(_EYE_GRID), np.float32)

# Beyond any of these the mesh runs again at once.
_MAX_STEP = 3.0
_MAX_SHIFT = 12.0
_MAX_MISFIT = 0.8
_MAX_TURN_RAD = 0.08
_SACCADE_CHANGE = 0.035  # in the eyes' picture: one minus the correlation, beyond what noise explains
_RESTING_CHANGE = 0.01  # the same measure; below it, the eyes count as unchanged
_NOISE_ALLOWANCE = 1.6
_NOISE_FRAMES = 5
_SAME_SKIN_MISMATCH = 0.7

# A change in the eyes' picture, or a turn of the head, of this size halves the time to the next mesh.
_HALVING_CHANGE = 0.025
_HALVING_TURN_RAD = 0.025
_LEAST_PERIOD_FRAMES = 4
# A new face gets its first meshes sooner, to average their noise and to tell whose face it is.
_FIRST_MESHES = 4
_HURRIED_PERIOD_FRAMES = 8


class Follower:
    """Every frame is matched against the one that was meshed, so errors do not add up."""

    def __init__(self, rgb: Array, landmarks_px: Array, before: "Follower | None" = None) -> None:
        """`before` followed the same face until now, and knows how noisy its eyes are."""
        self._eye_noise: deque[float] = before._eye_noise if before else deque([0.0], maxlen=_NOISE_FRAMES)
        self._step_px = EyeMarks.of(landmarks_px).span_px / _SPAN
        stable_px = landmarks_px[_STABLE]
        self._windows = Windows(rgb, stable_px[:, :2], self._step_px)
        self._flow = self._step = np.zeros(2 * len(_STABLE))
        self._centre_px = stable_px.mean(axis=0)
        self._offsets_px = np.column_stack([landmarks_px - self._centre_px, np.ones(len(landmarks_px), np.float32)])
        self._columns = _motion_columns(self._offsets_px[_STABLE, :3] / self._step_px)
        # NumPy's solvers wake OpenBLAS's threads, which then spin for longer than a frame takes.
        self._solver = cv2.invert(self._columns, flags=cv2.DECOMP_SVD)[1]
        self._eye_grid_px = _EYE_GRID * self._step_px
        self._key_eyes = self._last_eyes = self._eyes(rgb, landmarks_px)
        self.meshes: int = before.meshes + 1 if before else 1  # of this face so far
        self.age = 0
        self.eyes_moved = False  # since the mesh
        self.waiting = False  # whether the eyes alone have changed too much, and may yet change back
        self._waited_s = self._urgency = 0.0

    def follow(self, rgb: Array, *, stop_at_saccade: bool = True, blinking: bool = False) -> Array | None:
        """The landmarks in this frame, or None after fast motion, a poor match or a blink.

        `blinking` is what the last frame showed.
        """
        self.age += 1
        self.waiting = False
        flow = self._windows.find(rgb, self._flow + self._step / 2)
        motion = self._solver @ flow
        shift_x, shift_y, growth, roll, yaw, pitch = motion.tolist()
        fit = self._columns @ motion
        misfit, step = fit - flow, fit - self._flow
        if (
            step @ step > _MAX_STEP**2 * len(_STABLE)
            or max(abs(shift_x), abs(shift_y)) > _MAX_SHIFT
            or max(abs(roll), abs(yaw), abs(pitch)) > _MAX_TURN_RAD
            or misfit @ misfit > _MAX_MISFIT**2 * len(misfit)
        ):
            return None
        self._flow, self._step = fit, step
        x_px, y_px, z_px = self._centre_px.tolist()
        moved = [
            [1 + growth, roll, -yaw],
            [-roll, 1 + growth, -pitch],
            [yaw, pitch, 1 + growth],
            [x_px + shift_x * self._step_px, y_px + shift_y * self._step_px, z_px],
        ]
        landmarks_px: Array = self._offsets_px @ np.array(moved, np.float32)
        self._last_eyes = self._eyes(rgb, landmarks_px)
        change = _change(self._last_eyes, self._key_eyes)
        excess = change - self._allowed_change()
        if self.age == 1:
            self._eye_noise.append(change)
        self._urgency = max(excess, 0) / _HALVING_CHANGE + math.hypot(roll, yaw, pitch) / _HALVING_TURN_RAD
        self.eyes_moved = excess > _SACCADE_CHANGE
        self.waiting = excess > BLINK_CHANGE or (stop_at_saccade and self.eyes_moved)
        if blinking and self.age == 1:  # Lids that are known to move need a mesh only on every other frame.
            self.waiting = False
        return None if self.waiting else landmarks_px

    def rests(self, rgb: Array, landmarks_px: Array) -> bool:
        """Whether the eyes are where and as `follow` last saw them. This frame then counts as followed."""
        resting = _change(self._eyes(rgb, landmarks_px), self._last_eyes) < self._allowed_change() + _RESTING_CHANGE
        if resting:
            self.age += 1
        return resting

    def needs_mesh(self, period_frames: int, *, hurry: bool = False) -> bool:
        """After `follow`. The more the head has turned or the eyes have changed since the mesh, the sooner."""
        wanted_frames = period_frames / (1 + self._urgency)
        if hurry or self.meshes < _FIRST_MESHES:
            wanted_frames = min(wanted_frames, _HURRIED_PERIOD_FRAMES)
        return self.age >= max(wanted_frames, min(_LEAST_PERIOD_FRAMES, period_frames))

    def resume(self, rgb: Array, step_s: float) -> Array | None:
        """While `waiting`: the landmarks, if the eyes look as they did. They then count as one frame old."""
        self._waited_s += step_s
        landmarks_px = self.follow(rgb)
        self.waiting &= self._waited_s < LONGEST_BLINK_S
        if landmarks_px is not None:
            self.age, self._waited_s = 1, 0.0
        return landmarks_px

    def sees_same_skin(self) -> bool:
        """Whether the brows and the nose in the last frame followed were those of the frame that was meshed."""
        return self._windows.mismatch() < _SAME_SKIN_MISMATCH

    def merged(self, carried_px: Array, meshed_px: Array) -> Array:
        """Their mean, as one mesh's noise would show for many frames. Eyes that have moved keep their new shape."""
        mean_px: Array = (carried_px + meshed_px) / 2
        if self.eyes_moved:
            mean_px[_EYES] = meshed_px[_EYES] + (mean_px - meshed_px)[EYE_CORNERS].mean(axis=1, keepdims=True)
        return mean_px

    def _allowed_change(self) -> float:
        return _NOISE_ALLOWANCE * statistics.median_low(self._eye_noise)

    def _eyes(self, rgb: Array, landmarks_px: Array) -> Array:
        """Both eye openings, of length one together. Each is about its own mean, so side light counts for nothing."""
        eyes = grey_at(rgb, as_complex((EYE_CENTERS @ landmarks_px)[:, :2]) + self._eye_grid_px)
        centred = eyes - eyes @ _EYE_SHARES
        return cv2.normalize(cv2.blur(centred.reshape(-1, _EYE_SIZE[0]), (2, 2)), None)  # type: ignore[call-overload, no-any-return]


def _change(eyes: Array, before: Array) -> float:
    return 1 - float(np.vdot(eyes, before))


def _motion_columns(points: Array) -> Array:
    """The image flow (2N, 6) of centred points (N, 3) for a small shift, growth, roll, yaw and pitch."""
    x, y, z = points.T
    one, zero = np.ones_like(x), np.zeros_like(x)
    return np.array([[one, zero, x, -y, z, zero], [zero, one, y, x, zero, z]]).transpose(2, 0, 1).reshape(-1, 6)
