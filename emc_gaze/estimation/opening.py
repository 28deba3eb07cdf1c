"""Opens a model of any kind."""

from importlib import import_module
from pathlib import Path

from emc_gaze.estimation.folders import as_model_error, read_manifest
from emc_gaze.estimation.model import Model
from emc_gaze.estimation.protocol import GazeModel
from emc_gaze.plugins import module_names
from emc_gaze.settings import refuse_unknown


def open_model(name: str | Path) -> GazeModel:
    """`name` is a shipped model or a folder. One whose model.json names no `kind` is of our own training."""
    folder, manifest = read_manifest(name)
    if "kind" not in manifest:
        return Model(name, lazy=True)
    with as_model_error(folder):
        refuse_unknown("kind", [manifest["kind"]], module_names(Path(__file__).parent / "kinds", but=[]))
        model: GazeModel = import_module(f"{__package__}.kinds.{manifest['kind']}").open_folder(folder, manifest)
    return model
