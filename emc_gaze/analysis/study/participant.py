"""One participant, from their files to their tables and their verdict."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from emc_gaze.analysis.study.calibrating import Calibration, Preparation, prepare
from emc_gaze.analysis.study.folder import Files
from emc_gaze.analysis.study.log import CALIBRATION, TRIAL, VALIDATION, Log, Trial, read_log
from emc_gaze.analysis.study.people import Subject
from emc_gaze.analysis.study.recording import Recording
from emc_gaze.analysis.study.result import FAILED, GOOD, UNCALIBRATED, Participant, Period, Validation
from emc_gaze.analysis.study.validating import Validator, from_bag
from emc_gaze.analysis.study.verdict import judged
from emc_gaze.analysis.tables import PARTICIPANT_ID, Tables, text_files
from emc_gaze.attention import CAMERA, AttentionTarget
from emc_gaze.errors import ImageError, SettingsError, SourceError, StorageError
from emc_gaze.geometry.screen import Screen
from emc_gaze.settings import Settings
from emc_gaze.tracked import Frame, Marker, Seen
from emc_gaze.tracker import Tracker

_GAP_S = 1.0  # Frames further apart than this have lost some between them.


@dataclass(frozen=True, kw_only=True)
class Job:
    files: Files
    folder: Path  # for this participant's tables
    settings: Settings = field(default_factory=Settings)
    screen: Screen = field(default_factory=Screen)
    has_pixels: bool = False  # whether the screen's size in pixels was given
    targets: Sequence[AttentionTarget] | None = None

    def new_tracker(self) -> Tracker:
        return Tracker(self.screen, **asdict(self.settings))


def analyse(job: Job, on_progress: Callable[[float], None] = lambda _: None) -> Participant:
    """A fault of the participant's files gives the verdict `failed`. One of writing the tables is raised."""
    files = job.files

    def shown(text: str) -> str:
        return text.replace(f"{files.recording.absolute().parent}/", "")

    try:
        if files.problem:
            raise SettingsError(files.problem)
        log = read_log(files.log, job.screen if job.has_pixels else None) if files.log else Log()
        recording = Recording(files)
        ready = prepare(recording, log, job.new_tracker())
        if ready.problem:
            return Participant(
                participant=files.name, verdict=FAILED, reason=ready.problem, clock_offset_s=ready.offset_s
            )
        found = _Session(job, recording, ready).run(on_progress)
        return replace(found, notes=[*map(shown, found.notes)])
    except (ImageError, SettingsError, SourceError, StorageError) as error:
        if isinstance(error.__cause__, OSError) and str(job.folder.resolve()) in str(error):
            raise
        return Participant(participant=files.name, verdict=FAILED, reason=shown(str(error)))


@dataclass
class _Count:
    frames: int = 0
    valid: int = 0


