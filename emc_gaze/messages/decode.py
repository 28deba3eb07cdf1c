"""From messages to the library's objects. A message may be rclpy's or a bag's: both have the same fields."""

import posixpath
from dataclasses import replace
from typing import Any

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.attention.targets import AttentionTarget
from emc_gaze.calibration.replay.events import FORGET_CLICKS, Event
from emc_gaze.calibration.replay.memory import KeptProfile, Memory
from emc_gaze.camera.bit_depth import BitDepth
from emc_gaze.camera.images import decode_compressed, decode_raw
from emc_gaze.errors import ImageError, SettingsError, StorageError
from emc_gaze.faces.face import EyeRegion, Face, NetworkView
from emc_gaze.gaze import Gaze, Reason
from emc_gaze.geometry.camera import Intrinsics, Mounting
from emc_gaze.geometry.screen import FACING_THE_PERSON_XYZW, Screen, Target
from emc_gaze.storage.samples import Sample

VERSION = 2  # of CalibrationEvent and CalibrationMemory
COMPRESSED = "/compressed"
EVENTS, MEMORY = "calibration/events", "calibration/memory"
_USB_CAM_SAMPLE_PX = (438.783, 305.593, 437.303, 243.738)  # fx, cx, fy and cy


def stamp_s(header: Any) -> float:
    return float(header.stamp.sec + header.stamp.nanosec * 1e-9)


def xyz_from_msg(message: Any) -> tuple[float, float, float]:
    return message.x, message.y, message.z


def face_id_from_msg(face_id: int) -> int | None:
    return None if face_id < 0 else face_id


def image_from_msg(message: Any, depth: BitDepth | None = None) -> Array:
    return decode_raw(
        message.data,
        encoding=message.encoding,
        width_px=message.width,
        height_px=message.height,
        step_bytes=message.step,
        big_endian=bool(message.is_bigendian),
        depth=depth,
    )


def image_from_compressed_msg(message: Any, depth: BitDepth | None = None) -> Array:
    return decode_compressed(message.data, depth)


def camera_info_beside(image_topic: str) -> str:
    return posixpath.join(posixpath.dirname(image_topic.removesuffix(COMPRESSED)), "camera_info")


def is_rectified(image_topic: str, use: str) -> bool:
    """`use` is the `camera_info` setting."""
    named_so = "rect" in posixpath.basename(image_topic.removesuffix(COMPRESSED)).split("_")
    return use == "rectified" or (use == "auto" and named_so)


def intrinsics_from_camera_info(message: Any, image_topic: str, use: str = "auto") -> Intrinsics | None:
    """`use` is the `camera_info` setting. None if that is ignore, or the camera is uncalibrated: its matrices zero."""
    if use == "ignore" or message.k[0] == 0:
        return None
    equidistant = message.distortion_model in ("equidistant", "fisheye")
    if is_rectified(image_topic, use):
        camera = Intrinsics.from_matrix(message.width, message.height, message.p.reshape(3, 4)[:, :3])
    elif use == "auto" and np.abs(message.k[[0, 2, 4, 5]] - _USB_CAM_SAMPLE_PX).max() < 0.001:
        raise SettingsError(
            "It is the sample that usb_cam's launch file publishes for every webcam. Calibrate yours, or set fov_deg. "
            "To use it anyway, set camera_info to raw."
        )
    elif any(message.d) and not equidistant and message.distortion_model not in ("plumb_bob", "rational_polynomial"):
        raise SettingsError(
            f"The distortion model {message.distortion_model!r} is not supported. Use the rectified image topic."
        )
    else:
        camera = Intrinsics.from_matrix(message.width, message.height, message.k, message.d, equidistant=equidistant)
    crop = message.roi  # the matrices are always those of the whole sensor
    if not (crop.width and crop.height):
        return camera
    cx_px, cy_px = camera.cx_px - crop.x_offset, camera.cy_px - crop.y_offset
    return replace(camera, width_px=crop.width, height_px=crop.height, cx_px=cx_px, cy_px=cy_px)


def faces_from_msg(message: Any) -> list[Face]:
    return [_face(face, message.header) for face in message.faces]


def gaze_from_msg(message: Any) -> Gaze:
    return Gaze(
        face_id=message.face_id,
        stamp_s=stamp_s(message.header),
        reason=Reason(message.reason),
        calibrated=message.calibrated,
        point=(message.point.x, message.point.y) if message.has_point else None,
        origin=np.array(xyz_from_msg(message.origin)),
        direction=np.array(xyz_from_msg(message.direction)),
        head_direction=np.array(xyz_from_msg(message.head_direction)),
        radius_rad=message.radius_rad,
    )


def gazes_from_msg(message: Any) -> list[Gaze]:
    return [gaze_from_msg(gaze) for gaze in message.gazes]


