"""A study's tables: fixations, dwell on each target and data loss, trial by trial."""

import csv
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import IO

from emc_gaze.attention import AttentionEvent, AttentionTarget, AttentionTracker, Fixation, FixationTracker
from emc_gaze.bags.playback import Frame, Item, Marker
from emc_gaze.gaze import Reason
from emc_gaze.geometry.angles import angles_from_direction
from emc_gaze.settings import Settings

CAUSES = ("no_face", "unreadable", *(reason.name.lower() for reason in Reason if reason is not Reason.OK))
COLUMNS = {
    "fixations": ("face_id", "start_s", "duration_s", "point_x", "point_y", "yaw_deg", "pitch_deg"),
    "dwell": ("face_id", "target", "visits", "dwell_s", "first_s"),
    "loss": ("face_id", "start_s", "duration_s", "first_frame", "frames", "valid", "loss", *CAUSES, "gap_s"),
}


@dataclass(eq=False)
class _Trial:
    number: int | None  # None between trials
    name: str
    start_s: float
    first_frame: int
    last_s: float
    gap_s: float = 0.0
    company: bool = False
    outcomes: Counter[str] = field(default_factory=Counter)  # of the largest face
    by_face: defaultdict[int, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    visits: dict[tuple[int, str], tuple[int, float, float]] = field(default_factory=dict)


def outcome(frame: Frame) -> str:
    """What became of the largest face: "ok", or one of `CAUSES`."""
    return frame.gazes[0].reason.name.lower() if frame.gazes else "no_face" if frame.readable else "unreadable"


class Study:
    """A marker ends every fixation and dwell, so each lies within one trial. `targets` replace the bag's own."""

    def __init__(
        self, open_table: Callable[[str], IO[str]], settings: Settings, targets: Sequence[AttentionTarget] | None
    ) -> None:
        self._tables = {name: csv.writer(open_table(f"{name}.csv"), lineterminator="\n") for name in COLUMNS}
        for name, table in self._tables.items():
            table.writerow(("trial", "trial_name", *COLUMNS[name]))
        self._targets = targets
        self._fixations, self._attention = FixationTracker(settings), AttentionTracker(settings)
        self._trial: _Trial | None = None
        self._trials = self._frames = 0

    def see(self, item: Item) -> None:
        if isinstance(item, Marker):
            self.finish(item.time_s)
            self._trials += bool(item.name)
            self._trial = _Trial(self._trials if item.name else None, item.name, item.time_s, self._frames, item.time_s)
        elif isinstance(item, Frame):
            self._trial = self._trial or _Trial(None, "", item.time_s, self._frames, item.time_s)
            self._add(self._trial, item)
            self._frames += 1

    def finish(self, end_s: float | None = None) -> None:
        """Ends the trial under way: by default at its last frame."""
        if (trial := self._trial) is None or (trial.number is None and not trial.outcomes):
            return
        self._keep(trial, self._fixations.finish(), self._attention.finish())
        for (face_id, target), visits in trial.visits.items():
            self._write("dwell", trial, face_id, target, *visits)
        end_s = trial.last_s if end_s is None else end_s
        frames, gap_s = trial.outcomes.total(), max(trial.gap_s, end_s - trial.last_s)
        span = (trial.start_s, end_s - trial.start_s, trial.first_frame)
        for whose, counts in [(None, trial.outcomes), *(trial.by_face.items() if trial.company else ())]:
            counts["unreadable"] = trial.outcomes["unreadable"]
            counts["no_face"] += frames - counts.total()
            causes, loss = [counts[cause] for cause in CAUSES], 1 - counts["ok"] / max(frames, 1)
            self._write("loss", trial, whose, *span, frames, counts["ok"], loss, *causes, gap_s)

    def _add(self, trial: _Trial, frame: Frame) -> None:
        trial.gap_s, trial.last_s = max(trial.gap_s, frame.time_s - trial.last_s), frame.time_s
        trial.outcomes[outcome(frame)] += 1
        trial.company |= len(frame.gazes) > 1
        for gaze in frame.gazes:
            trial.by_face[gaze.face_id][gaze.reason.name.lower()] += 1
        targets = frame.targets if self._targets is None else self._targets
        _, events = self._attention.update(frame.gazes, frame.time_s, targets)
        self._keep(trial, self._fixations.update(frame.gazes, frame.time_s), events)

    def _keep(self, trial: _Trial, fixations: list[Fixation], events: list[AttentionEvent]) -> None:
        for each in fixations:
            if each.ended:
                where = (*(each.point or (None, None)), *map(math.degrees, angles_from_direction(each.direction)))
                self._write("fixations", trial, each.face_id, each.start_s - trial.start_s, each.duration_s, *where)
        for event in events:
            if event.ended:
                key = event.face_id, event.target
                visits, dwell_s, first_s = trial.visits.get(key, (0, 0.0, event.start_s - trial.start_s))
                trial.visits[key] = visits + 1, dwell_s + event.duration_s, first_s

    def _write(self, table: str, trial: _Trial, *values: object) -> None:
        self._tables[table].writerow(map(_cell, (trial.number, trial.name, *values)))


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts as a formula does."""
    if isinstance(value, str) and value.lstrip().startswith(tuple("=+-@")):
        return f"'{value}"
    return round(value, 4) if isinstance(value, float) else value
