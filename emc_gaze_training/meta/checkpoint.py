"""Checkpoints: plain arrays in the project's archive, so that loading one never runs code."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from emc_gaze.errors import ModelError
from emc_gaze.storage.archive import Format
from emc_gaze_training.config import Config
from emc_gaze_training.meta.learner import Learner

CHECKPOINT_FORMAT = Format("checkpoint", version=1, max_unpacked_mb=4096)
_GRAPH = "coarse.network.graph."


@dataclass(frozen=True, eq=False)
class Checkpoint:
    config: Config
    step: int
    weights: dict[str, Tensor]
    moments: dict[int, dict[str, Tensor]]  # the optimiser's state, by parameter number; empty in a finished model
    digests: dict[str, str] = field(default_factory=dict)  # of what the run was given, by name; may be empty

    def learner(self) -> Learner:
        learner = Learner(self.config)
        self.load_into(learner)
        return learner.eval()

    def load_into(self, learner: Learner) -> None:
        try:
            learner.load_state_dict(self.weights)
        except RuntimeError as error:
            raise ModelError("The checkpoint's weights do not fit this release's networks. Train again.") from error

    def coarse_only(self) -> "Checkpoint":
        config = replace(self.config, fine=None, distil=replace(self.config.distil, student="both"))
        return Checkpoint(config, 0, {name: w for name, w in self.weights.items() if name.startswith("coarse.")}, {})

    def with_encoder_of(self, learner: Learner) -> "Checkpoint":
        """A network that has no encoder takes the learner's, if that has one. At first it adds nothing to the gaze."""
        encoder = learner.config.coarse.encoder
        if self.config.coarse.encoder != "none" or encoder == "none":
            return self
        added = {name: w for name, w in learner.state_dict().items() if name.startswith(_GRAPH)}
        added |= {name: torch.zeros_like(w) for name, w in added.items() if name.startswith(f"{_GRAPH}out.")}
        config = replace(self.config, coarse=replace(self.config.coarse, encoder=encoder))
        return replace(self, config=config, weights=self.weights | added)

    def save(self, path: Path) -> None:
        tensors = {f"weights/{name}": values for name, values in self.weights.items()}
        for number, state in self.moments.items():
            tensors |= {f"moments/{number}/{name}": values for name, values in state.items()}
        arrays = {name: values.detach().cpu().numpy() for name, values in tensors.items()}
        header = {"config": self.config.to_dict(), "step": self.step, "digests": self.digests}
        CHECKPOINT_FORMAT.write(path, header, arrays)

    @classmethod
    def load(cls, path: Path) -> "Checkpoint":
        with CHECKPOINT_FORMAT.read(path) as (header, arrays):
            weights: dict[str, Tensor] = {}
            moments: dict[int, dict[str, Any]] = {}
            for name, values in arrays.items():
                kind, *place = name.split("/")
                holder = weights if kind == "weights" else moments.setdefault(int(place[0]), {})
                holder[place[-1]] = torch.from_numpy(values)
            return cls(Config.from_dict(header["config"]), header["step"], weights, moments, header.get("digests", {}))
