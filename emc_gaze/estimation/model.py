"""A model of our own training: a folder with `model.json` and an ONNX file for each branch."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.errors import ModelError
from emc_gaze.estimation.features import Reading
from emc_gaze.estimation.folders import as_model_error, read_manifest
from emc_gaze.estimation.patches import PatchLayout, cut_patches
from emc_gaze.estimation.protocol import GazeModel, Priors
from emc_gaze.estimation.runtime import open_session
from emc_gaze.estimation.tuning import Tuning
from emc_gaze.faces.face import Face
from emc_gaze.geometry.mesh import GRAPH_NODES

OUTPUTS = ("angles_rad", "embedding", "pixels", "spread_rad", "visibility")


def network_inputs(face: Face, layout: PatchLayout | None, *, landmarks: bool = True) -> dict[str, Array]:
    """What a branch sees of a face, by the names of its ONNX inputs and without the batch axis."""
    inputs = {"landmarks_m": face.head.shape_m[GRAPH_NODES].astype(np.float32)} if landmarks else {}
    inputs["head_angles_rad"] = face.head.view_angles_rad.astype(np.float32)
    if layout is not None and face.eye_region is not None:
        inputs["patches"] = cut_patches(face, face.eye_region, layout)
    return inputs


class Branch:
    def __init__(self, path: Path, priors: Priors, layout: PatchLayout | None) -> None:
        self.priors, self.layout = priors, layout
        self.content, self._path = path.read_bytes(), path

    def prepare(self) -> None:
        """Opens the network now, so that a bad file is refused before the first face."""
        _ = self._input_names

    @cached_property
    def _session(self) -> Any:
        return open_session(self._path, content=self.content)  # The networks are small: more threads would only spin.

    @cached_property
    def _input_names(self) -> list[str]:
        shapes = {entry.name: entry.shape[1:] for entry in self._session.get_inputs()}
        offered = {"landmarks_m": [len(GRAPH_NODES), 3], "head_angles_rad": [3]}
        offered |= {"patches": [2, self.layout.height_px, self.layout.width_px]} if self.layout else {}
        inputs_fit = all(offered.get(name) == shape for name, shape in shapes.items())
        if not inputs_fit or not {entry.name for entry in self._session.get_outputs()} >= set(OUTPUTS):
            raise ModelError(
                f"{self._path} is not the network that its model.json describes. Export or install it again."
            )
        return list(shapes)

    def run(self, inputs: dict[str, Array]) -> dict[str, Array]:
        """A batch of `network_inputs` to a batch of each of `OUTPUTS`."""
        outputs = self._session.run(OUTPUTS, {name: inputs[name] for name in self._input_names})
        return dict(zip(OUTPUTS, outputs, strict=True))

    def read(self, face: Face) -> Reading:
        return self.read_all([face])[0]

    def read_all(self, faces: Sequence[Face]) -> list[Reading]:
        """Several faces in one batch."""
        return self._read(faces, [self.inputs(face) for face in faces])

    def inputs(self, face: Face) -> dict[str, Array]:
        return network_inputs(face, self.layout, landmarks="landmarks_m" in self._input_names)

    def read_patches(self, face: Face, variants: Sequence[Array]) -> list[Reading]:
        """One face, with each of these in place of its own patches."""
        others = network_inputs(face, None, landmarks="landmarks_m" in self._input_names)
        return self._read([face] * len(variants), [others | {"patches": patches} for patches in variants])

    def _read(self, faces: Sequence[Face], inputs: Sequence[dict[str, Array]]) -> list[Reading]:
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


class Model(GazeModel):
    """`name` is a shipped model or a folder. A model that uses landmarks alone has no fine branch.

    With `lazy`, onnxruntime is loaded only by `prepare` or by the first face, as some nodes never need it.
    """

    coarse: Branch

    def __init__(self, name: str | Path, *, lazy: bool = False) -> None:
        self.name = str(name)
        self.folder, manifest = read_manifest(name)
        if "kind" in manifest:
            raise ModelError(f"{self.folder} holds a {manifest['kind']}. This needs a model of `emc-gaze-train`'s own.")
        with as_model_error(self.folder):
            branches = manifest["branches"]
            # With the head "screen", `angles_rad` holds the pose residual, in screen widths and heights.
            self.head = manifest.get("head", "ray")
            self.ridge_lambda: float | None = manifest.get("ridge_lambda")
            self.tuning = Tuning(**manifest.get("tuning", {}))
            self.coarse = _open_branch(self.folder / "coarse.onnx", branches["coarse"])
            self.fine = _open_branch(self.folder / "fine.onnx", branches["fine"]) if "fine" in branches else None
        weights = self.coarse.content + (self.fine.content if self.fine else b"")
        self.fingerprint = hashlib.sha256(weights).hexdigest()[:16]
        if not lazy:
            self.prepare()

    def prepare(self) -> None:
        for branch in filter(None, (self.coarse, self.fine)):
            branch.prepare()


def _open_branch(path: Path, entry: dict[str, Any]) -> Branch:
    layout = PatchLayout(**entry["patches"]) if entry["patches"] else None
    if layout and (layout.anchor not in ("corners", "pupil") or not 0 < layout.m_per_px < 1):
        raise ValueError(f"no patches can be cut as {layout}")
    return Branch(path, Priors(**entry["priors"]), layout)
