"""A face network as an ONNX file, with a manifest that says what goes in and what comes out."""

import hashlib
import math
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.errors import ModelError, SettingsError
from emc_gaze.estimation.face_network import FaceNetwork
from emc_gaze.estimation.runtime import open_session
from emc_gaze.settings import refuse_unknown

_RAD_PER_UNIT = {"rad": 1.0, "deg": math.pi / 180}


@dataclass(frozen=True, kw_only=True)
class Manifest:
    format: str
    version: int
    kind: str
    size_px: int
    # What goes in is (pixel / 255 - mean) / std, as float32.
    channels: str
    layout: str
    mean: list[float]
    std: list[float]
    outputs: list[str]  # our yaw and pitch in the network's order; "-yaw" if its sign is the opposite of ours
    unit: str
    file: str = "network.onnx"
    width_m: float = 0.2
    eyes_from_top: float = 0.4
    error_deg: float = 8.0
    providers: list[str] = field(default_factory=lambda: ["CPUExecutionProvider"])

    def __post_init__(self) -> None:
        for name, choices in (("channels", ["rgb", "bgr"]), ("layout", ["nchw", "nhwc"]), ("unit", [*_RAD_PER_UNIT])):
            if getattr(self, name) not in choices:
                raise SettingsError(f"{name} must be {' or '.join(choices)}, not {getattr(self, name)!r}.")
        if np.shape([self.mean, self.std]) != (2, 3) or not np.isfinite(self.mean).all() or not min(self.std) > 0:
            raise SettingsError("mean and std must be three numbers each, and std above 0.")
        if sorted(str(name).removeprefix("-") for name in self.outputs) != ["pitch", "yaw"]:
            raise SettingsError('outputs must name yaw and pitch, such as ["pitch", "-yaw"].')
        if not (isinstance(self.providers, list) and self.providers):
            raise SettingsError('providers must be a list, such as ["CUDAExecutionProvider"].')


class OnnxFaceNetwork(FaceNetwork):
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self._path, self._manifest = folder / manifest.file, manifest
        # All that bears on the angles. The providers do not, so a profile goes from a GPU to a CPU.
        meaning = manifest.channels, manifest.layout, manifest.mean, manifest.std, manifest.outputs, manifest.unit
        super().__init__(
            self._run,
            manifest.size_px,
            width_m=manifest.width_m,
            eyes_from_top=manifest.eyes_from_top,
            error_deg=manifest.error_deg,
            name=hashlib.sha256(self._path.read_bytes() + repr(meaning).encode()).hexdigest(),
        )
        self.name = str(folder)

    def prepare(self) -> None:
        self._run(np.zeros((1, self.crop.size_px, self.crop.size_px, 3), np.uint8))

    @cached_property
    def _session(self) -> Any:
        return open_session(self._path, self._manifest.providers, threads=0)

    def _run(self, crops: Array) -> Array:
        manifest = self._manifest
        ordered = crops if manifest.channels == "rgb" else crops[..., ::-1]
        mean, std = np.array([manifest.mean, manifest.std], np.float32)
        values = (ordered * np.float32(1 / 255) - mean) / std
        values = values.transpose(0, 3, 1, 2) if manifest.layout == "nchw" else values
        # One at a time, as many exports have a fixed batch of one.
        answers = np.array([self._answer(np.ascontiguousarray(one[None])) for one in values])
        names = [name.removeprefix("-") for name in manifest.outputs]
        signs = [-1 if name.startswith("-") else 1 for name in manifest.outputs]
        return np.asarray(
            (answers * signs * _RAD_PER_UNIT[manifest.unit])[:, [names.index("yaw"), names.index("pitch")]]
        )

    def _answer(self, values: Array) -> Array:
        session = self._session
        try:
            outputs = session.run(None, {session.get_inputs()[0].name: values})
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise ModelError(
                f"{self._path} does not take float32 {values.shape}, as its model.json says: {error}"
            ) from error
        answer: Array = np.concatenate([np.ravel(output) for output in outputs])
        if len(answer) != 2:
            raise ModelError(f"{self._path} must give two angles for a face, and gives {len(answer)} numbers.")
        return answer


def open_folder(folder: Path, manifest: dict[str, Any]) -> OnnxFaceNetwork:
    refuse_unknown("entry", manifest, Manifest.__dataclass_fields__)
    return OnnxFaceNetwork(folder, Manifest(**manifest))
