"""Joint attention: two or more people who attend to one target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from emc_gaze.attention.focus import AttentionEvent


@dataclass(frozen=True, kw_only=True)
class JointAttention:
    target: str
    face_ids: tuple[int, ...]  # in rising order
    ended: bool
    start_s: float
    duration_s: float


class JointAttentionTracker:
    """Reads all events of an `AttentionTracker`. When someone joins or leaves, one episode ends and the next starts."""

    def __init__(self) -> None:
        self._since_s: dict[str, dict[int, float]] = {}  # by target and face
        self._episodes: dict[str, JointAttention] = {}

    def update(self, events: Sequence[AttentionEvent], stamp_s: float) -> list[JointAttention]:
        """What began or ended with one frame's events, or with those of `AttentionTracker.finish`."""
        found = []
        for target in dict.fromkeys(event.target for event in events):
            found += self._regroup(target, [event for event in events if event.target == target], stamp_s)
        return found

    def _regroup(self, target: str, events: Sequence[AttentionEvent], stamp_s: float) -> list[JointAttention]:
        since_s = self._since_s.pop(target, {})
        changes_s = []
        for event in events:
            if event.ended:
                since_s.pop(event.face_id, None)
                changes_s.append(event.start_s + event.duration_s)
            else:
                since_s[event.face_id] = event.start_s
                changes_s.append(event.start_s)
        if since_s:
            self._since_s[target] = since_s
        found = []
        if last := self._episodes.pop(target, None):
            # Events are dated back by different amounts, so a later one may tell of a time before the start.
            found.append(replace(last, ended=True, duration_s=max(min(changes_s) - last.start_s, 0.0)))
        if len(since_s) > 1:
            start_s = max(since_s.values())
            if last and len(since_s) > sum(not event.ended for event in events):  # some of the group have stayed
                start_s = max(start_s, last.start_s, *changes_s)
            face_ids, duration_s = tuple(sorted(since_s)), max(stamp_s - start_s, 0.0)
            self._episodes[target] = JointAttention(
                target=target, face_ids=face_ids, ended=False, start_s=start_s, duration_s=duration_s
            )
            found.append(self._episodes[target])
        return found
