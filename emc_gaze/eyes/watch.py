"""Decides each eye's state, from the landmarks' lids and from how well the network can read the eyes."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import cv2

from emc_gaze.eyes.aperture import AJAR_RATIO, openness, winking_eye
from emc_gaze.eyes.state import BOTH_OPEN, Clarity, Eyes, EyeState
from emc_gaze.eyes.timing import LONGEST_BLINK_S
from emc_gaze.eyes.uncertainty import UncertaintyWatch
from emc_gaze.gaze import Reason

if TYPE_CHECKING:
    from emc_gaze.faces.face import Face

_DARK_LEVEL = 6  # of 255
_REOPENED_RATIO = 0.02  # above the narrowest opening of this blink
_COMPARE_EVERY_FRAMES = 30  # An eye that is covered slowly raises no alarm.
# One eye's uncertainty over the other's.
_WINK_GAP = 1.25  # if it looks shut or covered
_LOSE_GAP = 1.9
_REGAIN_GAP = 1.4
_CLEARLY_VISIBLE = 0.9  # Such an eye counts, as in a glare: the network weighs it by itself.

_States = tuple[EyeState, EyeState]
_UNSEEN = (EyeState.UNSEEN, EyeState.UNSEEN)
ReadEach = Callable[[], Sequence[Clarity]]


class EyeWatch:
    """Follows one face. A new one judges a still."""

    def __init__(self) -> None:
        self._uncertainty = UncertaintyWatch()
        self._narrowest: float | None = None  # of the blink under way
        self._lost_eye: int | None = None
        self._frames = 0
        self._unread_s: float | None = None

    def update(
        self, face: "Face", step_s: float, clarity: Clarity, read_each: ReadEach | None, *, one_suffices: bool
    ) -> Eyes:
        """`read_each` gives each eye's own clarity, at some cost. It is None without eye pixels."""
        states = self._states(face, step_s, clarity, read_each)
        self._frames += 1
        if states == BOTH_OPEN.states or (one_suffices and EyeState.OPEN in states):
            self._unread_s = None
            return Eyes(states, Reason.OK)
        self._unread_s = 0.0 if self._unread_s is None else self._unread_s + step_s
        is_lasting = self._unread_s >= LONGEST_BLINK_S
        if EyeState.OPEN in states or EyeState.UNSEEN in states:
            return Eyes(states, Reason.EYES_HIDDEN, is_lasting)
        return Eyes(states, Reason.EYES_CLOSED if is_lasting else Reason.BLINK, is_lasting)

    def _states(self, face: "Face", step_s: float, clarity: Clarity, read_each: ReadEach | None) -> _States:
        outside, ratios = _eyes_outside(face), openness(face)
        if len(outside) == 2 or _is_dark(face):
            return _UNSEEN
        if face.blinking:
            self._uncertainty.spoils(clarity.uncertainty_rad, step_s, blinking=True)
            return _with(self._lids(ratios), outside[0], EyeState.UNSEEN) if outside else self._lids(ratios)
        winking = winking_eye(ratios)
        self._lost_eye, clarity = self._compared(outside, winking, clarity, read_each)
        spoilt = self._uncertainty.spoils(clarity.uncertainty_rad, step_s, blinking=False)
        if spoilt and self._narrowest is not None:
            return EyeState.OPENING, EyeState.OPENING
        self._narrowest = None
        if spoilt or not clarity.is_visible:
            return _UNSEEN
        if self._lost_eye is None:
            return BOTH_OPEN.states
        is_shut = self._lost_eye == winking and not outside
        return _with(BOTH_OPEN.states, self._lost_eye, EyeState.SHUT if is_shut else EyeState.UNSEEN)

    def _lids(self, ratios: tuple[float, float]) -> _States:
        mean = sum(ratios) / 2
        self._narrowest = mean if self._narrowest is None else min(mean, self._narrowest)
        moving = EyeState.OPENING if mean > self._narrowest + _REOPENED_RATIO else EyeState.CLOSING
        left, right = (EyeState.SHUT if ratio < AJAR_RATIO else moving for ratio in ratios)
        return left, right

    def _compared(
        self, outside: list[int], winking: int | None, both: Clarity, read_each: ReadEach | None
    ) -> tuple[int | None, Clarity]:
        """The eye that is lost, if one is, and the clarity of what is left."""
        suspect = outside[0] if outside else winking
        is_due = self._frames % _COMPARE_EVERY_FRAMES == 0 or self._uncertainty.has_risen(both.uncertainty_rad)
        if read_each is None or (suspect is None and self._lost_eye is None and not is_due):
            return suspect, both
        each = read_each()
        worse = outside[0] if outside else int(each[1].uncertainty_rad > each[0].uncertainty_rad)
        lost, kept = each[worse], each[1 - worse]
        gap = lost.uncertainty_rad / kept.uncertainty_rad
        seems_gone = worse == winking or not lost.is_visible
        is_unclear = lost.visibility < _CLEARLY_VISIBLE and gap > (
            _REGAIN_GAP if worse == self._lost_eye else _LOSE_GAP
        )
        # Where both are unclear, as in a look down, two are still better than one.
        if outside or (kept.visibility >= _CLEARLY_VISIBLE and ((seems_gone and gap > _WINK_GAP) or is_unclear)):
            return worse, Clarity(kept.uncertainty_rad, min(kept.visibility, both.visibility))
        return None, both


def _with(states: _States, eye: int, state: EyeState) -> _States:
    return (states[0], state) if eye else (state, states[1])


def _eyes_outside(face: "Face") -> list[int]:
    """Those with a corner beyond the picture's edge. The mesh makes up what it cannot see."""
    width_px, height_px = face.intrinsics.width_px, face.intrinsics.height_px
    return [
        eye
        for eye, corners_px in enumerate(face.eye_marks.corners_px)
        if not all(0 <= x <= width_px and 0 <= y <= height_px for x, y, _ in corners_px)
    ]


def _is_dark(face: "Face") -> bool:
    """The mesh finds lids in noise too."""
    return face.eye_region is not None and max(cv2.mean(face.eye_region.rgb[::4])) < _DARK_LEVEL
