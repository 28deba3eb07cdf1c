"""The calibration stage: applies each face's profile, and makes, saves and loads profiles on request."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from weakref import WeakKeyDictionary

from emc_gaze.calibration.bindings import Bindings
from emc_gaze.calibration.collection import Collection
from emc_gaze.calibration.draft import Draft
from emc_gaze.calibration.events import Event
from emc_gaze.calibration.gaps import RunningGap
from emc_gaze.calibration.profile import Profile, load_profile
from emc_gaze.calibration.ray import gaze_from_features
from emc_gaze.errors import CalibrationError, ErrorCode, SettingsError, StorageError
from emc_gaze.estimation.features import Features
from emc_gaze.estimation.model import Model
from emc_gaze.faces.face import Face
from emc_gaze.gaze import Gaze
from emc_gaze.geometry.screen import Screen, Target
from emc_gaze.settings import Settings
from emc_gaze.storage.profile import ProfileFolder

_LEASE_S = 30.0


class Calibrator:
    """No method waits. A request that fails raises `CalibrationError` and leaves the profiles in use alone."""

    def __init__(self, model: Model, screen: Screen, settings: Settings) -> None:
        self.model, self.screen, self.settings = model, screen, settings
        self.bindings = Bindings()
        self.draft: Draft | None = None
        self.collection: Collection | None = None
        self.routine = ""  # while a `Conductor` runs one, nobody else may change a profile
        self.names: WeakKeyDictionary[Profile, str] = WeakKeyDictionary()  # of the profiles that are saved
        self.on_event: Callable[[Event], None] = lambda _: None  # told of each look that ends, and of each click
        self._owner, self._claimed_s = "", -math.inf
        self._gaps: dict[int, RunningGap] = {}

    def apply(self, frame: list[Features]) -> list[Gaze]:
        """The gaze of each face of one frame. Call it for frames with no face too."""
        self.bindings.see([features.face_id for features in frame])
        known, self._gaps, gazes = self._gaps, {}, []
        for features in frame:
            profile, running = self.bindings.profile(features.face_id), known.get(features.face_id)
            if running is None or running.profile is not profile:
                running = RunningGap(profile)
            self._gaps[features.face_id] = running
            gazes.append(gaze_from_features(features, self.screen, profile, running.update(features)))
        return gazes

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
        self.draft = Draft(self.completed(screen), face_id)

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
        self.collection = Collection(target, index, self.model, self.settings, now_s, shown_s)
        return self.collection

    def feed(self, faces: list[Face]) -> None:
        """Offer one frame's faces to the draft. Call it between collections too."""
        collection, draft = self.collection, self.draft
        if draft is not None:
            draft.see(faces)
        if collection is None or draft is None or (face := draft.subject(faces)) is None:
            return
        collection.feed(face)
        if collection.done:
            index, target = collection.target_index, collection.target
            samples = draft.add(index, target, collection.frames)
            self.collection = None
            look = Event(kind="calibration", face_id=face.face_id, screen=draft.screen, target=target, index=index)
            self.on_event(replace(look, samples=samples))

    def tick(self, now_s: float) -> None:
        """Time a collection out, on the clock that `collect` was given. Frames may have stopped altogether."""
        if self.collection is not None:
            self.collection.expire(now_s)
            self.collection = None if self.collection.done else self.collection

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

    def use(self, profile: Profile, draft: Draft) -> None:
        """Give `profile` to the person of `draft`. One who was always alone may have a new id by now."""
        if draft.face_id is not None:
            self.bindings.unbind(draft.face_id)
        self.bindings.bind(profile, draft.face_id if draft.pinned else None)

    def cancel(self) -> None:
        """Drop the draft and keep the profiles."""
        if self.collection is not None:
            self.collection.fail(ErrorCode.CANCELLED, "The calibration was cancelled.")
        self.draft = self.collection = None

    def reset(self, face_id: int | None = None) -> None:
        """Drop the draft, and go back to uncalibrated gaze for one face or for all."""
        self._require_no_routine()
        self.cancel()
        self.bindings.unbind(face_id)

    def save(self, name: str, face_id: int | None = None) -> None:
        profile = self.bindings.profile(face_id)
        if profile is None:
            raise CalibrationError(ErrorCode.NO_PROFILE, "There is no calibration to save. Fit or load one first.")
        with as_calibration_error():
            profile.save(self.folder.path(name))
        self._forget_name(name)
        self.names[profile] = name

    def load(self, name: str, face_id: int | None = None) -> Profile:
        self._require_no_routine()
        with as_calibration_error():
            profile = load_profile(self._saved_path(name), self.model, keep_eye_pixels=self.settings.keep_eye_pixels)
        self.bindings.bind(profile, face_id)
        self.names[profile] = name
        return profile

    def delete(self, name: str) -> None:
        """Delete a saved profile. A calibration that was loaded from it stays in use."""
        with as_calibration_error():
            self._saved_path(name)
            self.folder.delete(name)
        self._forget_name(name)

    @property
    def folder(self) -> ProfileFolder:
        return ProfileFolder(self.settings.profile_dir)

    def require_idle(self) -> None:
        self._require_no_routine()
        if self.collection is not None:
            raise CalibrationError(ErrorCode.BUSY, "A target is being collected. Wait for its reply.")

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
        self.names = WeakKeyDictionary({profile: other for profile, other in self.names.items() if other != name})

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
