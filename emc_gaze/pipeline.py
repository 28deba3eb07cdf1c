"""The stages in their order. `Tracker`, bags and studies run this; a node wraps one stage of it."""

from dataclasses import dataclass

from emc_gaze.arrays import Array
from emc_gaze.calibration import Calibrator
from emc_gaze.errors import SettingsError
from emc_gaze.estimation import Estimator, Features, GazeModel
from emc_gaze.faces import Face, FaceFinder, UprightFinder
from emc_gaze.faces.backends import LandmarkBackend
from emc_gaze.filters import Filter, Smoother
from emc_gaze.gaze import Gaze
from emc_gaze.geometry import Intrinsics, Screen
from emc_gaze.settings import Settings


def finder_for(
    model: GazeModel, settings: Settings, *, first_id: int = 1, backend: LandmarkBackend | None = None
) -> FaceFinder:
    """The landmarks stage. With a model that reads landmarks alone, no pixel gets past it."""
    if model.crop and not settings.keep_eye_pixels:
        raise SettingsError(f"The face network {model.name!r} reads pixels, so keep_eye_pixels must be true.")
    keep_eye_pixels = settings.keep_eye_pixels and model.reads_pixels
    finder = UprightFinder(settings, first_id=first_id, backend=backend, keep_eye_pixels=keep_eye_pixels)
    finder.crop = model.crop
    return finder


@dataclass(frozen=True, eq=False)
class Step:
    """What each stage made of one frame, largest face first."""

    faces: list[Face]
    features: list[Features]
    raw: list[Gaze]
    gazes: list[Gaze]


class Pipeline:
    """A frame takes `find` and then `step`. Faces that were found elsewhere, as in a bag, take `step` alone."""

    def __init__(
        self,
        model: GazeModel,
        screen: Screen,
        settings: Settings,
        *,
        backend: LandmarkBackend | None = None,
        own_filter: Filter | None = None,
    ) -> None:
        self.finder = finder_for(model, settings, backend=backend)
        self.estimator = Estimator(model, settings)
        self.calibrator = Calibrator(model, screen, settings)
        self.smoother = Smoother(settings, own_filter)

    def find(self, rgb: Array, stamp_s: float, intrinsics: Intrinsics | None = None) -> list[Face]:
        return self.finder.update(rgb, stamp_s, intrinsics)

    def step(self, faces: list[Face]) -> Step:
        """Call it for frames with no face too."""
        self.calibrator.feed(faces)
        features = self.estimator.update(faces)
        raw = self.calibrator.apply(features)
        return Step(faces, features, raw, self.smoother.update(raw))