class _Session:
    """The second look through a recording, which tracks all of it."""

    def __init__(self, job: Job, recording: Recording, ready: Preparation) -> None:
        self._job, self._recording, self._ready = job, recording, ready
        self._tracker = job.new_tracker()
        self._fits = [each for each in ready.calibrations if each.profile]
        self._subject = Subject(ready.signature, is_calibrated=bool(self._fits))
        self._validator = Validator(ready.log, job.screen, job.settings.settle_s)
        self._screen = job.screen
        self._trials: list[Period] = []  # The last has no end while it is under way.
        self._all, self._in_trials = _Count(), _Count()
        self._company = self._others_alone = self._calibrated = 0  # frames
        self._last_s = self._gaps_s = self._distances_m = 0.0

    def run(self, on_progress: Callable[[float], None]) -> Participant:
        job, log = self._job, self._ready.log
        items = self._recording.play(self._tracker, own_calibrations=not self._fits)
        with text_files(job.folder) as create:
            targets = _for_log(job.targets, log)
            has_areas = any(target.screen_polygon for target in targets or ())
            # Looks at an area just under the lens would count as eye contact.
            no_contact = has_areas and all(target.name != CAMERA for target in targets or ())
            settings = replace(job.settings, contact_tolerance_deg=0.0) if no_contact else job.settings
            tables = Tables(create, settings, targets, job.screen if has_areas else None, job.files.name)
            for item in _with_trials(self._with_profiles(items), log.trials):
                tables.see(self._see(item) if isinstance(item, Frame) else self._mark(item))
                on_progress(self._all.frames / (self._recording.frame_count or math.inf))
            tables.finish()
        self._mark(Marker(self._last_s, ""))
        return self._result()

    def _with_profiles(self, items: Iterable[Frame | Marker]) -> Iterator[Frame | Marker]:
        """The first calibration holds from the recording's start, and each other one from its own."""
        waiting = deque(self._fits)
        if waiting:
            self._use(waiting.popleft())
        for item in items:
            yield item
            while waiting and waiting[0].start_s <= item.time_s:
                self._use(waiting.popleft())

    def _use(self, calibration: Calibration) -> None:
        self._tracker.use_profile(None)
        if calibration.profile:  # not by `use_profile`, which would give it to a bystander who is alone in view
            self._tracker.calibrator.owners.give(calibration.profile, obey=False, stays=True)

    @property
    def _is_in_trial(self) -> bool:
        return bool(self._trials) and self._trials[-1].end_s == math.inf

    def _mark(self, marker: Marker) -> Marker:
        if self._is_in_trial:
            self._trials[-1] = replace(self._trials[-1], end_s=max(marker.time_s, self._trials[-1].start_s))
        if marker.name:
            logged = self._ready.log.trials
            stimulus = logged[len(self._trials)].stimulus if logged else ""
            trial = Period(kind=TRIAL, start_s=marker.time_s, end_s=math.inf, name=marker.name, stimulus=stimulus)
            self._trials.append(trial)
        return marker

    def _see(self, frame: Frame) -> Frame:
        """The frame with the participant alone in it."""
        seen = self._subject.pick(frame)
        profile = self._tracker.calibrator.owners.profile(seen.gaze.face_id) if seen else None
        self._validator.see(frame.time_s, seen.raw if seen else None, profile)
        for count in (self._all, self._in_trials) if self._is_in_trial else (self._all,):
            count.frames += 1
            count.valid += bool(seen and seen.gaze.valid)
        if frame.time_s - self._last_s > _GAP_S:
            self._gaps_s += self._trial_time_s(self._last_s, frame.time_s)
        self._last_s = frame.time_s
        self._company += len(frame.seen) > 1
        if seen is None:
            self._others_alone += bool(frame.seen)
            return replace(frame, seen=[])
        self._screen = seen.screen
        self._calibrated += seen.gaze.calibrated
        self._distances_m += math.hypot(*seen.gaze.origin) if seen.gaze.valid else 0.0
        return replace(frame, seen=[_as_participant(seen)])

    def _trial_time_s(self, from_s: float, to_s: float) -> float:
        return sum(max(min(to_s, trial.end_s) - max(from_s, trial.start_s), 0.0) for trial in self._trials)

    def _result(self) -> Participant:
        ready, files, frames = self._ready, self._job.files, self._all.frames
        frame_s = self._last_s / max(frames - 1, 1)
        duration_s = self._last_s + frame_s
        outside_s = self._trial_time_s(-math.inf, 0.0) + self._trial_time_s(duration_s, math.inf)
        count = self._in_trials if self._trials else self._all
        loss = 1 - count.valid / max(count.frames + (outside_s + self._gaps_s) / (frame_s or 1.0), 1)
        validations, errors_deg = self._validations(frame_s)
        verdict, reason = GOOD, ""  # for `judged` to decide
        if not self._all.valid:
            verdict, reason = FAILED, "No frame shows a face with open eyes that are large enough to be read."
        elif not self._calibrated and errors_deg:
            verdict, reason = FAILED, "The calibration matches no face in the recording."
        elif not errors_deg:
            cause = "The log has no calibration." if files.log else "There is no log."
            verdict, reason = UNCALIBRATED, f"{'The bag holds no calibration.' if files.is_bag else cause} {files.hint}"
        dots = [
            Period(kind=kind, start_s=block[0].start_s, end_s=block[-1].end_s)
            for kind in (CALIBRATION, VALIDATION)
            for block in ready.log.blocks(kind)
        ]
        found = Participant(
            participant=files.name,
            verdict=verdict,
            reason=reason.strip(),
            loss=loss,
            clock_offset_s=ready.offset_s,
            frames=frames,
            duration_s=duration_s,
            notes=[*self._recording.notes, *self._notes(outside_s)],
            distance_m=self._distances_m / self._all.valid if self._all.valid else None,
            screen_px=(self._screen.width_px, self._screen.height_px),
            screen_m=self._screen.size_m,
            validations=validations,
            periods=dots + self._trials,
        )
        faults = [each.problem for each in ready.calibrations if not each.profile and self._serves(each.start_s)]
        return judged(found, self._screen, errors_deg, faults)

    def _validations(self, frame_s: float) -> tuple[list[Validation], list[float | None]]:
        """And the held-out error of each calibration that counts."""
        validations = self._validator.finish()
        fits = [(each.start_s, each.profile.error_deg) for each in self._fits if each.profile]
        if own := self._recording.accuracy:
            validations += [from_bag(each, each["frame"] * frame_s, self._screen) for each in own.validations]
            fits = [(each["frame"] * frame_s, each["error_deg"]) for each in own.calibrations]
        starts_s = [start_s for start_s, _ in fits]
        validations = [replace(each, superseded=not self._serves(each.end_s, starts_s)) for each in validations]
        return validations, [error_deg for start_s, error_deg in fits if self._serves(start_s, starts_s)]

    def _serves(self, time_s: float, starts_s: Sequence[float] | None = None) -> bool:
        """Whether the calibration of that time is the last, or sees a trial. `starts_s` are all calibrations'."""
        starts_s = [each.start_s for each in self._ready.calibrations] if starts_s is None else starts_s
        from_s = max((start_s for start_s in starts_s[1:] if start_s <= time_s), default=-math.inf)
        to_s = min((start_s for start_s in starts_s[1:] if start_s > time_s), default=math.inf)
        is_before_all = bool(starts_s) and time_s < starts_s[0] and not self._fits  # as in a bag
        return not is_before_all and (to_s == math.inf or self._trial_time_s(from_s, to_s) > 0)

    def _notes(self, outside_s: float) -> Iterator[str]:
        ready = self._ready
        yield from filter(None, (each.problem for each in ready.calibrations))
        if ready.log.dots and ready.offset_s is None:
            yield "The eyes do not tell the clocks' offset, so the log's times are taken as they are."
        if outside_s > _GAP_S / 2:
            yield f"{outside_s:.1f} s of the trials lie outside the recording, and count as lost."
        if self._company:
            yield f"Somebody else is in view in {self._company} frames, and is left out."
        if self._others_alone:
            yield f"In {self._others_alone} frames no face is recognised as the participant's. They count as no_face."


def _as_participant(seen: Seen) -> Seen:
    return replace(seen, gaze=replace(seen.gaze, face_id=PARTICIPANT_ID))


def _with_trials(items: Iterable[Frame | Marker], trials: Sequence[Trial]) -> Iterator[Frame | Marker]:
    """A log's trials replace those of a bag."""
    markers = deque(each for trial in trials for each in (Marker(trial.start_s, trial.name), Marker(trial.end_s, "")))
    for item in items:
        while markers and markers[0].time_s <= item.time_s:
            yield markers.popleft()
        if isinstance(item, Frame) or not trials:
            yield item
    yield from markers


def _for_log(targets: Sequence[AttentionTarget] | None, log: Log) -> list[AttentionTarget] | None:
    """A target's trials are those of its names in any letter case."""
    if targets is None:
        return None
    names = sorted({trial.name for trial in log.trials})

    def spellings(target: AttentionTarget) -> tuple[str, ...]:
        wanted = {name.casefold() for name in target.trials}
        return (*target.trials, *(name for name in names if name.casefold() in wanted))

    return [replace(target, trials=spellings(target)) for target in targets]
