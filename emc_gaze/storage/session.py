"""Sessions: one person's labelled faces from one sitting, recorded or rendered, for training and evaluation."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from emc_gaze.arrays import Array
from emc_gaze.geometry.screen import Screen
from emc_gaze.storage.archive import Format
from emc_gaze.storage.samples import Sample, samples_from_archive, samples_to_archive

SESSION_FORMAT = Format("session", version=1, max_unpacked_mb=2048)
_TRUTH = "truth_"


@dataclass(frozen=True, eq=False, kw_only=True)
class Session:
    subject: str
    screen: Screen
    samples: Sequence[Sample]
    traits: Mapping[str, Any] = field(default_factory=dict)  # JSON values that describe person and scene
    truth: Mapping[str, Array] = field(default_factory=dict)  # a row a sample; only rendered sessions have any


def save_session(session: Session, path: str | Path) -> None:
    rows, arrays = samples_to_archive(session.samples)
    header = {"subject": session.subject, "screen": asdict(session.screen), "traits": dict(session.traits)}
    truth = {_TRUTH + name: values for name, values in session.truth.items()}
    SESSION_FORMAT.write(path, {**header, "samples": rows}, arrays | truth)


def load_session(path: str | Path) -> Session:
    with SESSION_FORMAT.read(path) as (header, arrays):
        return Session(
            subject=header["subject"],
            screen=Screen(**header["screen"]),
            samples=samples_from_archive(header["samples"], arrays),
            traits=header["traits"],
            truth={name.removeprefix(_TRUTH): values for name, values in arrays.items() if name.startswith(_TRUTH)},
        )
