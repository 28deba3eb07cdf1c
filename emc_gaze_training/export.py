"""From a checkpoint to the folder that the tracker loads, and back. The ONNX files alone hold the weights."""

import io
import json
import warnings
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from emc_gaze.errors import ModelError
from emc_gaze.estimation.folders import MODEL_FORMAT, MODEL_VERSION
from emc_gaze.estimation.model import OUTPUTS, Model
from emc_gaze.estimation.protocol import Priors
from emc_gaze.estimation.tuning import Tuning
from emc_gaze.geometry.mesh import GRAPH_NODES
from emc_gaze_training.config import Config
from emc_gaze_training.meta.checkpoint import Checkpoint
from emc_gaze_training.meta.learner import BranchLearner, Learner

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


def export_model(checkpoint: Checkpoint, folder: Path, tuning: Tuning | None = None) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    entries = {}
    for name, branch in checkpoint.learner().branches.items():
        (folder / f"{name}.onnx").write_bytes(_to_onnx(branch))
        entries[name] = {
            "priors": asdict(_deployed_priors(branch)),
            "patches": branch.layout and asdict(branch.layout),
            "parameters": sum(parameter.numel() for parameter in branch.network.parameters()),
            "log_priors": {prior: value.item() for prior, value in branch.ridge.logs.items()},
        }
    manifest = {"format": MODEL_FORMAT, "version": MODEL_VERSION, "branches": entries}
    manifest["tuning"] = asdict(tuning or Tuning())
    if (coarse := checkpoint.config.coarse).head == "screen":
        manifest |= {"head": coarse.head, "ridge_lambda": coarse.ridge_lambda}
    (folder / "model.json").write_text(json.dumps(manifest | {"config": checkpoint.config.to_dict()}, indent=1) + "\n")


def copy_model(model: Model, folder: Path, tuning: Tuning) -> None:
    """The same weights with another tuning. `folder` may be the model's own."""
    manifest = json.loads((model.folder / "model.json").read_bytes()) | {"tuning": asdict(tuning)}
    contents = {f"{name}.onnx": getattr(model, name).content for name in manifest["branches"]}
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in (contents | {"model.json": (json.dumps(manifest, indent=1) + "\n").encode()}).items():
        (folder / name).write_bytes(content)


def import_model(model: Model) -> Checkpoint:
    """An exported model's weights, to train on from."""
    weights = {}
    try:
        manifest = json.loads((model.folder / "model.json").read_bytes())
        config = Config.from_dict(manifest["config"])
        for name, branch in Learner(config).branches.items():
            stored = _initialisers((model.folder / f"{name}.onnx").read_bytes())
            for prior, value in manifest["branches"][name]["log_priors"].items():
                stored[f"ridge.logs.{prior}"] = torch.tensor(value)
            for key, fresh in branch.state_dict().items():
                unused = not fresh.numel() or key.endswith("num_batches_tracked")
                weights[f"{name}.{key}"] = fresh if unused else stored[key].reshape(fresh.shape)
    except (KeyError, RuntimeError) as error:
        raise ModelError(f"{model.name} lacks what training needs ({error!r}). Export it again.") from error
    return Checkpoint(config, 0, weights, {})


def combined(coarse: Model, fines: Sequence[Model]) -> Checkpoint:
    """One model's coarse branch with the mean of others' fine ones. It keeps the first one's training settings.

    A mean of weights is a sound network only if all were trained on from the same start.
    """
    for model in fines:
        if model.fine is None:
            raise ModelError(f"{model.name} has no fine branch to take. Name a model that reads eye pixels.")
    with_coarse, first, *others = map(import_model, (coarse, *fines))
    if any(other.config.fine != first.config.fine for other in others):
        raise ModelError("These fine branches are of different architectures, so their weights have no mean.")
    weights = {key: values for key, values in with_coarse.weights.items() if key.startswith("coarse.")}
    for key, values in first.weights.items():
        if key.startswith("fine."):
            weights[key] = torch.stack([values, *(other.weights[key] for other in others)]).double().mean(0).to(values)
    return Checkpoint(replace(first.config, coarse=with_coarse.config.coarse), 0, weights, {})


def _initialisers(content: bytes) -> dict[str, Tensor]:
    graph = onnx.load_from_string(content).graph
    stored = {entry.name: torch.tensor(onnx.numpy_helper.to_array(entry)) for entry in graph.initializer}
    # The exporter stores equal tensors once.
    copies = [node for node in graph.node if node.op_type == "Identity" and node.input[0] in stored]
    stored |= {node.output[0]: stored[node.input[0]] for node in copies}
    return {name.removeprefix("branch."): values for name, values in stored.items()}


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
            do_constant_folding=False,  # keeps each weight under its own name; onnxruntime folds as it loads
        )
    return content.getvalue()
