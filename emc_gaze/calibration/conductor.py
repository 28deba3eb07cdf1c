"""Whole routines and clicks, on top of a `Calibrator`."""

from collections.abc import Callable
from dataclasses import dataclass

from emc_gaze.calibration.calibrator import Calibrator, as_calibration_error
from emc_gaze.calibration.clicks import Clicks
from emc_gaze.calibration.fit.touch_up import TOUCH_UP
from emc_gaze.calibration.profiles.profile import Profile
from emc_gaze.calibration.profiles.standing import Standing
from emc_gaze.calibration.replay.events import CLICK, FORGET_CLICKS, Event
from emc_gaze.calibration.routines.job import Job, Request
from emc_gaze.errors import CalibrationError, ErrorCode
from emc_gaze.faces.face import Face
from emc_gaze.gaze import Reason
from emc_gaze.geometry.screen import Point, Screen, Target

_CLICK_FRESH_S = 1.0


@dataclass(frozen=True, kw_only=True)
class State:
    routine: str  # the one under way, if any
    face_id: int | None  # the largest face in view, which what follows is about
    calibrated: bool
    standing: str  # a value of `Standing`
    note: str  # the same as a sentence
    profile_name: str  # empty until the calibration in use is saved
    error_deg: float | None
    screen: Screen
    clicks: int
    click_blend: float
    profiles: tuple[str, ...]  # the saved ones
    session_dir: str


class Conductor:
    """Runs one routine at a time. The profile in use changes only when a routine has succeeded. No method waits."""

    def __init__(self, calibrator: Calibrator) -> None:
        self.calibrator = calibrator
        self.job: Job | None = None  # the one under way
        self._fed_s: float | None = None

    def start(self, request: Request, now_s: float) -> Job:
        """Begin a routine. It goes on through `feed` and `tick`, until it is `done`."""
        calibrator = self.calibrator
        calibrator.require_idle()
        with as_calibration_error():
            screen = calibrator.completed(request.screen)
            self.job = Job(request, calibrator.model, calibrator.settings, screen, calibrator.owners, now_s)
        calibrator.routine = request.routine
        return self.job

    def feed(self, faces: list[Face], now_s: float) -> None:
        """Offer one frame's faces to the routine under way, if there is one. A click needs recent ones too."""
        self._fed_s = now_s
        self.calibrator.owners.see(faces)
        self._drive(lambda job: job.runner.feed(faces, now_s))

    def tick(self, now_s: float) -> None:
        self._drive(lambda job: job.runner.tick(now_s))

    def cancel(self) -> None:
        if self.job is not None:
            self.job.fail(CalibrationError(ErrorCode.CANCELLED, "The routine was cancelled."))
            self._release()

    def click(self, point: Point, now_s: float, face_id: int | None = None) -> bool:
        """Learn from a click that has just been made. False if it is rejected as an outlier."""
        self.calibrator.require_idle()
        with as_calibration_error():
            Target(point=point)
        calibration = self.calibrator.owners.require(face_id)
        face_id, screen = calibration.person.face_id, calibration.profile.screen
        is_fresh = self._fed_s is None or 0 <= now_s - self._fed_s <= _CLICK_FRESH_S
        fresh = self.calibrator.recent_features(calibration.person) if is_fresh else []
        valid = [features for features in fresh if features.reason is Reason.OK]
        if not valid:
            raise CalibrationError(ErrorCode.NO_FACE, "No open eyes were in view at the time of the click.")
        clicks = calibration.clicks = calibration.clicks or Clicks(calibration.profile)
        accepted = clicks.add(point, valid)
        calibration.profile = clicks.profile()
        calibration.borrowed |= calibration.person.matches is False
        self.calibrator.on_event(Event(kind=CLICK, face_id=face_id, screen=screen, target=Target(point=point)))
        return accepted

    def forget_clicks(self, face_id: int | None = None) -> None:
        """Go back to the explicit calibration."""
        self.calibrator.require_idle()
        calibration = self.calibrator.owners.meant(face_id)
        if calibration is not None and calibration.clicks is not None:
            calibration.forget_clicks()
            face_id, screen = calibration.person.face_id, calibration.profile.screen
            self.calibrator.on_event(Event(kind=FORGET_CLICKS, face_id=face_id, screen=screen))

    def state(self) -> State:
        calibrator = self.calibrator
        meant, (standing, note) = calibrator.owners.meant(), calibrator.owners.standing()
        in_use = None if standing is Standing.OTHER_CAMERA else meant
        profile, clicks = (in_use.profile, in_use.clicks) if in_use else (None, None)
        return State(
            routine=calibrator.routine,
            face_id=calibrator.owners.meant_id(None),
            calibrated=profile is not None,
            standing=standing.value,
            note=note,
            profile_name=in_use.name if in_use else "",
            error_deg=profile.error_deg if profile else None,
            screen=profile.screen if profile else calibrator.screen,
            clicks=clicks.count if clicks else 0,
            click_blend=clicks.blend if clicks else 0.0,
            profiles=tuple(calibrator.folder.names()),
            session_dir=calibrator.settings.session_dir,
        )

    def _drive(self, step: Callable[[Job], None]) -> None:
        if (job := self.job) is None:
            return
        taken = len(job.runner.takes)
        try:
            step(job)
            job.advance()
        except CalibrationError as error:
            job.fail(error)
        for number in range(taken, len(job.runner.takes)):
            self.calibrator.on_event(job.look(number))
        if job.report is not None and job.profile is not None:
            self._keep(job, job.profile)
        if job.done:
            self._release()

    def _keep(self, job: Job, profile: Profile) -> None:
        draft = job.runner.draft
        if job.kind != "validation":
            self.calibrator.use(profile, draft)
        for calibration in self.calibrator.owners.calibrations:
            if calibration.person is draft.person and job.kind != TOUCH_UP:
                calibration.last_job = job

    def _release(self) -> None:
        self.job, self.calibrator.routine = None, ""
