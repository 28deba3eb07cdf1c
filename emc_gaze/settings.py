"""Every setting of the tracker, with its description and range. The ROS parameters are made from this table."""

import difflib
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, TypeVar

from emc_gaze.errors import SettingsError
from emc_gaze.geometry.camera import DEFAULT_FOV_DEG
from emc_gaze.plugins import module_names

_T = TypeVar("_T")

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "full": {"mesh_period": 1},
    "frugal": {"mesh_period": 60, "rest_frames": 2},
    # LIPE V2 as published, whatever the default becomes.
    "lipe": {"model": "lipe", "mesh_period": 1, "fine_period": 3, "blend": "mix", "fine_on_saccade": False},
}


def setting(
    default: _T,
    stages: str,
    description: str,
    *,
    within: tuple[float, float] | None = None,
    among: tuple[str, ...] = (),
) -> _T:
    """A dataclass field that knows the stages that read it (separated by spaces) and the values it may take."""
    metadata = {"stages": tuple(stages.split()), "description": description, "within": within, "among": among}
    return field(default=default, metadata=metadata)


def check_settings(settings: Any) -> None:
    """Refuse a value of the wrong type or outside its range in a dataclass made of `setting` fields."""
    for entry in fields(settings):
        value, kind = getattr(settings, entry.name), type(entry.default)
        within, among = entry.metadata["within"], entry.metadata["among"]
        if isinstance(value, bool) != (kind is bool) or not isinstance(value, (int, float) if kind is float else kind):
            raise SettingsError(f"{entry.name} must be of type {kind.__name__}, not {value!r}.")
        if within and not within[0] <= value <= within[1]:
            raise SettingsError(f"{entry.name} must be between {within[0]} and {within[1]}, not {value!r}.")
        if among and value not in among:
            raise SettingsError(f"{entry.name} must be one of {', '.join(among)}, not {value!r}.")


