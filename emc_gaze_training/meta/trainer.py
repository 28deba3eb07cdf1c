"""The one training loop: on CPU or CUDA, in one process or under `torchrun`, resuming exactly where it stopped."""

import hashlib
import json
import math
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from rich.progress import Progress
from torch import Tensor, distributed, nn
from torch.utils.tensorboard import SummaryWriter

from emc_gaze.arrays import Array
from emc_gaze.errors import SettingsError
from emc_gaze_training.config import Config
from emc_gaze_training.data.episodes import EpisodeSampler, to_device
from emc_gaze_training.data.frames import Frames
from emc_gaze_training.data.labelled import LabelledSampler
from emc_gaze_training.data.split import Split
from emc_gaze_training.meta.checkpoint import Checkpoint
from emc_gaze_training.meta.learner import COVERAGE, Learner, counted_queries
from emc_gaze_training.meta.optimiser import Optimiser

CHECKPOINT_NAME = "checkpoint.npz"
_WARMUP_SHARE = 0.05
_LOG_STEPS = 50
_VALIDATION_EPISODES = 512
_STATISTICS_FRAMES = 20_000


@dataclass(frozen=True)
class Worker:
    device: torch.device
    rank: int = 0
    count: int = 1


def choose_device(device: str) -> torch.device:
    if device == "auto":
        device = "cuda" if torch.cuda.is_available() else "cpu"
    if device not in ("cpu", "cuda") or (device == "cuda" and not torch.cuda.is_available()):
        raise SettingsError(f"The device must be auto, cpu, or cuda on a machine that has it, not {device!r}.")
    return torch.device(device)


@contextmanager
def join_workers(device: str = "auto") -> Iterator[Worker]:
    """This process's place among those that `torchrun` started, or alone."""
    device = choose_device(device).type
    if device == "cuda":
        torch.cuda.set_device(int(os.environ.get("LOCAL_RANK", "0")))
        torch.backends.cudnn.benchmark = True
    if "WORLD_SIZE" not in os.environ:
        yield Worker(torch.device(device))
        return
    distributed.init_process_group("nccl" if device == "cuda" else "gloo")
    try:
        yield Worker(torch.device(device), distributed.get_rank(), distributed.get_world_size())
    finally:
        distributed.destroy_process_group()


