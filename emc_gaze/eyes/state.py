"""What is known of a face's two eyes in one frame. Pairs list the image-left eye first."""

from dataclasses import dataclass
from enum import IntEnum

from emc_gaze.gaze import Reason

MIN_VISIBILITY = 0.5


class EyeState(IntEnum):
    OPEN = 0
    CLOSING = 1
    SHUT = 2
    OPENING = 3
    UNSEEN = 4  # covered, outside the picture, or too dark or unclear to read


@dataclass(frozen=True)
class Clarity:
    """How well a network can read an eye, or both."""

    uncertainty_rad: float
    visibility: float  # 0..1

    @property
    def is_visible(self) -> bool:
        return self.visibility >= MIN_VISIBILITY


@dataclass(frozen=True)
class Eyes:
    states: tuple[EyeState, EyeState]
    reason: Reason  # OK, BLINK, EYES_CLOSED or EYES_HIDDEN
    is_lasting: bool = False  # whether they have been unreadable for longer than a blink

    @property
    def only_open(self) -> int | None:
        """The eye that is open while the other is not."""
        return self.states.index(EyeState.OPEN) if self.states.count(EyeState.OPEN) == 1 else None


BOTH_OPEN = Eyes((EyeState.OPEN, EyeState.OPEN), Reason.OK)
