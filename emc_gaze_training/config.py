"""A training run's configuration, from YAML."""

import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, TypeVar

from emc_gaze.errors import SettingsError, StorageError
from emc_gaze.estimation.patches import PatchLayout
from emc_gaze.settings import check_settings, refuse_unknown, setting
from emc_gaze.storage.yaml_file import read_yaml, typed

SHIPPED_DIR = Path(__file__).parent / "configs"
_T = TypeVar("_T")


def option(default: _T, description: str, *within: float, among: tuple[str, ...] = ()) -> _T:
    return setting(default, "", description, within=(within[0], within[1]) if within else None, among=among)


@dataclass(frozen=True, kw_only=True)
class _Section:
    def __post_init__(self) -> None:
        check_settings(self)


@dataclass(frozen=True, kw_only=True)
class BranchConfig(_Section):
    network: str = option("mlp", "The architecture.", among=("mlp", "cnn", "lipe", "emc"))
    hidden: int = option(128, "Width of the hidden layers.", 4, 2048)
    embedding: int = option(32, "Width of the embedding that the ridge head reads.", 2, 512)
    dropout: float = option(0.0, "Dropout in the hidden layers.", 0, 0.9)
    landmarks: str = option("lids", "What it sees about each eye.", among=("none", "four", "lids", "all", "face"))
    mirror: bool = option(True, "Whether a mirrored face gives exactly the mirrored gaze.")
    channels: int = option(16, "Channels of the first convolution; the others are multiples.", 4, 256)
    anchor: str = option("corners", "What the patches are centred on.", among=("corners", "pupil"))
    width_px: int = option(40, "Width of one eye's patch.", 8, 128)
    height_px: int = option(24, "Height of one eye's patch.", 8, 128)
    m_per_px: float = option(0.001, "Scale of the patches.", 0.0002, 0.005)
    pixel_term: bool = option(True, "Whether the ridge head also reads the patches' pixels.")
    encoder: str = option("egnn", "emc: what reads the landmark graph.", among=("egnn", "gnn", "mlp", "none"))
    node_width: int = option(32, "emc: width of a node's features.", 4, 1024)
    layers: int = option(3, "emc: rounds of message passing.", 1, 16)
    frame: str = option("centered", "emc: the landmarks' frame.", among=("raw", "centered", "canonical"))
    iris_edges: bool = option(True, "emc: whether the irises and anchors have edges; false is the published graph.")
    iris_invariants: bool = option(True, "emc: whether it reads the distances from each iris to lids and corners.")
    gaze_axes: str = option("head", "emc: the frame in which it predicts the gaze.", among=("head", "view"))
    pose_residual: bool = option(True, "emc: whether a small network adds an offset from the head's angles.")
    head: str = option("ray", "What calibration fits: the ray's error, or screen points.", among=("ray", "screen"))
    ridge_lambda: float = option(0.001, "The penalty of the screen head.", 1e-9, 1e3)

    def __post_init__(self) -> None:
        super().__post_init__()
        for entry in fields(self):
            for_emc = entry.metadata["description"].startswith("emc:")
            if for_emc and self.network != "emc" and getattr(self, entry.name) != entry.default:
                raise SettingsError(f"{entry.name} is a setting of the network emc, not of {self.network}.")

    @property
    def layout(self) -> PatchLayout | None:
        if self.network not in ("cnn", "lipe"):
            return None
        return PatchLayout(anchor=self.anchor, width_px=self.width_px, height_px=self.height_px, m_per_px=self.m_per_px)


@dataclass(frozen=True, kw_only=True)
class EpisodeConfig(_Section):
    per_step: int = option(4, "Episodes in one step of one process.", 1, 4096)
    samples_per_target: int = option(2, "Most support samples a target; each episode draws 1 to this many.", 1, 5)
    queries: int = option(24, "Queries an episode.", 1, 256)
    pursuit_run: int = option(0, "How many of the queries are consecutive pursuit frames.", 0, 256)
    chunk: int = option(0, "Frames a forward pass, recomputed in the backward pass to save memory; 0 is all.", 0, 1e6)
    few_targets_share: float = option(0.2, "Episodes that calibrate on fewer than nine targets.", 0, 1)
    moving_share: float = option(0.1, "Episodes whose support includes a moving head.", 0, 1)


@dataclass(frozen=True, kw_only=True)
class AugmentConfig(_Section):
    patches: float = option(1.0, "Strength of the changes to the eye patches.", 0, 4)
    landmarks: float = option(1.0, "Strength of the changes to the landmarks and the head pose.", 0, 4)
    gain: float = option(0.12, "Spread of a made-up gain error, so that calibration learns to expect one.", 0, 1)


@dataclass(frozen=True, kw_only=True)
class LossConfig(_Section):
    """The query loss's shape, and the other losses' weights beside its 1. A weight of zero switches a loss off."""

    knee_rad: float = option(0.0, "The query loss is quadratic below this error and linear above it.", 0, 1)
    direction: float = option(0.5, "Uncalibrated 3D direction.", 0, 100)
    consistency: float = option(0.0, "Agreement with the embedding of the canonical view.", 0, 100)
    continuity: float = option(0.0, "Frame-to-frame steps during pursuit.", 0, 100)
    spread: float = option(0.1, "The stated 90% radius.", 0, 100)
    visibility: float = option(0.05, "Whether open eyes are in view.", 0, 100)
    teacher_angle: float = option(0.1, "Distance from a teacher's angles.", 0, 100)
    teacher_bins: float = option(0.01, "Divergence from a teacher's softened bins.", 0, 100)