class Trainer:
    """Keeps its checkpoint, split and TensorBoard log in `folder`.

    `start` gives first weights, to fine-tune. `labelled` gives a teacher's frames, to distil.
    """

    def __init__(
        self,
        config: Config,
        frames: Frames,
        split: Split,
        folder: Path,
        worker: Worker,
        start: Checkpoint | None = None,
        labelled: Frames | None = None,
    ) -> None:
        _require_landmarks_or_no_use_for_them(config, frames, start, labelled)
        self.config, self.folder, self.worker = config, folder, worker
        self._digests = {
            "data": _frames_digest(frames),
            "split": _digest([sorted(split.train), sorted(split.validation)], ()),
            "labelled data": _frames_digest(labelled) if labelled else "",
            "first weights": _weights_digest(start) if start else "",
        }
        tensors = to_device(frames, worker.device)
        self._sampler = EpisodeSampler(frames, tensors, split.train, config.episodes)
        self._validation = (
            EpisodeSampler(frames, tensors, split.validation, config.episodes) if split.validation else None
        )
        self._labelled = LabelledSampler(labelled, worker.device) if labelled else None
        torch.manual_seed(config.run.seed)
        self.learner = Learner(config).to(worker.device)
        self.learner.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._frozen_norms = start is not None and config.run.frozen_norms
        rows = np.flatnonzero(np.isin(frames.subjects, split.train)[frames.columns["session"]])
        rows = rows[:: math.ceil(len(rows) / _STATISTICS_FRAMES)].copy()
        for branch in self.learner.branches.values() if frames.has_landmarks else ():
            branch.network.prepare(tensors["landmarks_m"][rows], tensors["head_angles_rad"][rows])
        if start is not None:
            self._load_weights(start.with_encoder_of(self.learner))
        self._optimiser = Optimiser(self.learner, config.run)
        self.step = 0
        if (folder / CHECKPOINT_NAME).exists():
            self._resume(Checkpoint.load(folder / CHECKPOINT_NAME))
        if worker.rank == 0:
            split.save(folder / "split.json")

    def run(self, until_step: int | None = None) -> dict[str, float]:
        """Train to the config's last step, or pause at `until_step`. Gives the validation errors in degrees."""
        run, leads = self.config.run, self.worker.rank == 0
        last_step = min(until_step or run.steps, run.steps)
        log = SummaryWriter(str(self.folder / "log")) if leads else None
        scores: dict[str, float] = {}
        with Progress(disable=not leads) as progress:
            task = progress.add_task("Training", total=last_step, completed=self.step)
            while self.step < last_step:
                losses = self._advance()
                progress.advance(task)
                if log and self.step % _LOG_STEPS == 0:
                    for name, loss in losses.items():
                        log.add_scalar(f"loss/{name}", loss.item(), self.step)
                if log and (self.step % run.checkpoint_steps == 0 or self.step == last_step):
                    scores = self.validate()
                    for name, score in scores.items():
                        log.add_scalar(f"validation/{name}", score, self.step)
                    self.checkpoint().save(self.folder / CHECKPOINT_NAME)
        if log:
            log.close()
        return scores

    def checkpoint(self) -> Checkpoint:
        moments = self._optimiser.moments() if self.step < self.config.run.steps else {}
        return Checkpoint(self.config, self.step, self.learner.state_dict(), moments, self._digests)

    @torch.no_grad()
    def validate(self) -> dict[str, float]:
        """Mean errors on the held-out subjects. Also sets each branch's radius to cover nine in ten of their frames."""
        if self._validation is None:
            return {}
        self.learner.eval()
        self._seed(0)
        per_batch = self.config.episodes.per_step
        batches = math.ceil(min(_VALIDATION_EPISODES, 4 * self._validation.session_count) / per_batch)
        draws = [self._validation.draw(per_batch, full=True) for _ in range(batches)]
        counted = torch.cat([counted_queries(episodes, episodes.columns["visible"]) for episodes in draws])
        scores = {}
        for name, branch in self.learner.fed(draws[0]).items():
            results = [branch.errors(branch.read(branch.inputs(episodes)[0]), episodes) for episodes in draws]
            _, sizes_rad, radii_rad = (torch.cat(parts) for parts in zip(*results, strict=True))
            for stage, label in enumerate(("uncalibrated_deg", "calibrated_deg")):
                size_rad, radius_rad = (values[..., stage][counted[..., stage]] for values in (sizes_rad, radii_rad))
                if len(size_rad):
                    scores[f"{name}/{label}"] = math.degrees(size_rad.mean().item())
                    branch.spread_scale[stage] = (size_rad / radius_rad).quantile(COVERAGE)
        return scores

    def _advance(self) -> dict[str, Tensor]:
        run = self.config.run
        self.step += 1
        self._seed(self.step)
        self.learner.train()
        if self._frozen_norms:
            # A few people's statistics would undo what hundreds taught.
            for module in self.learner.modules():
                if isinstance(module, nn.BatchNorm2d):
                    module.eval()
        share = self.step / (run.steps + 1)
        rate = run.learning_rate * min(share / _WARMUP_SHARE, (1 + math.cos(math.pi * share)) / 2)
        count = self.config.episodes.per_step
        episodes = self._sampler.draw(count)
        total, losses = self.learner(episodes, self._labelled and self._labelled.draw(count, self.config.distil.frames))
        self.learner.zero_grad()
        total.backward()
        if self.worker.count > 1:
            self._average_gradients()
        nn.utils.clip_grad_norm_(self.learner.parameters(), 1.0)
        self._optimiser.step(rate)
        return dict(losses)

    def _seed(self, step: int) -> None:
        # Seeding each step makes a resumed run draw what an unbroken one would.
        torch.manual_seed(
            int(np.random.SeedSequence([self.config.run.seed, self.worker.rank, step]).generate_state(1)[0])
        )

    def _average_gradients(self) -> None:
        gradients = [parameter.grad for parameter in self.learner.parameters() if parameter.grad is not None]
        flat = torch.cat([gradient.flatten() for gradient in gradients]) / self.worker.count
        distributed.all_reduce(flat)
        means = torch.split(flat, [gradient.numel() for gradient in gradients])
        for gradient, mean in zip(gradients, means, strict=True):
            gradient.copy_(mean.reshape(gradient.shape))

    def _load_weights(self, checkpoint: Checkpoint) -> None:
        if checkpoint.config.branches != self.config.branches:
            raise SettingsError("The first weights are of another architecture than the config's.")
        checkpoint.load_into(self.learner)

    def _resume(self, checkpoint: Checkpoint) -> None:
        if checkpoint.config != self.config:
            raise SettingsError(f"{self.folder} holds a run with another config. Name a new folder.")
        if changed := [
            name for name, digest in self._digests.items() if checkpoint.digests.get(name, digest) != digest
        ]:
            raise SettingsError(f"{self.folder} holds a run with different {' and '.join(changed)}. Name a new folder.")
        self._load_weights(checkpoint)
        self._optimiser.resume(checkpoint.moments)
        self.step = checkpoint.step


def _require_landmarks_or_no_use_for_them(
    config: Config, frames: Frames, start: Checkpoint | None, labelled: Frames | None
) -> None:
    needless = start is not None and labelled is None and config.fine is not None and config.fine.landmarks == "none"
    if not needless and not all(data.has_landmarks for data in (frames, labelled) if data):
        raise SettingsError(
            "Packs from `render-eyes` have no landmarks. They serve only to train on from a model whose fine branch "
            "reads none (fine.landmarks=none), and without a teacher."
        )


def _frames_digest(frames: Frames) -> str:
    return _digest(
        frames.subjects, [*(frames.columns[name] for name in sorted(frames.columns)), *frames.patches.values()]
    )


def _weights_digest(checkpoint: Checkpoint) -> str:
    names = sorted(checkpoint.weights)
    return _digest(names, (checkpoint.weights[name].cpu().numpy() for name in names))


def _digest(names: object, arrays: Iterable[Array]) -> str:
    digest = hashlib.sha256(json.dumps(names).encode())
    for values in arrays:
        digest.update(np.ascontiguousarray(values).data)
    return digest.hexdigest()
