"""Takes a person through a list of steps. It never waits: frames and a clock drive it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from emc_gaze.calibration.routines.collection import Collection
from emc_gaze.calibration.routines.draft import Draft
from emc_gaze.calibration.routines.plans import Step, Task
from emc_gaze.clock import capture_time_s
from emc_gaze.errors import CalibrationError, ErrorCode
from emc_gaze.estimation.features import Features
from emc_gaze.estimation.protocol import GazeModel
from emc_gaze.estimation.stills import StillReader
from emc_gaze.faces.face import Face
from emc_gaze.gaze import Reason
from emc_gaze.geometry.screen import Point, Target
from emc_gaze.settings import Settings
from emc_gaze.storage.samples import Sample

PURSUIT_LAG_S = 0.08  # the display's delay and the eyes' own, together
_STALL_S = 2.0
_NO_FRAMES = "The camera has stopped sending frames."
_VELOCITY_STEP = 0.005
_PURSUIT_INDICES = 1000  # set aside for each step


@dataclass(frozen=True, kw_only=True)
class Cue:
    """What to show now."""

    step: int
    step_count: int
    task: str
    point: Point
    velocity_per_s: Point  # lets a display move the target smoothly between cues
    progress: float  # 0..1 within the step
    collecting: bool
    instruction: str
    obstacle: str  # why frames do not count at the moment; empty when they do


@dataclass(eq=False)
class Take:
    """What one step gave."""

    step: Step
    frames: list[tuple[Sample, Features]] = field(default_factory=list)
    lost: int = 0  # frames with no valid gaze
    problem: str = ""  # why there are no frames
    attempts: int = 1


class Runner:
    """A step that gives nothing is noted and passed over. Only a face that stays away raises `CalibrationError`."""

    def __init__(self, steps: Sequence[Step], draft: Draft, model: GazeModel, settings: Settings, now_s: float) -> None:
        self.steps, self.draft = steps, draft
        self.takes: list[Take] = []  # of the steps that have ended
        self._reader, self._settings = StillReader(model), settings
        self._seen_s = self._fed_s = now_s
        self._obstacle = ""
        self._begin(now_s)

    @property
    def done(self) -> bool:
        return len(self.takes) == len(self.steps)

    def cue(self, now_s: float) -> Cue:
        step = self._take.step
        progress = self._progress(now_s)
        (x, y), (next_x, next_y) = step.point_at(progress), step.point_at(progress + _VELOCITY_STEP)
        rate = 1 / (_VELOCITY_STEP * step.duration_s) if step.task is Task.FOLLOW else 0.0
        return Cue(
            step=min(len(self.takes), len(self.steps) - 1),
            step_count=len(self.steps),
            task=step.task.value,
            point=(x, y),
            velocity_per_s=((next_x - x) * rate, (next_y - y) * rate),
            progress=min(max(progress, 0.0), 1.0),
            collecting=now_s >= self._opens_s,
            instruction=step.instruction,
            obstacle=self._obstacle,
        )

    def feed(self, faces: list[Face], now_s: float) -> None:
        """Offer one frame's faces. Call it for frames with no face too."""
        if self.done:
            return
        face, self._fed_s = self.draft.subject(faces), now_s
        self._obstacle = "" if face else "Your face is not in view."
        if face is not None:
            self._seen_s = now_s
        if now_s >= self._opens_s:
            if face is None:
                self._take.lost += 1
            elif self._take.step.task is Task.REST:
                self._collection.feed(face)
                self._obstacle = self._collection.reason.sentence
            elif (captured_s := capture_time_s(face.stamp_s, now_s)) >= self._opens_s:
                self._sample(face, captured_s)
        self.tick(now_s)

    def tick(self, now_s: float) -> None:
        """Move on when the step is over. Frames may have stopped altogether."""
        if self.done:
            return
        if now_s < self._began_s:  # a bag has looped, or the clock was set
            self._seen_s = self._fed_s = now_s
            self._begin(now_s)
        timeout_s = self._settings.collect_timeout_s
        if now_s - self._fed_s > _STALL_S:  # which is not the person's doing, so no target is missed for it
            self._obstacle = _NO_FRAMES
            if now_s - self._fed_s > timeout_s:
                raise CalibrationError(ErrorCode.NO_FACE, f"{_NO_FRAMES} Check it, and the tracker's log.")
            return
        if now_s - self._seen_s > timeout_s + self._take.step.lead_s:
            raise CalibrationError(
                ErrorCode.NO_FACE, f"The person's face was not seen for {timeout_s:g} s. Sit in front of the camera."
            )
        if self._end_rest(now_s) if self._take.step.task is Task.REST else self._end_timed(now_s):
            self.takes.append(self._take)
            if not self.done:
                self._begin(now_s)

    def _begin(self, now_s: float) -> None:
        step = self.steps[len(self.takes)]
        self._take, self._began_s = Take(step), now_s
        # A collection waits for the eyes by itself.
        self._opens_s = now_s + step.lead_s + (self._settings.settle_s if step.task is Task.MEASURE else 0.0)
        self._collection = Collection(Target(point=step.point), step.index, self._reader, self._settings, self._opens_s)

    def _progress(self, now_s: float) -> float:
        if self._take.step.task is Task.REST:
            return len(self._collection.frames) / self._settings.samples_per_target
        return (now_s - self._opens_s) / self._take.step.duration_s

    def _sample(self, face: Face, captured_s: float) -> None:
        take, step = self._take, self._take.step
        features = self._reader.read(face)  # every frame, so that it knows of a blink between two samples
        if step.max_samples and len(take.frames) >= min(self._progress(captured_s), 1) * step.max_samples - 0.5:
            return
        if features.reason is Reason.OK:
            self._keep(face, features, step.point_at(self._progress(captured_s - PURSUIT_LAG_S)))
        else:
            take.lost += 1
            self._obstacle = features.reason.sentence

    def _keep(self, face: Face, features: Features, point: Point) -> None:
        step = self._take.step
        # Each pursuit frame is a target of its own, or a head that follows the dot would pass for head motion.
        index = _PURSUIT_INDICES * (step.index + 1) + len(self._take.frames) if step.task is Task.FOLLOW else step.index
        sample = Sample(
            face=self._reader.model.kept(face, features),
            target=Target(point=point),
            target_index=index,
            phase=step.phase,
        )
        self._take.frames.append((sample, features))

    def _end_rest(self, now_s: float) -> bool:
        collection, step = self._collection, self._take.step
        collection.expire(now_s)
        if collection.error is not None:
            self._take.problem = str(collection.error)
        elif collection.done:
            for face, features in list(collection.frames)[-(step.max_samples or len(collection.frames)) :]:
                self._keep(face, features, step.point)
        return collection.done

    def _end_timed(self, now_s: float) -> bool:
        take = self._take
        overtime_s = now_s - self._opens_s - take.step.duration_s
        # A slow camera needs longer to give enough frames, and a target that stands still can wait for it.
        short = take.step.task is not Task.FOLLOW and len(take.frames) < self._settings.samples_per_target
        if overtime_s < (self._settings.collect_timeout_s if short else 0.0):
            return False
        if not take.frames:
            take.problem = f"No frame gave a valid gaze. {self._obstacle}".strip()
        return True