@dataclass(frozen=True, kw_only=True)
class DistilConfig(_Section):
    """Read only by a run that is given a teacher's labels."""

    frames: int = option(4, "Labelled frames that go with each episode.", 1, 4096)
    temperature: float = option(2.0, "Softens the teacher's bins and the student's.", 0.1, 100)
    student: str = option("both", "The branch that follows the teacher.", among=("both", "coarse", "fine"))


@dataclass(frozen=True, kw_only=True)
class RunConfig(_Section):
    seed: int = option(0, "Seeds the weights, the episodes and the augmentation.", 0, 2**31)
    steps: int = option(2000, "Optimiser steps.", 1, 1e8)
    learning_rate: float = option(2e-3, "Peak learning rate.", 0, 1)
    optimiser: str = option("adamw", "For the weight matrices; the rest always takes AdamW.", among=("adamw", "muon"))
    weight_decay: float = option(0.05, "Decoupled weight decay of the matrices.", 0, 1)
    frozen_norms: bool = option(True, "Whether first weights keep their batch normalisation's statistics.")
    mixed_precision: bool = option(True, "On CUDA, run the networks in bfloat16. The solve stays in float64.")
    cpu_bfloat16: bool = option(False, "The same on a CPU: faster where it has bfloat16 instructions, else slower.")
    validation_share: float = option(0.05, "Subjects held out, when no split is given.", 0, 0.9)
    checkpoint_steps: int = option(500, "Steps between checkpoints and validations.", 1, 1e8)


_SECTIONS: dict[str, Any] = {
    "coarse": BranchConfig,
    "fine": BranchConfig,
    "episodes": EpisodeConfig,
    "augment": AugmentConfig,
    "loss": LossConfig,
    "distil": DistilConfig,
    "run": RunConfig,
}


@dataclass(frozen=True, kw_only=True)
class Config:
    coarse: BranchConfig
    fine: BranchConfig | None
    episodes: EpisodeConfig
    augment: AugmentConfig
    loss: LossConfig
    distil: DistilConfig
    run: RunConfig

    def __post_init__(self) -> None:
        if self.coarse.layout is not None or (self.fine is not None and self.fine.layout is None):
            raise SettingsError("The coarse branch must read landmarks alone, and a fine branch must read patches.")
        if self.fine is not None and "screen" in (self.coarse.head, self.fine.head):
            raise SettingsError("The screen head suits only a model without a fine branch.")
        if self.fine is None and self.distil.student == "fine":
            raise SettingsError("distil.student is fine, but the config has no fine branch.")
        if self.episodes.pursuit_run > self.episodes.queries:
            raise SettingsError("episodes.pursuit_run cannot exceed episodes.queries.")

    @property
    def branches(self) -> dict[str, BranchConfig]:
        return {"coarse": self.coarse} | ({"fine": self.fine} if self.fine else {})

    @property
    def layout(self) -> PatchLayout | None:
        return self.fine.layout if self.fine else None

    def to_dict(self) -> dict[str, Any]:
        return {name: section for name, section in asdict(self).items() if section is not None}

    @classmethod
    def from_dict(cls, document: Mapping[str, Any]) -> "Config":
        refuse_unknown("section", document, _SECTIONS)
        given = {name: values for name, values in document.items() if values and values not in ("null", "~")}
        sections = {name: _section(name, kind, given.get(name, {})) for name, kind in _SECTIONS.items()}
        if "fine" not in given:
            sections["fine"] = None
        return cls(**sections)


def _section(name: str, kind: Any, values: Any) -> Any:
    if not isinstance(values, Mapping):
        raise SettingsError(f"Section {name!r} must hold `key: value` lines, not {reprlib.repr(values)}.")
    defaults = {entry.name: entry.default for entry in fields(kind)}
    refuse_unknown(f"key in {name}:", values, defaults)
    for key, value in values.items():
        if isinstance(value, list | dict):
            raise SettingsError(f"{name}.{key} takes one value, not {reprlib.repr(value)}.")
    return kind(**{key: typed(value, type(defaults[key])) for key, value in values.items()})


def load_config(name: str | Path, overrides: Sequence[str] = ()) -> Config:
    """Read a shipped config by name, or a YAML file. Each override reads `section.key=value`."""
    shipped = sorted(path.stem for path in SHIPPED_DIR.glob("*.yaml"))
    path = SHIPPED_DIR / f"{name}.yaml" if name in shipped else name
    try:
        document = read_yaml(path)
    except StorageError as error:
        raise SettingsError(f"{error} Shipped configs: {', '.join(shipped)}.") from error
    if not isinstance(document, dict):
        raise SettingsError(f"{path} must hold sections such as `coarse:` and `run:`.")
    return overridden(Config.from_dict(document), overrides)


def overridden(config: Config, overrides: Sequence[str]) -> Config:
    document = config.to_dict()
    for section, key, value in map(_parse_override, overrides):
        document.setdefault(section, {})[key] = value
    return Config.from_dict(document)


def _parse_override(override: str) -> tuple[str, str, str]:
    try:
        place, text = override.split("=", 1)
        section, key = place.split(".")
        return section, key, text.strip()
    except ValueError as error:
        raise SettingsError(f"An override reads section.key=value, not {override!r}.") from error
