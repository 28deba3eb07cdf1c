"""A recording's tables, trial by trial. Rows are written as they are made, so memory does not grow with its length."""

import csv
import io
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from emc_gaze.attention import (
    SCREEN,
    AttentionEvent,
    AttentionTarget,
    AttentionTracker,
    Blink,
    BlinkTracker,
    Fixation,
    FixationTracker,
    in_trial,
)
from emc_gaze.gaze import Reason
from emc_gaze.geometry.angles import angle_between_rad, angles_from_direction
from emc_gaze.geometry.screen import Screen
from emc_gaze.settings import Settings
from emc_gaze.storage import table
from emc_gaze.storage.atomic import write_atomically
from emc_gaze.tracked import Frame, Marker

CAUSES = ("no_face", "unreadable", *(reason.name.lower() for reason in Reason if reason is not Reason.OK))
COLUMNS = {
    "fixations": ("start_s", "duration_s", "point_x", "point_y", "yaw_deg", "pitch_deg", "stamp_s"),
    "saccades": ("start_s", "duration_s", "from_x", "from_y", "to_x", "to_y", "amplitude_deg", "stamp_s"),
    "blinks": ("start_s", "duration_s", "stamp_s"),
    "visits": ("start_s", "duration_s", "target", "stamp_s"),
    "dwell": ("target", "visits", "dwell_s", "first_s"),
    "transitions": ("from_target", "to_target", "count"),
    "loss": ("start_s", "duration_s", "first_frame", "frames", "valid", "loss", *CAUSES, "gap_s"),
}
NAMES = ("gaze", *COLUMNS)
PARTICIPANT_ID = 1  # a participant's face id in a study's tables, however often the tracker lost them
_MAX_SACCADE_S = 0.25  # from one fixation's last frame to the next one's first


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
    visits: dict[tuple[int, str], tuple[int, float, float | None]] = field(default_factory=dict)
    transitions: Counter[tuple[int, str, str]] = field(default_factory=Counter)
    # By face id.
    last_target: dict[int, str] = field(default_factory=dict)
    last_fixation: dict[int, Fixation] = field(default_factory=dict)
    valid_since_s: dict[int, float] = field(default_factory=dict)


@contextmanager
def text_files(folder: Path) -> Iterator[Callable[[str], IO[str]]]:
    """Creates files by name. They replace the old ones once the block has ended without an error."""
    with ExitStack() as files:

        def create(name: str) -> IO[str]:
            file = files.enter_context(write_atomically(folder / name))
            text = io.TextIOWrapper(file, encoding="utf-8", errors="replace", newline="")
            files.callback(text.detach)
            return text

        yield create


def headers(name: str, *, of_study: bool) -> tuple[str, ...]:
    trial = ("trial", "trial_name")
    own = (*table.COLUMNS, *trial) if name == "gaze" else (*trial, "face_id", *COLUMNS[name])
    return ("participant", *own) if of_study else own


