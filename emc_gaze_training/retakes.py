"""A studio portrait as webcams might have seen its sitter: smaller, turned a little, in other light, with glasses."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from emc_gaze.arrays import Array, unit
from emc_gaze.faces.face import Face
from emc_gaze_training.simulator.randomness import Random, Seed, stream
from emc_gaze_training.simulator.sensor import make_sensor

_EYE_SPANS_PX = (40, 130)
_TURN_DEG = (8, 8, 4)  # standard deviations of yaw, pitch and roll
_BRIDGE = 168  # the landmark between the eyes


def retakes(rgb: Array, face: Face, seed: Seed, count: int) -> Iterator[Array]:
    random = stream(seed, "retakes")
    for number in range(count):
        scale = np.exp(random.uniform(*np.log(_EYE_SPANS_PX))) / face.eye_span_px
        small = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        landmarks_px = (face.landmarks_px - (0, 0, face.landmarks_px[_BRIDGE, 2])) * scale
        depth_px = _depth_px(landmarks_px, small.shape[:2], face.eye_span_px * scale)
        turned = _turned(_relit(small, depth_px, random), depth_px, landmarks_px[_BRIDGE, :2], random)
        yield make_sensor(f"{seed} {number}", 640).develop(turned, random)


def with_glasses(flats: Sequence[Array], points_m: Array, random: Random) -> list[Array]:
    """One drawn pair of glasses on grey pictures whose pixels lie at `points_m` (rows, columns, 2) of the face."""
    half_width_m, half_height_m, squareness, gap_m, drop_m = random.uniform(
        (0.021, 0.014, 2, 0.006, 0), (0.027, 0.023, 4, 0.011, 0.007)
    )
    rim_m = np.exp(random.uniform(np.log(0.0005), np.log(0.0028)))
    blurred_rim_m = np.hypot(rim_m, 0.0012)
    opacity, rim_level, tint = (
        random.uniform(0.4, 0.95),
        random.choice([0.15, 0.15, 0.15, 0.5, 1.5]),
        random.uniform(0.7, 1),
    )
    worn = []
    for flat in flats:
        # Glasses stand off the face, so they shift against it as the head turns.
        x_m, y_m = (points_m - random.normal((0, drop_m), (0.002, 0.0025))).transpose(2, 0, 1)
        across_m = abs(x_m) - gap_m - half_width_m  # from a lens's centre
        reach = (abs(across_m / half_width_m) ** squareness + abs(y_m / half_height_m) ** squareness) ** (
            1 / squareness
        )
        to_rim_m = abs(reach - 1) * np.sqrt(half_width_m * half_height_m)
        to_bridge_or_arm_m = np.hypot(np.maximum(half_width_m - abs(across_m), 0), y_m + 0.35 * half_height_m)
        cover = opacity * rim_m / blurred_rim_m * _bell(np.minimum(to_rim_m, to_bridge_or_arm_m) / blurred_rim_m)
        glare_x_m, glare_y_m = random.normal(0, 0.008, 2)
        glare = _bell(np.hypot(np.sign(x_m) * across_m - glare_x_m, y_m - glare_y_m) / random.uniform(0.003, 0.008))
        seen = np.where(reach < 1, flat * tint + glare * max(random.uniform(-75, 50), 0), flat)
        worn.append(np.clip(seen * (1 - cover) + rim_level * flat.mean() * cover, 0, 255).astype(np.uint8))
    return worn


def _bell(deviations: Array) -> Array:
    return np.asarray(np.exp(-(deviations**2) / 2))


def _depth_px(landmarks_px: Array, shape: tuple[int, ...], eye_span_px: float) -> Array:
    """The mesh's depths, spread over the picture. Far from the face it is that of the ears."""
    sums = np.zeros((*shape, 2), np.float32)
    columns, rows = np.clip(landmarks_px[:, :2].astype(int), 0, np.subtract(shape[::-1], 1)).T
    np.add.at(sums, (rows, columns), np.column_stack([landmarks_px[:, 2], np.ones(len(landmarks_px))]))
    spread = cv2.GaussianBlur(sums, (0, 0), eye_span_px / 14) + 1e-3 * cv2.GaussianBlur(sums, (0, 0), eye_span_px / 3)
    return np.asarray((spread[..., 0] + 1e-7 * landmarks_px[:, 2].max()) / (spread[..., 1] + 1e-7), np.float32)


def _relit(rgb: Array, depth_px: Array, random: Random) -> Array:
    normals = unit(np.dstack([*np.gradient(depth_px)[::-1], np.ones_like(depth_px)]))
    lamp, lamp_share = unit(np.append(random.normal(0, 0.8, 2), 1)), random.uniform(0, 0.85)
    gain = (1 - lamp_share + lamp_share * np.clip(normals @ lamp, 0, 1)) * random.uniform(0.55, 1.15)
    return np.asarray(np.clip(rgb * gain[..., None], 0, 255), np.uint8)


def _turned(rgb: Array, depth_px: Array, pivot_px: Array, random: Random) -> Array:
    *turn_rad, roll_rad = np.radians(random.normal(0, _TURN_DEG))
    cos, sin = np.cos(roll_rad), np.sin(roll_rad)
    level_px = (np.indices(depth_px.shape)[::-1].transpose(1, 2, 0) - pivot_px) @ [[cos, -sin], [sin, cos]]
    source_px = level_px + pivot_px
    for _ in range(3):  # where a pixel came from depends on the depth there
        swing_px = _sampled(depth_px, source_px)[..., None] * np.sin(turn_rad)
        source_px = (level_px - swing_px) / np.cos(turn_rad) + pivot_px
    return _sampled(rgb, source_px)


def _sampled(image: Array, points_px: Array) -> Array:
    x_px, y_px = points_px.astype(np.float32).transpose(2, 0, 1)
    return cv2.remap(image, x_px, y_px, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
