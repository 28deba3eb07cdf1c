"""Subject-disjoint splits, kept as manifests so that a run can be repeated."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from emc_gaze.errors import StorageError
from emc_gaze.paths import user_path
from emc_gaze.storage.atomic import write_atomically

_FORMAT = "emc_gaze.split"
_VERSION = 1


@dataclass(frozen=True)
class Split:
    train: list[str]
    validation: list[str]

    def __post_init__(self) -> None:
        if shared := set(self.train) & set(self.validation):
            raise StorageError(f"A split must be subject-disjoint, but {min(shared)!r} is on both sides.")

    @classmethod
    def draw(cls, subjects: Iterable[str], validation_share: float, seed: int) -> "Split":
        names = sorted(set(subjects))
        shuffled = [names[index] for index in np.random.default_rng(seed).permutation(len(names))]
        held_out = min(round(len(names) * validation_share), len(names) - 1)
        return cls(sorted(shuffled[held_out:]), sorted(shuffled[:held_out]))

    def save(self, path: Path) -> None:
        with write_atomically(path) as file:
            file.write(json.dumps({"format": _FORMAT, "version": _VERSION, **asdict(self)}, indent=1).encode())

    @classmethod
    def load(cls, path: Path) -> "Split":
        try:
            manifest = json.loads(user_path(path).read_bytes())
            if manifest["format"] != _FORMAT or manifest["version"] > _VERSION:
                raise StorageError(f"{path} is not a split manifest that this release reads.")
            return cls(list(manifest["train"]), list(manifest["validation"]))
        except (OSError, LookupError, TypeError, ValueError) as error:
            raise StorageError(f"Cannot read the split manifest {path}: {error!r}.") from error
