"""The Python API."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.calibration.calibrator import AGE_PERIOD_S
from emc_gaze.calibration.profiles.cameras import require_camera
from emc_gaze.calibration.profiles.one_face import of_one_face
from emc_gaze.calibration.profiles.profile import Profile, fit_profile, load_profile, refit_profile, require_network
from emc_gaze.calibration.profiles.standing import Standing
from emc_gaze.calibration.ray import gaze_from_features
from emc_gaze.camera.mounting import upright_intrinsics
from emc_gaze.errors import SettingsError
from emc_gaze.estimation import GazeModel, open_model, read_still
from emc_gaze.faces.backends import LandmarkBackend
from emc_gaze.faces.face import Face
from emc_gaze.filters import Filter
from emc_gaze.gaze import Gaze
from emc_gaze.geometry.camera import Intrinsics, Mounting
from emc_gaze.geometry.screen import Screen, Target
from emc_gaze.pipeline import Pipeline
from emc_gaze.settings import Settings
from emc_gaze.storage.samples import Sample


class Tracker:
    """Tells where each person in an image looks. Further keywords are fields of `Settings`. Use it from one thread."""

    def __init__(
        self,
        screen: Screen | None = None,
        model: str | Path | GazeModel | None = None,
        *,
        preset: str = "default",
        intrinsics: Intrinsics | None = None,
        backend: str | LandmarkBackend | None = None,
        smoothing: str | Filter | None = None,
        **settings: Any,
    ) -> None:
        if callable(model):
            raise SettingsError("Wrap a function in FaceNetwork(function, size_px=...) to use it as the model.")
        if model is not None and not isinstance(model, GazeModel):
            settings["model"] = str(model)
        if isinstance(backend, str):
            settings["backend"], backend = backend, None
        if isinstance(smoothing, str):
            settings["smoothing"], smoothing = smoothing, None
        self.settings = Settings.from_preset(preset, **settings)
        self.screen = screen or Screen()
        self.intrinsics = intrinsics
        self.model = model if isinstance(model, GazeModel) else open_model(self.settings.model)
        self.pipeline = Pipeline(self.model, self.screen, self.settings, backend=backend, own_filter=smoothing)
        self.calibrator = self.pipeline.calibrator  # for a `Conductor`
        self.faces: list[Face] = []  # of the frame that `process` saw last
        self._aged_s: float | None = None  # None until the first frame

    def process(self, rgb: Array, stamp_s: float) -> list[Gaze]:
        """One gaze for each face in the next frame of a video, scheduled and smoothed; largest face first."""
        if not isinstance(stamp_s, int | float | np.number):
            raise SettingsError(f"A frame's stamp must be a number of seconds, not {stamp_s!r}.")
        self.faces = self.pipeline.find(rgb, float(stamp_s), self.intrinsics)
        self._age(float(stamp_s))
        return self.pipeline.step(self.faces).gazes

    def observe(self, rgb: Array) -> list[Face]:
        """The faces of a still image, largest first, independent of earlier calls."""
        return self.pipeline.finder.observe(rgb, self.intrinsics)

    def estimate(self, face: Face, profile: Profile | None = None) -> Gaze:
        """The best estimate from one frame; uncalibrated without `profile`."""
        _require_face(face)
        if profile is not None:
            require_camera(profile, face.intrinsics, face.mounting)
        return gaze_from_features(read_still(self.model, face), self.screen, profile and self._refitted(profile))

    def calibrate(self, samples: Iterable[tuple[Face, Target | Sequence[float]]]) -> Profile:
        """Fit a profile to faces that looked at screen points (0..1) or `Target`s. `process` applies it to them."""
        indices: dict[Target, int] = {}
        labelled = []
        for face, where in samples:
            _require_face(face)
            target = where if isinstance(where, Target) else Target(point=where)  # type: ignore[arg-type]
            labelled.append(Sample(face=face, target=target, target_index=indices.setdefault(target, len(indices))))
        profile = fit_profile(self.model, self.screen, of_one_face(labelled))
        self.calibrator.owners.give(profile, obey=False, stays=self._aged_s is None)
        return profile

    def load_profile(self, path: str | Path) -> Profile:
        """Read what `Profile.save` wrote, fit it to this model, and put it to use as `use_profile` does."""
        profile = load_profile(path, self.model, keep_eye_pixels=self.settings.keep_eye_pixels)
        self.use_profile(profile)
        return profile

    def use_profile(self, profile: Profile | None, face_id: int | None = None) -> None:
        """Have `process` apply it to `face_id`, or to the face in view, or else to the next face that matches it.

        None drops that id's profile, or all of them.
        """
        if profile is None:
            self.calibrator.reset(face_id, everyone=face_id is None)
            return
        mounting = Mounting(mirrored=self.settings.mirrored, rotation_deg=self.settings.rotation_deg)
        require_camera(profile, self._upright_camera(profile.samples[-1].face.intrinsics), mounting)
        self.calibrator.owners.give(self._refitted(profile), face_id, stays=self._aged_s is None)

    def standing(self, face_id: int | None = None) -> tuple[Standing, str]:
        """Whether that face, by default the largest, has a calibration, and a sentence that says why or why not."""
        return self.calibrator.owners.standing(face_id)

    def _age(self, stamp_s: float) -> None:
        if self._aged_s is None or stamp_s < self._aged_s:
            self._aged_s = stamp_s
        elif stamp_s - self._aged_s >= AGE_PERIOD_S:
            self.calibrator.age(stamp_s - self._aged_s)
            self._aged_s = stamp_s

    def _upright_camera(self, same_size_as: Intrinsics) -> Intrinsics:
        if self.intrinsics is not None:
            return upright_intrinsics(self.intrinsics, self.settings)
        return Intrinsics.from_fov(same_size_as.width_px, same_size_as.height_px, self.settings.fov_deg)

    def _refitted(self, profile: Profile) -> Profile:
        if profile.model_fingerprint == self.model.fingerprint:
            return profile
        require_network(self.model, profile.samples)
        return refit_profile(self.model, profile.screen, profile.samples)


def _require_face(face: object) -> None:
    if not isinstance(face, Face):
        raise SettingsError(f"Give one of the faces that `observe` returns, not a {type(face).__name__}.")
