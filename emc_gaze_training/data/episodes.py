"""Episodes: a session's calibration samples and some of its other frames, drawn on the training device."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from emc_gaze.arrays import Array
from emc_gaze.errors import StorageError
from emc_gaze_training.config import EpisodeConfig
from emc_gaze_training.data.frames import Frames

TARGETS = 9


@dataclass(frozen=True, eq=False)
class Episodes:
    """Each column is (episodes, support + queries, ...). The support comes first, target by target."""

    columns: dict[str, Tensor]
    in_use: Tensor  # (episodes, support): which support slots this episode calibrates on
    same_target: Tensor  # (episodes, support, support)
    moving: Tensor  # (episodes,): whether the support may teach the head-motion correction
    in_run: Tensor  # (episodes, queries): consecutive pursuit frames

    @property
    def support(self) -> int:
        return self.in_use.shape[1]


class _RowLists:
    """Lists of row numbers of unequal length, padded into one tensor."""

    def __init__(self, lists: Sequence[Array], device: torch.device) -> None:
        padded = np.zeros((len(lists), max(1, *map(len, lists))), np.int64)
        for row, entries in zip(padded, lists, strict=True):
            row[: len(entries)] = entries
        self.rows = torch.as_tensor(padded, device=device)
        self.lengths = torch.tensor([len(entries) for entries in lists], device=device)

    def draw(self, which: Tensor, count: int, *, without: Tensor | None = None) -> Tensor:
        """`count` rows of each list in `which`, repeating none until the list is used up, and none of `without`."""
        rows, lengths = self.rows[which], self.lengths[which][..., None]
        skipped = torch.arange(rows.shape[-1], device=rows.device) >= lengths
        if without is not None:
            skipped |= (rows[..., None] == without[..., None, :]).any(dim=-1)
            lengths = (~skipped).sum(dim=-1, keepdim=True)
        order = (torch.rand(rows.shape, device=rows.device) + skipped).argsort(dim=-1)
        return rows.gather(-1, order.gather(-1, torch.arange(count, device=rows.device) % lengths.clamp(min=1)))


def to_device(frames: Frames, device: torch.device) -> dict[str, Tensor]:
    """For frames loaded for one model, which hold one layout of patches at most."""
    arrays = frames.columns | dict(zip(["patches"], frames.patches.values(), strict=False))
    return {name: torch.as_tensor(values, device=device) for name, values in arrays.items()}


class EpisodeSampler:
    """Draws from the sessions of `subjects`, with torch's global generator."""

    def __init__(
        self, frames: Frames, tensors: dict[str, Tensor], subjects: Collection[str], config: EpisodeConfig
    ) -> None:
        if "target_rad" not in frames.columns:
            raise StorageError("A teacher's pack has no targets to calibrate on. Pass it with --labelled.")
        self._tensors, self._config, self._device = tensors, config, tensors["session"].device
        columns, wanted, run = frames.columns, set(subjects), config.pursuit_run
        targets, queries, moved, run_starts = [], [], [], []
        sessions = np.split(np.arange(len(frames)), np.flatnonzero(np.diff(columns["session"])) + 1)
        for rows in sessions:
            usable = rows[columns["visible"][rows] & columns["on_screen"][rows]]
            grid, others = usable[columns["is_grid"][usable]], rows[~columns["is_grid"][rows]]
            if frames.subjects[columns["session"][rows[0]]] not in wanted or not len(grid) or not len(others):
                continue
            indices = columns["target_index"][grid]
            looks = [grid[indices == index] for index in np.unique(indices)][:TARGETS]
            targets += looks + [grid[:0]] * (TARGETS - len(looks))
            queries.append(others)
            moved.append(usable)
            pursuit = usable[columns["is_pursuit"][usable]]
            run_starts.append(pursuit[np.isin(pursuit[:, None] + np.arange(run), pursuit).all(axis=1)])
        if not queries:
            raise StorageError("No session has both a calibration grid and other frames to learn from.")
        self.session_count = len(queries)
        self._targets, self._queries, self._moved, self._run_starts = (
            _RowLists(lists, self._device) for lists in (targets, queries, moved, run_starts)
        )

    def draw(self, count: int, *, full: bool = False) -> Episodes:
        """`full` calibrates every episode on all of its still grid, as users do."""
        config, device = self._config, self._device
        per_target = config.samples_per_target
        sessions = torch.randint(self.session_count, (count,), device=device)
        slots = sessions[:, None] * TARGETS + torch.arange(TARGETS, device=device)
        support = self._targets.draw(slots, per_target)
        samples = self._targets.lengths[slots]
        moving = torch.zeros(count, dtype=torch.bool, device=device)
        if not full:
            samples = samples.minimum(torch.randint(1, per_target + 1, (count, 1), device=device))
            few = torch.rand(count, 1, device=device) < config.few_targets_share
            kept = torch.where(few, torch.randint(1, TARGETS, (count, 1), device=device), TARGETS)
            samples = samples * (
                (torch.rand(count, TARGETS, device=device) + (samples == 0)).argsort().argsort() < kept
            )
            moving = torch.rand(count, device=device) < config.moving_share
        in_use = (torch.arange(per_target, device=device) < samples[..., None]).flatten(1) | moving[:, None]

        queries = self._queries.draw(sessions, config.queries)
        steps = torch.arange(config.queries, device=device)
        in_run = (steps < config.pursuit_run) & (self._run_starts.lengths[sessions, None] > 0)
        queries = torch.where(in_run, self._run_starts.draw(sessions, 1) + steps, queries)

        # Unused slots also get a frame of this session, so that they look like any other to batch normalisation.
        anywhere = self._moved.draw(sessions, TARGETS * per_target, without=queries)
        support = torch.where(in_use & ~moving[:, None], support.flatten(1), anywhere)

        rows = torch.cat([support, queries], dim=1)
        indices = self._tensors["target_index"][support]
        columns = {name: values[rows] for name, values in self._tensors.items()}
        return Episodes(columns, in_use, indices[:, :, None] == indices[:, None], moving, in_run)
