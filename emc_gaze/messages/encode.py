"""From the library's objects to the fields of their messages, for rclpy and for a bag alike.

A nested message is a nested dict. What is left out stays at its default.
"""

import math
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any, TypeAlias

from emc_gaze.arrays import Array
from emc_gaze.calibration.replay.events import Event
from emc_gaze.calibration.replay.memory import Memory
from emc_gaze.faces.face import Face
from emc_gaze.gaze import Gaze
from emc_gaze.geometry.screen import Screen, Target
from emc_gaze.messages.decode import VERSION
from emc_gaze.storage.samples import Sample

Fields: TypeAlias = dict[str, Any]


def header_fields(stamp_s: float, frame_id: str = "") -> Fields:
    sec, fraction_s = divmod(stamp_s, 1)
    return {"stamp": {"sec": int(sec), "nanosec": min(round(fraction_s * 1e9), 999_999_999)}, "frame_id": frame_id}


def axes_fields(values: Iterable[float]) -> Fields:
    """A ScreenPoint, a Point or a Vector3."""
    return dict(zip("xyz", map(float, values), strict=False))


def image_fields(rgb: Array) -> Fields:
    height_px, width_px = rgb.shape[:2]
    return {"height": height_px, "width": width_px, "encoding": "rgb8", "step": 3 * width_px, "data": rgb.ravel()}


def face_fields(face: Face, *, with_crop: bool = False) -> Fields:
    """Only the topic `faces` carries crops. Calibration's topics are latched, and keep none."""
    fields = {
        "face_id": face.face_id,
        "blinking": bool(face.blinking),
        "carried": face.carried,
        "backend": face.backend,
        "intrinsics": asdict(face.intrinsics),
        "landmarks_px": face.landmarks_px.ravel(),
    }
    if face.mounting:
        fields |= asdict(face.mounting)
    if region := face.eye_region:
        fields["eye_region"] = image_fields(region.rgb)
        fields["eye_region_left_px"], fields["eye_region_top_px"] = region.left_px, region.top_px
    if (view := face.network) and view.angles_rad is not None:
        fields |= {"network": view.fingerprint, "network_angles_rad": view.angles_rad}
    elif view and view.crop is not None and with_crop:
        fields |= {"network": view.fingerprint, "face_crop": image_fields(view.crop)}
    return fields


def gaze_fields(gaze: Gaze) -> Fields:
    """All but its header."""
    return {name: axes_fields(getattr(gaze, name)) for name in ("origin", "direction", "head_direction")} | {
        "face_id": gaze.face_id,
        "valid": gaze.valid,
        "reason": int(gaze.reason),
        "calibrated": gaze.calibrated,
        "has_point": gaze.point is not None,
        "point": axes_fields(gaze.point or (math.nan, math.nan)),
        "radius_rad": gaze.radius_rad,
    }


def screen_fields(screen: Screen) -> Fields:
    return {
        "width_px": screen.width_px,
        "height_px": screen.height_px,
        "width_m": screen.width_m or 0.0,
        "height_m": screen.height_m or 0.0,
        "center": axes_fields(screen.center_m or ()),
        "orientation_xyzw": screen.orientation_xyzw,
    }


def target_fields(target: Target) -> Fields:
    if target.point is not None:
        return {"point": axes_fields(target.point)}
    return {"use_position": True, "position": axes_fields(target.position_m or ())}


def event_fields(event: Event, source: str) -> Fields:
    return {name: getattr(event, name) for name in ("kind", "index", "step", "step_count", "attempts", "lost")} | {
        "version": VERSION,
        "header": header_fields(event.stamp_s),
        "source": source,
        "face_id": -1 if event.face_id is None else event.face_id,
        "screen": screen_fields(event.screen),
        "target": target_fields(event.target) if event.target else {},
        "samples": [*map(_sample_fields, event.samples)],
    }


def memory_fields(memory: Memory) -> Fields:
    profiles = [
        {name: getattr(kept, name) for name in ("serial", "name", "stays")}
        | {"face_ids": [] if kept.face_id is None else [kept.face_id]}
        | {"screen": screen_fields(kept.screen), "samples": [*map(_sample_fields, kept.samples)]}
        for kept in memory.profiles
    ]
    return {
        "version": VERSION,
        "source": memory.source,
        "header": header_fields(memory.stamp_s),
        "screen": screen_fields(memory.screen),
        "faces": [*map(face_fields, memory.faces)],
        "profiles": profiles,
    }


def _sample_fields(sample: Sample) -> Fields:
    return {
        "header": header_fields(sample.face.stamp_s),
        "face": face_fields(sample.face),
        "target": target_fields(sample.target),
        "target_index": int(sample.target_index),
        "phase": sample.phase,
    }
