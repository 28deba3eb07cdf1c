"""What each person attends to: the most probable target, with hysteresis, dwell time and events."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from emc_gaze.attention.contact import odds_of
from emc_gaze.attention.likelihood import NOTHING
from emc_gaze.attention.screen import with_screen
from emc_gaze.attention.targets import CAMERA, AttentionTarget, face_id_of, face_target_name, in_trial, with_camera
from emc_gaze.attention.timeline import Timeline
from emc_gaze.gaze import Gaze, Reason
from emc_gaze.geometry.screen import Screen
from emc_gaze.settings import Settings

_FACE_RADIUS_M = 0.1
_LEAST_CANDIDATE = 0.01
# Closed or hidden eyes give the head's direction too, but there is no look that it could stand in for.
_HEAD_ONLY = (Reason.EYES_TOO_SMALL, Reason.HEAD_TURNED)


@dataclass(frozen=True, kw_only=True)
class Attention:
    face_id: int
    target: str  # empty for none
    probability: float
    dwell_s: float
    mutual: bool  # the target is a face that attends to this one
    head_only: bool  # the head's direction stands in for the gaze
    candidates: tuple[tuple[str, float], ...]  # names and probabilities, the most probable first
    shared_with: tuple[int, ...] = ()  # the other faces that attend to the same target


@dataclass(frozen=True, kw_only=True)
class AttentionEvent:
    face_id: int
    target: str
    ended: bool
    start_s: float
    duration_s: float


@dataclass(eq=False)
class _Focus:
    since_s: float
    measured_s: float
    target: str = NOTHING
    probabilities: dict[str, float] = field(default_factory=lambda: {NOTHING: 1.0})
    beaten_since_s: float | None = None
    votes: dict[str, float] = field(default_factory=dict)  # summed scores since then


class AttentionTracker:
    """The camera, the other faces and a `screen` are targets too. Events are dated back to when the gaze moved.

    Without a `screen`, the uncertainty on screen areas is that on a laptop's.
    """

    def __init__(self, settings: Settings | None = None, screen: Screen | None = None) -> None:
        self.settings, self.screen = settings or Settings(), screen
        self._time = Timeline()
        self._foci: dict[int, _Focus] = {}

    def update(
        self, gazes: Sequence[Gaze], stamp_s: float, targets: Sequence[AttentionTarget] = (), trial: str = ""
    ) -> tuple[list[Attention], list[AttentionEvent]]:
        """One attention for each gaze, and what began or ended. Call it for frames with no face too.

        `targets` must be in the gazes' frame: their `frame` is not read. `trial` names the trial under way.
        """
        events = [] if self._time.advance(stamp_s) else self.finish()
        now_s = self._time.now_s
        things = with_screen(with_camera(in_trial(targets, trial)), self.screen)
        if not self.settings.contact_tolerance_deg:
            things = [thing for thing in things if thing.name != CAMERA]
        faces = {gaze.face_id: _face_target(gaze) for gaze in gazes} if len(gazes) > 1 else {}
        measured = {gaze.face_id: gaze for gaze in gazes if gaze.valid or gaze.reason in _HEAD_ONLY}
        closed = {gaze.face_id for gaze in gazes if gaze.reason is Reason.EYES_CLOSED}
        for face_id, focus in list(self._foci.items()):
            is_stale = face_id not in measured and now_s - focus.measured_s > self.settings.attention_hold_s
            if is_stale or (face_id in closed and _is_eye_contact(focus.target)):
                events += self._end(face_id)
        for face_id, gaze in measured.items():
            others = [face for other_id, face in faces.items() if other_id != face_id]
            focus = self._foci.setdefault(face_id, _Focus(now_s, now_s))
            odds = odds_of(gaze, things + others, self.settings, in_contact=focus.target == CAMERA)
            focus.probabilities, focus.measured_s = odds.probabilities, now_s
            events += self._move_if_beaten(face_id, focus, odds.scores)
        return [self._attention(gaze) for gaze in gazes], events

    def finish(self) -> list[AttentionEvent]:
        """Ends all that is going on, as at the end of a recording."""
        return [event for face_id in list(self._foci) for event in self._end(face_id)]

    def _move_if_beaten(self, face_id: int, focus: _Focus, scores: dict[str, float]) -> list[AttentionEvent]:
        now_s = self._time.now_s
        if max(scores.values()) <= self.settings.attention_margin * scores.get(focus.target, 0):
            focus.beaten_since_s = None
            return []
        if focus.beaten_since_s is None:
            focus.beaten_since_s, focus.votes = now_s, {}
        focus.votes = {name: focus.votes.get(name, 0) + scores[name] for name in scores if name != focus.target}
        if now_s - focus.beaten_since_s < self.settings.attention_switch_s:
            return []
        events = _events(face_id, focus, focus.beaten_since_s, ended=True)
        focus.target = max(focus.votes, key=focus.votes.__getitem__)
        focus.since_s, focus.beaten_since_s = focus.beaten_since_s, None
        return events + _events(face_id, focus, now_s, ended=False)

    def _end(self, face_id: int) -> list[AttentionEvent]:
        focus = self._foci.pop(face_id)
        left_s = focus.measured_s if focus.beaten_since_s is None else focus.beaten_since_s
        return _events(face_id, focus, left_s, ended=True)

    def _attention(self, gaze: Gaze) -> Attention:
        now_s, own_name = self._time.now_s, face_target_name(gaze.face_id)
        focus = self._foci.get(gaze.face_id) or _Focus(now_s, now_s)
        candidates = [(name, p) for name, p in focus.probabilities.items() if name and p >= _LEAST_CANDIDATE]
        alike = {face_id for face_id, other in self._foci.items() if other.target and other.target == focus.target}
        return Attention(
            face_id=gaze.face_id,
            target=focus.target,
            probability=focus.probabilities.get(focus.target, 0.0),
            dwell_s=now_s - focus.since_s,
            mutual=any(
                other.target == own_name and focus.target == face_target_name(other_id)
                for other_id, other in self._foci.items()
            ),
            head_only=gaze.reason in _HEAD_ONLY,
            candidates=tuple(sorted(candidates, key=lambda pair: -pair[1])),
            shared_with=tuple(sorted(alike - {gaze.face_id})),
        )


def _is_eye_contact(target: str) -> bool:
    return target == CAMERA or face_id_of(target) is not None


def _face_target(gaze: Gaze) -> AttentionTarget:
    return AttentionTarget(name=face_target_name(gaze.face_id), position_m=tuple(gaze.origin), radius_m=_FACE_RADIUS_M)


def _events(face_id: int, focus: _Focus, until_s: float, *, ended: bool) -> list[AttentionEvent]:
    if focus.target == NOTHING:
        return []
    duration_s = until_s - focus.since_s
    return [
        AttentionEvent(face_id=face_id, target=focus.target, ended=ended, start_s=focus.since_s, duration_s=duration_s)
    ]
