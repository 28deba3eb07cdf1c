"""What a study found out about one participant. It holds no picture and no landmark."""

from dataclasses import dataclass, field, replace
from typing import Any

from emc_gaze.geometry.screen import Point

VERDICTS = GOOD, FAIR, POOR, FAILED, UNCALIBRATED = "good", "fair", "poor", "failed", "uncalibrated"
COLUMNS = (
    *("participant", "verdict", "reason", "accuracy_deg", "accuracy_percent", "accuracy_from", "precision_deg"),
    *("loss", "clock_offset_s", "frames", "duration_s", "notes"),
)


@dataclass(frozen=True, kw_only=True)
class Look:
    """How one dot of a validation was looked at. The figures are None where no frame gave a valid gaze."""

    point: Point | None  # None for a 3D target
    gaze_points: list[Point] = field(default_factory=list)
    accuracy_deg: float | None = None
    accuracy_percent: float | None = None  # of the screen's width
    precision_deg: float | None = None


@dataclass(frozen=True, kw_only=True)
class Validation:
    end_s: float
    looks: list[Look]
    superseded: bool = False  # its calibration was replaced before any trial

    def mean(self, figure: str) -> float | None:
        values = [value for look in self.looks if (value := getattr(look, figure)) is not None]
        return sum(values) / len(values) if values else None


@dataclass(frozen=True, kw_only=True)
class Period:
    """On the video's clock. Trials are numbered from 1, in their order."""

    kind: str
    start_s: float
    end_s: float
    name: str = ""
    stimulus: str = ""


@dataclass(frozen=True, kw_only=True)
class Participant:
    """A row of participants.csv, and what the report draws."""

    participant: str
    verdict: str
    reason: str
    accuracy_deg: float | None = None
    accuracy_percent: float | None = None
    accuracy_from: str = ""  # validation, or calibration
    precision_deg: float | None = None
    loss: float | None = None
    clock_offset_s: float | None = None
    frames: int = 0
    duration_s: float = 0.0
    notes: list[str] = field(default_factory=list)
    distance_m: float | None = None
    screen_px: tuple[int, int] = (1920, 1080)
    screen_m: Point = (0.0, 0.0)
    validations: list[Validation] = field(default_factory=list)
    periods: list[Period] = field(default_factory=list)

    @property
    def has_tables(self) -> bool:
        return self.verdict != FAILED

    @property
    def trials(self) -> list[Period]:
        return [period for period in self.periods if period.kind == "trial"]

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> "Participant":
        validations = [
            Validation(**each | {"looks": [Look(**look) for look in each["looks"]]}) for each in values["validations"]
        ]
        pairs: dict[str, Any] = {name: tuple(values[name]) for name in ("screen_px", "screen_m")}
        periods = [Period(**each) for each in values["periods"]]
        return replace(cls(**values | pairs), validations=validations, periods=periods)
