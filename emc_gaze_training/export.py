"""From a checkpoint to the folder that the tracker loads."""

import io
import json
import warnings
from dataclasses import asdict, replace
from pathlib import Path

import torch
from torch import Tensor, nn

from emc_gaze.estimation.model import MODEL_FORMAT, MODEL_VERSION, OUTPUTS, Priors
from emc_gaze.geometry.mesh import GRAPH_NODES
from emc_gaze_training.meta.checkpoint import Checkpoint
from emc_gaze_training.meta.learner import BranchLearner

_OPSET = 17


class Deployed(nn.Module):
    """A branch as the runtime sees it: bytes in, and the fields of a `Reading` out."""

    def __init__(self, branch: BranchLearner) -> None:
        super().__init__()
        self.branch = branch

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        output = self.branch.network(*(values.float() for values in inputs))
        spread_rad = output.spread_rad * self.branch.spread_scale
        if self.branch.branch.head == "screen":
            output = output._replace(angles_rad=self.branch.network.pose_offset(inputs[1]))
        return output.angles_rad, output.embedding, output.pixels, spread_rad, output.visibility_logit.sigmoid()


def export_model(checkpoint: Checkpoint, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    entries = {}
    for name, branch in checkpoint.learner().branches.items():
        (folder / f"{name}.onnx").write_bytes(_to_onnx(branch))
        entries[name] = {
            "priors": asdict(_deployed_priors(branch)),
            "patches": branch.layout and asdict(branch.layout),
            "parameters": sum(parameter.numel() for parameter in branch.network.parameters()),
        }
    manifest = {"format": MODEL_FORMAT, "version": MODEL_VERSION, "branches": entries}
    if (coarse := checkpoint.config.coarse).head == "screen":
        manifest |= {"head": coarse.head, "ridge_lambda": coarse.ridge_lambda}
    (folder / "model.json").write_text(json.dumps(manifest | {"config": checkpoint.config.to_dict()}, indent=1) + "\n")


def _deployed_priors(branch: BranchLearner) -> Priors:
    """Rescaling the spread must widen the radius as a whole, and leave the fit as it was trained."""
    priors, scale = branch.ridge.priors(), branch.spread_scale[1].item()
    return replace(
        priors,
        drift_rad=priors.drift_rad * scale,
        frame_noise_rad=priors.frame_noise_rad / scale,
        target_noise_rad=priors.target_noise_rad / scale,
    )


def _to_onnx(branch: BranchLearner) -> bytes:
    examples = {"landmarks_m": torch.rand(2, len(GRAPH_NODES), 3), "head_angles_rad": torch.zeros(2, 3)}
    if branch.layout is not None:
        examples["patches"] = torch.zeros(2, 2, branch.layout.height_px, branch.layout.width_px, dtype=torch.uint8)
    content = io.BytesIO()
    # The tracing exporter needs no further package and writes no source paths into the file; it warns of its age.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            Deployed(branch).eval(),
            tuple(examples.values()),
            content,  # type: ignore[arg-type]
            input_names=list(examples),
            output_names=list(OUTPUTS),
            dynamic_axes={name: {0: "batch"} for name in (*examples, *OUTPUTS)},
            opset_version=_OPSET,
            dynamo=False,
        )
    return content.getvalue()
