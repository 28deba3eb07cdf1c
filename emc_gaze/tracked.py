"""A tracked recording, item by item. Videos, photographs and bags all become these, and tables are made of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from emc_gaze.attention.targets import AttentionTarget
from emc_gaze.faces.face import Face
from emc_gaze.gaze import Gaze
from emc_gaze.geometry.screen import Screen
from emc_gaze.tracker import Tracker


@dataclass(frozen=True, eq=False, kw_only=True)
class Seen:
    """One face in one frame."""

    face: Face
    gaze: Gaze
    raw: Gaze  # before smoothing
    screen: Screen  # that the points are on


@dataclass(frozen=True, eq=False, kw_only=True)
class Frame:
    number: int
    time_s: float  # of its capture, on the clock of the trial markers
    stamp_s: float
    readable: bool = True
    seen: list[Seen] = field(default_factory=list)  # largest face first
    truths: list[Gaze] = field(default_factory=list)
    targets: list[AttentionTarget] = field(default_factory=list)
    shrunk: int = 1  # how many times smaller than its file's the tracked picture was

    @property
    def gazes(self) -> list[Gaze]:
        return [each.gaze for each in self.seen]

    @property
    def outcome(self) -> str:
        """What became of the largest face: "ok", or a cause of loss."""
        return self.seen[0].gaze.reason.name.lower() if self.seen else "no_face" if self.readable else "unreadable"


@dataclass(frozen=True)
class Marker:
    """A trial begins. An empty name only ends the one before."""

    time_s: float
    name: str


def seen_by(tracker: Tracker, faces: Sequence[Face], gazes: Sequence[Gaze], raw: Sequence[Gaze]) -> list[Seen]:
    """Of the frame that `tracker` has just had."""
    profiles = (tracker.calibrator.owners.profile(face.face_id) for face in faces)
    return [
        Seen(face=face, gaze=gaze, raw=unsmoothed, screen=(profile or tracker).screen)
        for face, gaze, unsmoothed, profile in zip(faces, gazes, raw, profiles, strict=True)
    ]
