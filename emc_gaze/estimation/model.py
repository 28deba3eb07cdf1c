"""An exported model: a folder with `model.json` and an ONNX file for each branch."""

import hashlib
import json
import math
import os
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.errors import ModelError
from emc_gaze.estimation.features import Reading
from emc_gaze.estimation.patches import PatchLayout, cut_patches
from emc_gaze.estimation.tuning import Tuning
from emc_gaze.faces.face import Face
from emc_gaze.geometry.mesh import GRAPH_NODES
from emc_gaze.paths import user_path

MODEL_FORMAT = "emc_gaze.model"
MODEL_VERSION = 1
SHIPPED_DIR = Path(__file__).parent.parent / "models"
OUTPUTS = ("angles_rad", "embedding", "pixels", "spread_rad", "visibility")


@dataclass(frozen=True, kw_only=True)
class Priors:
    """How far calibration may move each group of weights, as standard deviations. Meta-training learns them."""

    bias_rad: float
    gain: float
    embedding_rad: float
    pixels_rad: float
    head_motion_rad: float
    frame_noise_rad: float
    target_noise_rad: float
    pixel_reach: float  # head motion, in units of `HEAD_SCALES`, over which the pixel term fades
    drift_rad: float  # error added by each such unit of motion

    def __post_init__(self) -> None:
        if not all(0 <= value < math.inf for value in astuple(self)):
            raise ModelError(f"A model's priors must be finite and not negative: {self}. Train or export it again.")


def network_inputs(face: Face, layout: PatchLayout | None, *, landmarks: bool = True) -> dict[str, Array]:
    """What a branch sees of a face, by the names of its ONNX inputs and without the batch axis."""
    inputs = {"landmarks_m": face.head.shape_m[GRAPH_NODES].astype(np.float32)} if landmarks else {}
    inputs["head_angles_rad"] = face.head.view_angles_rad.astype(np.float32)
    if layout is not None and face.eye_region is not None:
        inputs["patches"] = cut_patches(face, face.eye_region, layout)
    return inputs


def _silent_onnxruntime() -> Any:
    """Its wheels report to Microsoft and store a device id, unless they are told not to before the import."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # all that can be done once an app has imported it first
    return onnxruntime


class Branch:
    def __init__(self, path: Path, priors: Priors, layout: PatchLayout | None) -> None:
        self.priors, self.layout = priors, layout
        self.content = path.read_bytes()
        onnxruntime = _silent_onnxruntime()
        options = onnxruntime.SessionOptions()
        # The networks are small: more threads would only spin.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            self._session = onnxruntime.InferenceSession(self.content, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise ModelError(
                f"{path} is cut short, not an ONNX model, or too new for onnxruntime {onnxruntime.__version__}. "
                "Export or install it again."
            ) from error
        shapes = {entry.name: entry.shape[1:] for entry in self._session.get_inputs()}
        offered = {"landmarks_m": [len(GRAPH_NODES), 3], "head_angles_rad": [3]}
        offered |= {"patches": [2, layout.height_px, layout.width_px]} if layout else {}
        inputs_fit = all(offered.get(name) == shape for name, shape in shapes.items())
        if not inputs_fit or not {entry.name for entry in self._session.get_outputs()} >= set(OUTPUTS):
            raise ModelError(f"{path} is not the network that its model.json describes. Export or install it again.")
        self._input_names = list(shapes)

    def run(self, inputs: dict[str, Array]) -> dict[str, Array]:
        """A batch of `network_inputs` to a batch of each of `OUTPUTS`."""
        outputs = self._session.run(OUTPUTS, {name: inputs[name] for name in self._input_names})
        return dict(zip(OUTPUTS, outputs, strict=True))

    def read(self, face: Face) -> Reading:
        return self.read_all([face])[0]

    def read_all(self, faces: Sequence[Face]) -> list[Reading]:
        """Several faces in one batch."""
        inputs = [network_inputs(face, self.layout, landmarks="landmarks_m" in self._input_names) for face in faces]
        outputs = self.run({name: np.array([entry[name] for entry in inputs]) for name in self._input_names})
        return [
            Reading(
                head_state=face.head.state,
                optical_from_view=face.head.optical_from_view,
                angles_rad=angles_rad,
                embedding=embedding,
                pixels=pixels,
                spread_rad=spread_rad,
                visibility=float(visibility),
            )
            for face, angles_rad, embedding, pixels, spread_rad, visibility in zip(
                faces, *outputs.values(), strict=True
            )
        ]


class Model:
    """`name` is a shipped model or a folder. A model that uses landmarks alone has no fine branch."""

    def __init__(self, name: str | Path) -> None:
        self.name = str(name)
        shipped = sorted(path.parent.name for path in SHIPPED_DIR.glob("*/model.json"))
        self.folder = folder = SHIPPED_DIR / self.name if self.name in shipped else user_path(name)
        if not (folder / "model.json").is_file():
            raise ModelError(
                f"No model {self.name!r}. Name one of {', '.join(shipped)}, or a folder with a model.json."
            )
        try:
            manifest = json.loads((folder / "model.json").read_bytes())
            if "format" not in manifest or manifest["format"] != MODEL_FORMAT:
                raise ModelError(f"{folder} is not an emc_gaze model. Name a folder that `emc-gaze-train` exported.")
            if manifest["version"] > MODEL_VERSION:
                raise ModelError(f"{folder} is a model of a later release. Upgrade emc_gaze.")
            branches = manifest["branches"]
            # With the head "screen", `angles_rad` holds the pose residual, in screen widths and heights.
            self.head: str = manifest.get("head", "ray")
            self.ridge_lambda: float | None = manifest.get("ridge_lambda")
            self.tuning = Tuning(**manifest.get("tuning", {}))
            self.coarse = _open_branch(folder / "coarse.onnx", branches["coarse"])
            self.fine = _open_branch(folder / "fine.onnx", branches["fine"]) if "fine" in branches else None
        except (OSError, LookupError, TypeError, ValueError) as error:
            raise ModelError(f"The model in {folder} is damaged ({error!r}). Export or install it again.") from error

    @cached_property
    def fingerprint(self) -> str:
        """Ridge heads fit only the weights that they were made with."""
        return hashlib.sha256(self.coarse.content + (self.fine.content if self.fine else b"")).hexdigest()[:16]

    def read_fine(self, face: Face) -> Reading | None:
        """The fine branch's reading, where there is such a branch and the face has its pixels."""
        return self.read_all_fine([face]).get(face)

    def read_all_fine(self, faces: Sequence[Face]) -> dict[Face, Reading]:
        with_pixels = [face for face in faces if face.eye_region is not None]
        if self.fine is None or not with_pixels:
            return {}
        return dict(zip(with_pixels, self.fine.read_all(with_pixels), strict=True))


def _open_branch(path: Path, entry: dict[str, Any]) -> Branch:
    layout = PatchLayout(**entry["patches"]) if entry["patches"] else None
    if layout and (layout.anchor not in ("corners", "pupil") or not 0 < layout.m_per_px < 1):
        raise ValueError(f"no patches can be cut as {layout}")
    return Branch(path, Priors(**entry["priors"]), layout)
