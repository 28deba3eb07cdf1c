"""One run of a routine: from a request to its steps, and from what they gave to a profile and a report."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from emc_gaze.calibration.fit.touch_up import TOUCH_UP
from emc_gaze.calibration.profiles.owners import Owners
from emc_gaze.calibration.profiles.people import Person
from emc_gaze.calibration.profiles.profile import MAX_SAMPLES, Profile, refit_profile
from emc_gaze.calibration.profiles.standing import Standing
from emc_gaze.calibration.replay.events import Event
from emc_gaze.calibration.routines import plans
from emc_gaze.calibration.routines.draft import Draft, fit_frames
from emc_gaze.calibration.routines.plans import Step, Task
from emc_gaze.calibration.routines.recording import Recording
from emc_gaze.calibration.routines.report import Report, calibration_report, validation_report
from emc_gaze.calibration.runner import Runner, Take
from emc_gaze.errors import CalibrationError, ErrorCode
from emc_gaze.estimation.protocol import GazeModel
from emc_gaze.geometry.screen import Point, Screen, Target
from emc_gaze.settings import Settings, refuse_unknown

MAX_POINTS = 64
_SAME_POINT = 0.02
_SAME_SHAPE = 0.03
_MAX_TOUCH_UP_DEG = 15.0


@dataclass(frozen=True, kw_only=True)
class Request:
    routine: str = plans.DEFAULT_ROUTINE
    points: Sequence[Point] = ()  # for points, and optionally for validate and touch_up
    head_motion: bool = False
    redo: Sequence[int] = ()  # indices in the last report; by default its bad targets
    screen: Screen | None = None
    face_id: int | None = None
    consent: bool = False  # the person has agreed to be recorded
    eye_pixels: bool = False  # whether a recording keeps them
    subject: str = ""


class Job:
    """It has ended once `done`, with either a `report` or an `error`. It changes no profile: it makes a new one."""

    def __init__(
        self, request: Request, model: GazeModel, settings: Settings, screen: Screen, owners: Owners, now_s: float
    ) -> None:
        refuse_unknown("routine", [request.routine], plans.ROUTINES)
        self.request = request
        self.report: Report | None = None
        self.error: CalibrationError | None = None
        self.profile: Profile | None = None  # what the report is about
        self.takes: dict[int, Take] = {}
        self._model = model
        self._recording: Recording | None = None
        self._taken = 0
        whose: Person | int | None = request.face_id
        last = None
        if request.routine in ("validate", "redo", TOUCH_UP):
            in_use = owners.require(request.face_id, own=request.routine == TOUCH_UP)
            self.profile, whose, last = in_use.profile, in_use.person, in_use.last_job
            screen = _require_profile(self.profile, request.screen).screen
        self.kind: str = {"validate": "validation", "record": "recording", TOUCH_UP: TOUCH_UP}.get(
            request.routine, "calibration"
        )
        steps = self._plan_redo(last) if request.routine == "redo" else _plan(request, self.profile, settings)
        if request.routine == "record":
            self._recording = Recording(settings.session_dir, request.subject, screen, eye_pixels=request.eye_pixels)
        self._planned = {step.index: step for step in steps}
        paced = plans.paced(steps, settings.routine_time_scale)
        # Consent is one person's, and likeness is not proof enough to carry it over to a new id.
        draft = Draft(screen, owners, whose, keeps_to_id=self._recording is not None)
        self.runner = Runner(paced, draft, model, settings, now_s)

    @property
    def done(self) -> bool:
        return self.report is not None or self.error is not None

    def outcome(self) -> Report:
        """The report of a job that succeeded; for any other, it raises."""
        if self.report is None:
            raise self.error or CalibrationError(ErrorCode.BUSY, "The routine is still running.")
        return self.report

    def fail(self, error: CalibrationError) -> None:
        recording = self._recording
        if recording is not None and (
            recording.path.exists() or (recording.samples and error.code != ErrorCode.STORAGE)
        ):
            error = CalibrationError(error.code, f"{error} What was recorded so far is in {recording.path}.")
        self.error = error

    def advance(self) -> None:
        """Take over the steps that the runner has ended, and conclude after the last."""
        person = self.runner.draft.person
        if self.kind != "validation" and person is not None and person.matches is False:
            raise CalibrationError(ErrorCode.NO_PROFILE, Standing.MISMATCH.sentence)
        for take in self.runner.takes[self._taken :]:
            self._taken += 1
            index = take.step.index
            attempts = self.takes[index].attempts + 1 if index in self.takes else 1
            self.takes[index] = replace(take, step=self._planned[index], attempts=attempts)
            if self._recording is not None:
                self._recording.add(take.frames, complete=self.runner.done)
        # Without a third of its targets, a calibration must not replace a sound one, nor a validation give a grade.
        takes, count = self.runner.takes, len(self.runner.steps)
        if self.kind == "validation":  # a redo's grade also rests on the targets that it keeps
            takes, count = list(self.takes.values()), len(self.takes.keys() | self._planned.keys())
        missed = [take for take in takes if take.problem and take.step.task is not Task.FOLLOW]
        if len(missed) > count / 3:
            raise CalibrationError(ErrorCode.TIMED_OUT, f"Too many targets were missed. {missed[-1].problem}")
        if (self._recording is None or self._recording.is_written()) and self.runner.done:
            self.report = self._conclude(list(self.takes.values()))

    def look(self, number: int) -> Event:
        """What a step that has ended gave."""
        draft, take = self.runner.draft, self.runner.takes[number]
        with_pixels = self._recording is None or self.request.eye_pixels
        return Event(
            kind=self.kind,
            face_id=draft.face_id,
            screen=draft.screen,
            target=Target(point=take.step.point),
            index=take.step.index,
            step=number,
            step_count=len(self.runner.steps),
            attempts=self.takes.get(take.step.index, take).attempts,
            lost=take.lost,
            samples=tuple(sample if with_pixels else sample.without_pixels() for sample, _ in take.frames),
        )

    def _plan_redo(self, last: "Job | None") -> list[Step]:
        if last is None or last.report is None:
            raise CalibrationError(ErrorCode.NOT_STARTED, "There is nothing to redo. Calibrate or validate first.")
        known = [target.index for target in last.report.targets]
        chosen = set(self.request.redo) or {target.index for target in last.report.targets if target.problem}
        if not chosen:
            raise CalibrationError(ErrorCode.UNKNOWN_TARGET, "The last report has no bad target. Name those to redo.")
        if unknown := chosen - set(known):
            raise CalibrationError(ErrorCode.UNKNOWN_TARGET, f"There is no target {min(unknown)}. Known: {known}.")
        self.kind, self.takes = last.kind, dict(last.takes)
        return [last.takes[index].step for index in sorted(chosen)]

    def _conclude(self, takes: list[Take]) -> Report:
        if self._recording is not None:
            missed = sum(not take.frames for take in takes)
            notes = (f"{missed} of {len(takes)} steps gave no sample.",) if missed else ()
            samples = len(self._recording.samples)
            return Report(kind=self.kind, samples=samples, notes=notes, path=str(self._recording.path))
        if self.kind == "calibration":
            frames = [frame for take in takes for frame in take.frames]
            self.profile = fit_frames(self._model, self.runner.draft.screen, frames)
            return calibration_report(self.profile, takes)
        profile = _require_profile(self.profile, None)
        measured = validation_report(profile, takes)
        if self.kind == "validation":
            return measured
        offset_deg = measured.accuracy_deg or 0.0
        if offset_deg > _MAX_TOUCH_UP_DEG:
            raise CalibrationError(
                ErrorCode.NOT_FOLLOWED,
                f"The gaze was {offset_deg:.0f}° off the target, too far for a touch-up. Try again, or calibrate anew.",
            )
        kept = [sample for sample in profile.samples if sample.phase != TOUCH_UP]
        # Pictures of whoever touches up a profile that has none must not come to stand for its owner.
        has_pixels = any(sample.face.eye_region is not None for sample in kept)
        all_samples = kept + [sample for sample, _ in takes[0].frames]
        self.profile = refit_profile(self._model, profile.screen, all_samples, keep_eye_pixels=has_pixels)
        return Report(kind=self.kind, samples=measured.samples, notes=(f"The gaze was {offset_deg:.1f}° off.",))


def _require_profile(profile: Profile | None, shown_on: Screen | None) -> Profile:
    if profile is None:
        raise CalibrationError(ErrorCode.NO_PROFILE, Standing.NONE.sentence)
    made_on = profile.screen
    if (
        shown_on
        and abs(shown_on.width_px / shown_on.height_px * made_on.height_px / made_on.width_px - 1) > _SAME_SHAPE
    ):
        raise CalibrationError(
            ErrorCode.BAD_REQUEST,
            f"The calibration was made on {made_on.width_px}×{made_on.height_px} pixels, and this screen has "
            f"{shown_on.width_px}×{shown_on.height_px}. Use that screen, or calibrate on this one.",
        )
    return profile


def _plan(request: Request, in_use: Profile | None, settings: Settings) -> list[Step]:
    name = request.routine
    most = {"points": min(MAX_POINTS, MAX_SAMPLES // (2 * settings.samples_per_target)), "validate": MAX_POINTS}
    if len(request.points) > (limit := most.get(name, int(name == TOUCH_UP))):
        raise CalibrationError(ErrorCode.BAD_REQUEST, f"The routine {name!r} takes at most {limit} points.")
    points = [point for given in request.points if (point := Target(point=given).point)]
    if name == "record":
        if not request.consent:
            raise CalibrationError(ErrorCode.BAD_REQUEST, "A recording needs the person's consent. Ask, then set it.")
        return plans.recording(np.random.default_rng())
    if name == TOUCH_UP:
        return plans.touch_up(points[0] if points else plans.CENTER)
    if name == "validate":
        looks = [sample for sample in _require_profile(in_use, None).samples if sample.phase != "pursuit"]
        fitted = {sample.target.point for sample in looks if sample.target.point}
        wanted = points or plans.VALIDATION_POINTS
        fresh = [point for point in wanted if all(math.dist(point, other) > _SAME_POINT for other in fitted)]
        if not fresh or (points and fresh != points):
            raise CalibrationError(ErrorCode.BAD_REQUEST, "Validate on points that the calibration was not fitted to.")
        return plans.validation(fresh)
    if name == "points" and not points:
        raise CalibrationError(ErrorCode.NO_SAMPLES, "The routine 'points' needs at least one point.")
    return plans.calibration(name, points, head_motion=request.head_motion)