def refuse_unknown(kind: str, names: Any, known: Any) -> None:
    """Name the first of `names` that is not among `known`, with the nearest one that is."""
    for name in names:
        if name not in known:
            nearest = difflib.get_close_matches(str(name), list(known), n=1, cutoff=0)
            raise SettingsError(f"Unknown {kind} {name!r}. Did you mean {nearest[0]!r}?")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Build one with `Settings.from_preset`, which names a misspelt setting."""

    model: str = setting(
        "multirate", "landmarks estimator calibration web", "A shipped model's name, or the folder of an exported one."
    )

    backend: str = setting(
        "auto",
        "landmarks",
        "Landmark back end. auto is mediapipe up to Python 3.12 and litert after it.",
        among=("auto", *module_names(Path(__file__).parent / "faces/backends", but=["protocol"])),
    )
    fov_deg: float = setting(
        DEFAULT_FOV_DEG,
        "landmarks",
        "Field of view along the image's longer side, used when there are no intrinsics.",
        within=(10.0, 150.0),
    )
    camera_info: str = setting(
        "auto",
        "landmarks",
        "How to use CameraInfo: for raw or rectified images, or not at all. auto goes by the topic's name.",
        among=("auto", "raw", "rectified", "ignore"),
    )
    mirrored: bool = setting(False, "landmarks web hri debug", "Whether the images arrive mirrored, left for right.")
    rotation_deg: int = setting(
        0,
        "landmarks web hri debug",
        "The clockwise turn that sets the images upright: 0, 90, 180 or 270.",
        within=(0, 270),
    )
    max_faces: int = setting(4, "landmarks", "Most faces to follow at once.", within=(1, 16))
    mesh_period: int = setting(
        30, "landmarks", "Most frames from one mesh to the next. Optical flow fills in between.", within=(1, 60)
    )
    rest_frames: int = setting(
        0,
        "landmarks estimator smoother",
        "Most frames in a row for which eyes that look unchanged keep their last reading.",
        within=(0, 2),
    )
    search_period_s: float = setting(0.5, "landmarks", "Time between searches for new faces.", within=(0.0, 10.0))
    keep_eye_pixels: bool = setting(
        True, "landmarks calibration", "Whether faces carry their eye region. Without it only the coarse branch runs."
    )

    fine_period: int = setting(
        1, "landmarks estimator smoother", "The fine branch runs on every nth frame.", within=(1, 30)
    )
    fine_on_saccade: bool = setting(True, "estimator", "Whether fast eye motion runs the fine branch at once.")
    blend: str = setting(
        "change",
        "estimator",
        "Between fine frames: mix leans toward the coarse estimate; change adds the coarse estimate's change.",
        among=("change", "mix"),
    )
    saccade_speed_m_s: float = setting(
        0.02, "estimator", "Speed of the pupil landmarks at which the coarse weight reaches 1.", within=(0.001, 1.0)
    )

    settle_s: float = setting(
        0.4, "calibration", "Time given to the eyes to reach a target before samples count.", within=(0.0, 5.0)
    )
    samples_per_target: int = setting(5, "calibration", "Steady frames kept for each target.", within=(1, 30))
    collect_timeout_s: float = setting(
        4.0, "calibration", "Time after which collecting a target fails.", within=(0.1, 120.0)
    )
    profile_dir: str = setting(
        "~/.local/share/emc_gaze/profiles", "calibration", "Folder of named profiles. Nothing is saved unasked."
    )
    session_dir: str = setting(
        "~/.local/share/emc_gaze/sessions", "calibration", "Folder of recordings. Each needs the person's consent."
    )
    single_user: bool = setting(
        False, "calibration", "Whether a calibration goes to any lone face, unchecked. Only for a desk with one user."
    )
    forget_after_s: float = setting(
        600.0,
        "landmarks calibration",
        "Time away after which a person's calibration leaves memory, unless it was named at start.",
        within=(1.0, 86400.0),
    )
    routine_time_scale: float = setting(
        1.0, "calibration", "Stretches a routine's pauses and moving targets; 2 is half the speed.", within=(0.05, 5.0)
    )

    smoothing: str = setting(
        "fixation",
        "smoother",
        "The filter. fixation is the steadiest; one_euro follows a moving target more closely.",
        among=(*module_names(Path(__file__).parent / "filters", but=["protocol", "smoother"]), "none"),
    )
    fixation_drift_deg: float = setting(
        0.2, "smoother", "Fixation filter: how far a resting gaze may wander in a second.", within=(0.0, 30.0)
    )
    min_cutoff_hz: float = setting(0.6, "smoother", "One Euro: cutoff while the gaze rests.", within=(0.01, 100.0))
    speed_gain: float = setting(
        20.0, "smoother", "One Euro: cutoff added, in Hz for each rad/s of gaze speed.", within=(0.0, 1000.0)
    )
    rest_speed_rad_s: float = setting(
        0.15, "smoother", "One Euro: gaze speed that is taken for noise and adds no cutoff.", within=(0.0, 10.0)
    )
    ema_time_s: float = setting(0.1, "smoother", "EMA: time constant.", within=(0.001, 10.0))

    contact_tolerance_deg: float = setting(
        9.0,
        "smoother",
        "How far from the camera a gaze still counts as eye contact. 0 turns eye contact off.",
        within=(0.0, 45.0),
    )
    attention_elsewhere: float = setting(
        1.0,
        "smoother",
        "Prior weight of looking at no target, where each target has 1. More names a target less readily.",
        within=(0.001, 1000.0),
    )
    attention_margin: float = setting(
        1.5, "smoother", "How many times as probable as the current target another must be.", within=(1.0, 100.0)
    )
    attention_switch_s: float = setting(
        0.15, "smoother", "How long it must stay so before attention moves.", within=(0.0, 10.0)
    )
    attention_hold_s: float = setting(
        0.6, "smoother", "How long attention outlasts closed eyes or a hidden face.", within=(0.0, 10.0)
    )
    fixation_radius_deg: float = setting(
        1.0, "smoother", "A fixation lasts while the gaze stays this near its mean.", within=(0.1, 20.0)
    )
    fixation_min_s: float = setting(0.1, "smoother", "The shortest fixation.", within=(0.01, 5.0))

    def __post_init__(self) -> None:
        check_settings(self)
        if self.rotation_deg % 90:
            raise SettingsError(f"rotation_deg must be 0, 90, 180 or 270, not {self.rotation_deg}.")

    @classmethod
    def from_preset(cls, preset: str = "default", **overrides: Any) -> "Settings":
        refuse_unknown("preset", [preset], PRESETS)
        return cls(**PRESETS[preset]).changed(**overrides)

    def changed(self, **overrides: Any) -> "Settings":
        refuse_unknown("setting", overrides, [entry.name for entry in fields(self)])
        return replace(self, **overrides)