def screen_from_msg(message: Any) -> Screen | None:
    """None for a message that was left at its defaults."""
    center_m, orientation = xyz_from_msg(message.center), tuple(message.orientation_xyzw)
    sizes = (message.width_px, message.height_px, message.width_m, message.height_m)
    if not any((*sizes, *center_m)) and orientation == FACING_THE_PERSON_XYZW:
        return None
    return Screen(
        width_px=message.width_px,
        height_px=message.height_px,
        width_m=message.width_m or None,
        height_m=message.height_m or None,
        center_m=center_m if any(center_m) else None,
        orientation_xyzw=orientation,
    )


def target_from_msg(message: Any) -> Target:
    if message.use_position:
        return Target(position_m=xyz_from_msg(message.position))
    return Target(point=(message.point.x, message.point.y))


def attention_targets_from_msg(message: Any) -> list[AttentionTarget]:
    """Also reads a `SetTargets` request."""
    return [_attention_target(target) for target in message.targets]


def event_from_msg(message: Any) -> Event:
    _check_version(message)
    return Event(
        **{name: getattr(message, name) for name in ("kind", "index", "step", "step_count", "attempts", "lost")},
        face_id=face_id_from_msg(message.face_id),
        screen=screen_from_msg(message.screen) or Screen(),
        target=None if message.kind == FORGET_CLICKS else target_from_msg(message.target),
        samples=tuple(map(_sample, message.samples)),
        stamp_s=stamp_s(message.header),
    )


def memory_from_msg(message: Any) -> Memory:
    _check_version(message)
    profiles = [
        KeptProfile(
            serial=kept.serial,
            name=kept.name,
            face_id=int(kept.face_ids[-1]) if len(kept.face_ids) else None,
            stays=kept.stays,
            screen=screen_from_msg(kept.screen) or Screen(),
            samples=tuple(map(_sample, kept.samples)),
        )
        for kept in message.profiles
    ]
    return Memory(
        source=message.source,
        stamp_s=stamp_s(message.header),
        faces=tuple(faces_from_msg(message)),
        screen=screen_from_msg(message.screen) or Screen(),
        profiles=tuple(profiles),
    )


def _check_version(message: Any) -> None:
    if message.version > VERSION:
        raise StorageError(
            f"A recorded calibration has format {message.version}; this release reads up to {VERSION}. "
            "Upgrade emc_gaze."
        )


def _attention_target(message: Any) -> AttentionTarget:
    turn = message.pose.orientation
    return AttentionTarget(
        name=message.name,
        frame=message.frame_id,
        position_m=xyz_from_msg(message.pose.position),
        orientation_xyzw=(turn.x, turn.y, turn.z, turn.w),
        radius_m=message.radius_m,
        size_m=(message.width_m, message.height_m) if message.width_m or message.height_m else None,
        screen_polygon=tuple((corner.x, corner.y) for corner in message.screen_polygon),
    )


def _sample(message: Any) -> Sample:
    face, target = _face(message.face, message.header), target_from_msg(message.target)
    return Sample(face=face, target=target, target_index=message.target_index, phase=message.phase)


def _face(message: Any, header: Any) -> Face:
    camera = message.intrinsics
    pinhole = {name: getattr(camera, name) for name in ("width_px", "height_px", "fx_px", "fy_px", "cx_px", "cy_px")}
    if not np.isfinite(message.landmarks_px).all():
        raise ImageError("A face's landmarks_px must be finite.")
    return Face(
        face_id=message.face_id,
        stamp_s=stamp_s(header),
        blinking=message.blinking,
        carried=message.carried,
        backend=message.backend,
        mounting=_mounting(message),
        intrinsics=Intrinsics(
            **pinhole, distortion=tuple(map(float, camera.distortion)), equidistant=camera.equidistant
        ),
        landmarks_px=message.landmarks_px.reshape(-1, 3),
        eye_region=_eye_region(message),
        network=_network_view(message),
    )


def _mounting(face: Any) -> Mounting | None:
    return None if face.rotation_deg < 0 else Mounting(mirrored=face.mirrored, rotation_deg=face.rotation_deg)


def _network_view(face: Any) -> NetworkView | None:
    if len(face.network_angles_rad) == 2:
        return NetworkView(face.network, angles_rad=np.array(face.network_angles_rad, np.float32))
    return NetworkView(face.network, image_from_msg(face.face_crop)) if len(face.face_crop.data) else None


def _eye_region(face: Any) -> EyeRegion | None:
    image = face.eye_region
    if len(image.data) == 0:
        return None
    if image.encoding != "rgb8" or len(image.data) != image.height * image.width * 3:
        raise ImageError("A face's eye_region must be rgb8 with unpadded rows.")
    rgb = np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, 3)
    return EyeRegion(rgb, face.eye_region_left_px, face.eye_region_top_px)
