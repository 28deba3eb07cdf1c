"""Footage with known truth as a bag: what `ros2 bag record` would keep of a calibration and a validation."""

import itertools
import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.bags import types
from emc_gaze.bags.reader import Role
from emc_gaze.bags.writer import BagWriter, write_bag
from emc_gaze.calibration.replay.events import Event
from emc_gaze.calibration.replay.memory import KeptProfile, Memory
from emc_gaze.camera.sources import VideoSource
from emc_gaze.faces.face import Face
from emc_gaze.faces.finder import FaceFinder
from emc_gaze.gaze import Gaze, Reason
from emc_gaze.geometry.camera import Intrinsics
from emc_gaze.geometry.screen import Point, Screen, Target
from emc_gaze.messages import encode
from emc_gaze.messages.encode import Fields
from emc_gaze.paths import DEMO_CLIP
from emc_gaze.settings import Settings, refuse_unknown
from emc_gaze.storage.samples import Sample

START_S = 1_700_000_000  # ROS takes a time of zero for one that is not set
CONTENTS = ("jpeg", "raw", "faces", "landmarks")
_NAMESPACE, _FRAME_ID = "/emc_gaze", "camera_optical_frame"
_LATENCY_NS = 10_000_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Exposure:
    rgb: Array
    truth: Gaze  # its stamp counts from 0
    look: int  # which of the script's points is shown


@dataclass(frozen=True, kw_only=True)
class Script:
    screen: Screen
    camera: Intrinsics
    calibration: list[Point]
    validation: list[Point]  # each is a trial and an attention target too


def write_footage(
    path: Path, script: Script, footage: Iterable[Exposure], *, content: str = "jpeg", storage: str = "mcap"
) -> None:
    """`content` says how frames are kept: as images, or as faces with or without their eye pixels."""
    refuse_unknown("content", [content], CONTENTS)
    with write_bag(path, storage) as bag:
        recorder = _Recorder(bag, script, content)
        for look, exposures in itertools.groupby(footage, lambda exposure: exposure.look):
            recorder.record(look, exposures)


def write_demo_bag(path: Path, *, every: int = 1, rounds: int = 1, **options: str) -> Path:
    """The bundled clip: nine calibration targets, then five of validation. `every` thins its frames out."""
    setup = json.loads(DEMO_CLIP.with_suffix(".json").read_text())
    rows, camera = setup["frames"], Intrinsics(**setup["intrinsics"])
    points = [*{row["target_index"]: tuple(row["target"]) for row in rows}.values()]
    script = Script(screen=Screen(**setup["screen"]), camera=camera, calibration=points[:9], validation=points[9:])
    round_s = rows[-1]["stamp_s"] + rows[1]["stamp_s"]
    footage = (
        Exposure(rgb=frame.rgb, truth=_truth(row, number * round_s), look=row["target_index"])
        for number in range(rounds)
        for frame, row in zip(VideoSource(DEMO_CLIP), rows, strict=True)
    )
    write_footage(path, script, itertools.islice(footage, 0, None, every), **options)
    return path


def _truth(row: dict[str, Any], start_s: float) -> Gaze:
    direction = np.array(row["direction"])
    return Gaze(
        face_id=0,
        stamp_s=start_s + row["stamp_s"],
        reason=Reason.OK,
        calibrated=False,
        point=tuple(row["point"]),
        origin=np.array(row["origin_m"]),
        direction=direction,
        head_direction=direction,
        radius_rad=0.0,
    )