class Tables:
    """A marker ends every event, so each lies within one trial. `targets` replace those of the frames.

    With a `participant`, each row begins with that name, and a target that they never looked at has a dwell of zero.
    """

    def __init__(
        self,
        create: Callable[[str], IO[str]],
        settings: Settings,
        targets: Sequence[AttentionTarget] | None,
        screen: Screen | None = None,
        participant: str | None = None,
    ) -> None:
        of_study = participant is not None
        self._gaze = table.GazeTable(create("gaze.csv"), headers("gaze", of_study=of_study))
        self._tables = {name: csv.writer(create(f"{name}.csv"), lineterminator="\n") for name in COLUMNS}
        for name, writer in self._tables.items():
            writer.writerow(headers(name, of_study=of_study))
        self._targets, self._participant = targets, participant
        self._attention = AttentionTracker(settings, screen)
        self._fixations, self._blinks = FixationTracker(settings), BlinkTracker()
        self._trial: _Trial | None = None
        self._trials = self._frames = 0

    def see(self, item: object) -> None:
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
        self._keep(trial, self._fixations.finish(), self._blinks.finish(), self._attention.finish())
        if self._participant is not None and trial.number is not None and trial.outcomes["ok"]:
            for target in in_trial(self._targets or (), trial.name):
                trial.visits.setdefault((PARTICIPANT_ID, target.name), (0, 0.0, None))
        for key, visits in trial.visits.items():
            self._write("dwell", trial, *key, *visits)
        for move, count in trial.transitions.items():
            self._write("transitions", trial, *move, count)
        end_s = trial.last_s if end_s is None else end_s
        frames, gap_s = trial.outcomes.total(), max(trial.gap_s, end_s - trial.last_s)
        span = (trial.start_s, end_s - trial.start_s, trial.first_frame)
        for whose, counts in [(None, trial.outcomes), *(trial.by_face.items() if trial.company else ())]:
            counts["unreadable"] = trial.outcomes["unreadable"]
            counts["no_face"] += frames - counts.total()
            causes, loss = [counts[cause] for cause in CAUSES], 1 - counts["ok"] / max(frames, 1)
            self._write("loss", trial, whose, *span, frames, counts["ok"], loss, *causes, gap_s)

    def _add(self, trial: _Trial, frame: Frame) -> None:
        gazes, time_s = frame.gazes, frame.time_s
        trial.gap_s, trial.last_s = max(trial.gap_s, time_s - trial.last_s), time_s
        trial.outcomes[frame.outcome] += 1
        trial.company |= len(gazes) > 1
        for gaze in gazes:
            trial.by_face[gaze.face_id][gaze.reason.name.lower()] += 1
        targets = frame.targets if self._targets is None else self._targets
        attentions, events = self._attention.update(gazes, time_s, targets, trial.name)
        fixations = self._fixations.update(gazes, time_s)
        trial.valid_since_s = {
            gaze.face_id: trial.valid_since_s.get(gaze.face_id, time_s) for gaze in gazes if gaze.valid
        }
        self._keep(trial, fixations, self._blinks.update(gazes, time_s), events)
        labels = {"participant": self._participant, "trial": trial.number, "trial_name": trial.name}
        self._gaze.add(frame, {each.face_id: each.target for each in attentions}, **labels)

    def _keep(self, trial: _Trial, fixations: list[Fixation], blinks: list[Blink], looks: list[AttentionEvent]) -> None:
        for fixation in fixations:
            self._keep_fixation(trial, fixation)
        for blink in blinks:
            if blink.ended:
                self._write_event("blinks", trial, blink.face_id, blink.start_s, blink.duration_s)
        for look in looks:
            if look.ended:
                self._keep_visit(trial, look)

    def _keep_fixation(self, trial: _Trial, fixation: Fixation) -> None:
        face_id, start_s = fixation.face_id, fixation.start_s
        if not fixation.ended:
            # Across a blink or a lost face, nobody knows how the eyes moved.
            last = trial.last_fixation.get(face_id)
            left_s = last.start_s + last.duration_s if last else -math.inf
            if start_s - left_s > _MAX_SACCADE_S or trial.valid_since_s.get(face_id, math.inf) > left_s:
                trial.last_fixation.pop(face_id, None)
            return
        point = fixation.point or (None, None)
        if last := trial.last_fixation.get(face_id):
            left_s = last.start_s + last.duration_s
            amplitude_deg = math.degrees(angle_between_rad(last.direction, fixation.direction))
            way = (*(last.point or (None, None)), *point, amplitude_deg)
            self._write_event("saccades", trial, face_id, left_s, start_s - left_s, *way)
        trial.last_fixation[face_id] = fixation
        angles_deg = map(math.degrees, angles_from_direction(fixation.direction))
        self._write_event("fixations", trial, face_id, start_s, fixation.duration_s, *point, *angles_deg)

    def _keep_visit(self, trial: _Trial, look: AttentionEvent) -> None:
        self._write_event("visits", trial, look.face_id, look.start_s, look.duration_s, look.target)
        key = look.face_id, look.target
        visits, dwell_s, first_s = trial.visits.get(key, (0, 0.0, look.start_s - trial.start_s))
        trial.visits[key] = visits + 1, dwell_s + look.duration_s, first_s
        if look.target != SCREEN:  # The way from one area to another leads over the rest of the screen.
            before = trial.last_target.get(look.face_id, look.target)
            if before != look.target:
                trial.transitions[look.face_id, before, look.target] += 1
            trial.last_target[look.face_id] = look.target

    def _write_event(self, name: str, trial: _Trial, face_id: int, start_s: float, *values: object) -> None:
        self._write(name, trial, face_id, start_s - trial.start_s, *values, start_s)

    def _write(self, name: str, trial: _Trial, *values: object) -> None:
        whose = () if self._participant is None else (self._participant,)
        self._tables[name].writerow(map(table.cell, (*whose, trial.number, trial.name, *values)))
