"""The calibration stage: applies each face's profile, and makes, saves and loads profiles on request."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from emc_gaze.calibration.gaps import RunningGap
from emc_gaze.calibration.profiles.cameras import require_camera
from emc_gaze.calibration.profiles.one_face import sample_keys
from emc_gaze.calibration.profiles.owners import Calibration, Owners
from emc_gaze.calibration.profiles.people import Person
from emc_gaze.calibration.profiles.profile import Profile, load_profile
from emc_gaze.calibration.profiles.standing import Standing
from emc_gaze.calibration.ray import gaze_from_features
from emc_gaze.calibration.replay.events import Event
from emc_gaze.calibration.routines.collection import Collection
from emc_gaze.calibration.routines.draft import Draft
from emc_gaze.errors import CalibrationError, ErrorCode, ModelError, SettingsError, StorageError
from emc_gaze.estimation.features import Features
from emc_gaze.estimation.protocol import GazeModel
from emc_gaze.estimation.stills import StillReader, read_still
from emc_gaze.faces.face import Face
from emc_gaze.gaze import Gaze
from emc_gaze.geometry.screen import Screen, Target
from emc_gaze.paths import user_path
from emc_gaze.settings import Settings
from emc_gaze.storage.profile import ProfileFolder, read_profile, write_profile

AGE_PERIOD_S = 0.5  # often enough to call `Calibrator.age`
_LEASE_S = 30.0
_CLICK_FRAMES = 3
_SAME_MOMENT_S = 0.25


class Calibrator:
    """No method waits. A request that fails raises `CalibrationError` and leaves the profiles in use alone."""

    def __init__(self, model: GazeModel, screen: Screen, settings: Settings) -> None:
        self.model, self.screen = model, screen
        self.owners = Owners(settings)
        self.draft: Draft | None = None
        self.collection: Collection | None = None
        self.routine = ""  # while a `Conductor` runs one, nobody else may change a profile
        self.on_event: Callable[[Event], None] = lambda _: None  # told of each look that ends, and of each click
        self._owner, self._claimed_s = "", -math.inf
        self._gaps: dict[int, RunningGap] = {}
        self._recent: deque[list[Features]] = deque(maxlen=_CLICK_FRAMES)

    @property
    def settings(self) -> Settings:
        return self.owners.settings

    @settings.setter
    def settings(self, settings: Settings) -> None:
        self.owners.change(settings)

    def apply(self, frame: list[Features]) -> list[Gaze]:
        """The gaze of each face of one frame, after `feed` has had its faces."""
        frame = [self._of_own_model(features) for features in frame]
        self._recent.append(frame)
        known, self._gaps, gazes = self._gaps, {}, []
        for features in frame:
            profile, running = self.owners.profile(features.face_id), known.get(features.face_id)
            if running is None or running.profile is not profile:
                running = RunningGap(profile)
            self._gaps[features.face_id] = running
            gazes.append(gaze_from_features(features, self.screen, profile, running.update(features)))
        return gazes

    def recent_features(self, person: Person) -> list[Features]:
        """Of their last few frames, if they are in view. Faces that never reached `apply` are read now."""
        if (visit := self.owners.room.visit_of(person)) is None:
            return []
        own = [features for frame in self._recent for features in frame if features.face_id == person.face_id]
        is_current = bool(own) and abs(own[-1].stamp_s - visit.face.stamp_s) <= _SAME_MOMENT_S
        return own if is_current else [read_still(self.model, visit.face)]

    def claim(self, client: str, now_s: float, *, to_start: bool = False) -> None:
        """Keep clients out of each other's draft. One that is fitted, or left alone for a while, may be replaced."""
        if client != self._owner:
            self.require_idle()
            if self.draft is not None and not (to_start and now_s - self._claimed_s > _LEASE_S):
                raise CalibrationError(ErrorCode.BUSY, f"The open calibration belongs to the client {self._owner!r}.")
        self._owner, self._claimed_s = client, now_s

    def start(self, screen: Screen | None = None, face_id: int | None = None) -> None:
        """Begin a new draft, for `face_id` or else for the largest face."""
        self.require_idle()
        self.draft = Draft(self.completed(screen), self.owners, face_id)

    def completed(self, screen: Screen | None) -> Screen:
        """A client knows its pixels, but seldom the size and place that the tracker may have been told."""
        own = self.screen
        if screen is None:
            return own
        if not screen.size_is_known:
            screen = replace(screen, width_m=own.width_m, height_m=own.height_m)
        if screen.center_m is None:
            screen = replace(screen, center_m=own.center_m, orientation_xyzw=own.orientation_xyzw)
        return screen

    def collect(self, target: Target, now_s: float, shown_s: float | None = None) -> Collection:
        """Begin to collect `target`. It goes on through `feed` and `tick`, until it is `done`.

        `shown_s` is this moment on the clock of the frames' stamps, if `now_s` is on another.
        """
        self.require_idle()
        index = self._require_draft().next_index()
        self.collection = Collection(target, index, StillReader(self.model), self.settings, now_s, shown_s)
        return self.collection

    def feed(self, faces: list[Face]) -> None:
        """Note who is in a frame, and offer it to the draft. Call it for frames with no face too."""
        self.owners.see(faces)
        collection, draft = self.collection, self.draft
        if collection is None or draft is None:
            return
        try:
            face = draft.subject(faces)
        except CalibrationError as error:
            collection.fail(error.code, str(error))
            face = self.collection = None
        if face is None:
            return
        collection.feed(face)
        if collection.error:
            self.collection = None
            self._release_empty_draft()
        elif collection.done:
            index, target = collection.target_index, collection.target
            samples = draft.add(index, target, collection.frames)
            self.collection = None
            look = Event(kind="calibration", face_id=face.face_id, screen=draft.screen, target=target, index=index)
            self.on_event(replace(look, samples=samples))

    def tick(self, now_s: float) -> None:
        """Time a collection out, on the clock that `collect` was given. Frames may have stopped altogether."""
        if self.collection is not None:
            self.collection.expire(now_s)
            if self.collection.error:
                self._release_empty_draft()
            self.collection = None if self.collection.done else self.collection

    def age(self, step_s: float) -> None:
        """Let time pass. What was taken from people who have been away for `forget_after_s` is dropped."""
        self.owners.age(step_s)
        if self.draft and self.draft.person and self.owners.has_left(self.draft.person):
            self.cancel()
        self._release_profiles()

    def discard(self, target_index: int) -> None:
        self._require_draft().discard(target_index)

    def fit(self) -> Profile:
        """Put the draft to use. The draft stays open, so a bad target can be discarded, redone and fitted again."""
        self.require_idle()
        draft = self._require_draft()
        profile = draft.fit(self.model)
        self.use(profile, draft)
        self._claimed_s = -math.inf
        return profile

    def use(self, profile: Profile, draft: Draft) -> Calibration:
        """Give `profile` to the person of `draft`, wherever they are by now."""
        return self.owners.give_to(draft.person, profile) if draft.person else self.owners.give(profile, obey=False)

    def cancel(self) -> None:
        """Drop the draft and keep the profiles."""
        if self.collection is not None:
            self.collection.fail(ErrorCode.CANCELLED, "The calibration was cancelled.")
        self.draft = self.collection = None

    def reset(self, face_id: int | None = None, *, everyone: bool = False) -> int:
        """Drop one person's calibration and draft, or everyone's. Returns how many calibrations that was."""
        self._require_no_routine()
        if not everyone and self.owners.standing(face_id)[0] is Standing.SEVERAL:
            raise CalibrationError(ErrorCode.BAD_REQUEST, f"{Standing.SEVERAL.sentence} To drop all, set everyone.")
        meant, meant_id = self.owners.meant(face_id), self.owners.meant_id(face_id)
        drafted_id = self.draft.face_id if self.draft else None
        # A draft that is left behind goes too, unless the request is plainly about someone else.
        is_anothers = drafted_id not in (None, meant_id) and meant_id is not None
        if everyone or not (is_anothers and (meant or drafted_id in self.owners.room.visits)):
            self.cancel()
        dropped = self.owners.drop(lambda calibration: everyone or calibration is meant)
        self._release_profiles()
        return len(dropped)

    def save(self, name: str, face_id: int | None = None, *, eye_pixels: bool = True) -> None:
        calibration = self.owners.require(face_id, own=True)
        screen, samples = calibration.profile.screen, calibration.profile.samples
        kept = [sample if eye_pixels else sample.without_pixels() for sample in samples]
        with as_calibration_error():
            write_profile(self.folder.path(name), screen, kept)
        self._forget_name(name)
        calibration.name = name

    def load(self, name: str, face_id: int | None = None, *, stays: bool = False) -> Profile:
        """`name` is a saved profile's, or else a file's path. One that `stays` outlasts its owner's absence."""
        self._require_no_routine()
        with as_calibration_error():
            is_file = os.path.isfile(user_path(name))  # noqa: PTH113 (`Path.is_file` raises on a very long name)
            path = user_path(name) if is_file and name not in self.folder.names() else self._saved_path(name)
            profile = load_profile(path, self.model, keep_eye_pixels=self.settings.keep_eye_pixels)
        if visit := next(iter(self.owners.room.visits.values()), None):
            require_camera(profile, visit.face.intrinsics, visit.face.mounting)
        self.owners.give(profile, face_id, stays=stays).name = name
        return profile

    def delete(self, name: str) -> None:
        """Delete a saved profile, and its samples wherever they are in use, unless that is as another saved one."""
        with as_calibration_error():
            path = self._saved_path(name)
        stored: set[bytes] = set()
        with suppress(StorageError):  # a damaged file must be deletable too
            stored = sample_keys(read_profile(path)[1])
        others = set(self.folder.names()) - {name}
        copies = [
            each
            for each in self.owners.calibrations
            if each.name == name or (each.name not in others and stored & sample_keys(each.profile.samples))
        ]
        if copies:
            self._require_no_routine()
        with as_calibration_error():
            self.folder.delete(name)
        self.owners.drop(copies.__contains__)
        if self.draft and stored & sample_keys(self.draft.samples):
            self.cancel()
        self._release_profiles()

    @property
    def folder(self) -> ProfileFolder:
        return ProfileFolder(self.settings.profile_dir)

    def require_idle(self) -> None:
        self._require_no_routine()
        if self.collection is not None:
            raise CalibrationError(ErrorCode.BUSY, "A target is being collected. Wait for its reply.")

    def _release_empty_draft(self) -> None:
        """After a first look that failed, nothing would be lost, so another client need not wait to start."""
        if self.draft and not self.draft.samples:
            self._claimed_s = -math.inf

    def _require_no_routine(self) -> None:
        if self.routine:
            raise CalibrationError(ErrorCode.BUSY, f"The routine {self.routine!r} is running. Wait for it to end.")

    def _saved_path(self, name: str) -> Path:
        path = self.folder.path(name)
        if name not in (names := self.folder.names()):
            saved = ", ".join(map(repr, names)) or "none"
            raise CalibrationError(ErrorCode.NO_PROFILE, f"There is no profile {name!r}. Saved: {saved}.")
        return path

    def _forget_name(self, name: str) -> None:
        for calibration in self.owners.calibrations:
            if calibration.name == name:
                calibration.name = ""

    def _of_own_model(self, features: Features) -> Features:
        """Features from another node come without their model's tuning, and may be another model's."""
        if features.model_fingerprint != self.model.fingerprint:
            raise ModelError(
                f"The features are not those of the model {self.model.name!r}. Give every node the same `model`."
            )
        return features if features.tuning is self.model.tuning else replace(features, tuning=self.model.tuning)

    def _release_profiles(self) -> None:
        """A dropped profile must not wait in memory for a next frame, which may never come."""
        if not self.owners.room.visits:
            self._recent.clear()
        self._gaps = {
            face_id: gap for face_id, gap in self._gaps.items() if gap.profile is self.owners.profile(face_id)
        }

    def _require_draft(self) -> Draft:
        if self.draft is None:
            raise CalibrationError(ErrorCode.NOT_STARTED, "No calibration has been started. Call start first.")
        return self.draft


@contextmanager
def as_calibration_error() -> Iterator[None]:
    try:
        yield
    except SettingsError as error:
        raise CalibrationError(ErrorCode.BAD_REQUEST, str(error)) from error
    except StorageError as error:
        raise CalibrationError(ErrorCode.STORAGE, str(error)) from error