class _Recorder:
    def __init__(self, bag: BagWriter, script: Script, content: str) -> None:
        self._bag, self._script, self._content = bag, script, content
        self._settings = Settings(keep_eye_pixels=content != "landmarks")
        self._finder = FaceFinder(self._settings)
        self._targets = [
            {"name": f"dot {number}", "pose": {"position": encode.axes_fields(position_m), "orientation": {"w": 1}}}
            for number, position_m in enumerate(map(script.screen.plane.position_m, script.validation), 1)
        ]
        self._grid: list[Sample] = []
        self._serials = itertools.count()
        self._faces: list[Face] = []
        self._stamp_s = 0.0
        self._time_ns = 0

    def record(self, look: int, exposures: Iterable[Exposure]) -> None:
        script, grid_count = self._script, len(self._script.calibration)
        calibrates = look < grid_count
        points, step = (script.calibration, look) if calibrates else (script.validation, look - grid_count)
        frames = self._film(exposures, "" if calibrates else f"dot {step + 1}")
        faces = [faces[0] for faces in frames if faces and not faces[0].blinking]
        target, phase = Target(point=points[step]), "grid" if calibrates else "validation"
        kept = faces[-self._settings.samples_per_target :] if calibrates else faces
        samples = tuple(Sample(face=face, target=target, target_index=step, phase=phase) for face in kept)
        event = Event(
            kind="calibration" if calibrates else "validation",
            face_id=faces[0].face_id if faces else None,
            screen=script.screen,
            target=target,
            index=step,
            step=step,
            step_count=len(points),
            lost=len(frames) - len(faces),
            samples=samples,
            stamp_s=self._stamp_s,
        )
        self._write(Role.EVENTS, encode.event_fields(event, "simulator"))
        self._grid += samples * calibrates
        if look + 1 == grid_count and self._grid:
            self._write(Role.MEMORY, encode.memory_fields(self._memory()))
            self._grid = []

    def _film(self, exposures: Iterable[Exposure], trial: str) -> list[list[Face]]:
        """Writes the frames of one look, and returns the faces of those after the eyes have settled."""
        frames, settled_s = [], None
        for exposure in exposures:
            self._stamp_s = START_S + exposure.truth.stamp_s
            self._time_ns = round(self._stamp_s * 1e9) - _LATENCY_NS // 2
            if settled_s is None:
                settled_s = self._stamp_s + self._settings.settle_s
                if trial:
                    self._write(Role.TRIAL, {"data": trial})
            self._time_ns += _LATENCY_NS
            self._write_frame(exposure)
            frames += [self._faces] * (self._stamp_s >= settled_s)
        return frames

    def _write_frame(self, exposure: Exposure) -> None:
        header, rgb = {"header": encode.header_fields(self._stamp_s, _FRAME_ID)}, exposure.rgb
        self._write(Role.TRUTH, header | {"gazes": [header | encode.gaze_fields(exposure.truth)]})
        if self._content == "jpeg":
            jpeg = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 95])[1]
            image = header | {"format": "rgb8; jpeg compressed bgr8", "data": jpeg}
            self._write(Role.IMAGES, image, "/compressed", types.COMPRESSED_IMAGE)
        elif self._content == "raw":
            self._write(Role.IMAGES, header | encode.image_fields(rgb))
        self._write(Role.TARGETS, header | {"targets": self._targets})
        self._faces = self._finder.update(rgb, self._stamp_s, self._script.camera)
        if self._content in ("jpeg", "raw"):
            self._write(Role.CAMERA_INFO, header | _camera_info_fields(self._script.camera))
        else:
            self._write(Role.FACES, header | {"faces": [*map(encode.face_fields, self._faces)]})

    def _memory(self) -> Memory:
        screen, owner = self._script.screen, self._grid[-1].face.face_id
        profile = KeptProfile(
            serial=next(self._serials),
            name="",
            face_id=owner,
            stays=False,
            screen=screen,
            samples=tuple(self._grid),
        )
        return Memory(
            source="simulator",
            stamp_s=self._stamp_s,
            faces=tuple(replace(face, eye_region=None) for face in self._faces),
            screen=screen,
            profiles=(profile,),
        )

    def _write(self, role: Role, message: Fields, suffix: str = "", kind: str = "") -> None:
        self._time_ns += 1000  # SQLite keeps no order among equal times
        self._bag.write(f"{_NAMESPACE}/{role.topic}{suffix}", kind or role.kind, self._time_ns, message)


def _camera_info_fields(camera: Intrinsics) -> Fields:
    # ROS counts from the centre of the first pixel.
    matrix = np.array([[camera.fx_px, 0, camera.cx_px - 0.5], [0, camera.fy_px, camera.cy_px - 0.5], [0, 0, 1]])
    return {
        "width": camera.width_px,
        "height": camera.height_px,
        "distortion_model": "plumb_bob",
        "d": [0] * 5,
        "k": matrix.ravel(),
        "r": np.eye(3).ravel(),
        "p": (matrix @ np.eye(3, 4)).ravel(),
    }
