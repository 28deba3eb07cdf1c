"""The stages in their order. `Tracker`, bags and studies run this; a node wraps one stage of it."""

from dataclasses import dataclass

from emc_gaze.arrays import Array
from emc_gaze.calibration import Calibrator
from emc_gaze.estimation import Estimator, Features, Model
from emc_gaze.faces import Face, FaceFinder, UprightFinder
from emc_gaze.faces.backends import LandmarkBackend
from emc_gaze.filters import Smoother
from emc_gaze.gaze import Gaze
from emc_gaze.geometry import Intrinsics, Screen
from emc_gaze.settings import Settings


def finder_for(
    model: Model, settings: Settings, *, first_id: int = 1, backend: LandmarkBackend | None = None
) -> FaceFinder:
    """The landmarks stage. With a model that reads landmarks alone, no pixel gets past it."""
    keep_eye_pixels = settings.keep_eye_pixels and model.fine is not None
    return UprightFinder(settings, first_id=first_id, backend=backend, keep_eye_pixels=keep_eye_pixels)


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
        self, model: Model, screen: Screen, settings: Settings, *, backend: LandmarkBackend | None = None
    ) -> None:
        self.finder = finder_for(model, settings, backend=backend)
        self.estimator = Estimator(model, settings)
        self.calibrator = Calibrator(model, screen, settings)
        self.smoother = Smoother(settings)

    def find(self, rgb: Array, stamp_s: float, intrinsics: Intrinsics | None = None) -> list[Face]:
        return self.finder.update(rgb, stamp_s, intrinsics)

    def step(self, faces: list[Face]) -> Step:
        """Call it for frames with no face too."""
        self.calibrator.feed(faces)
        features = self.estimator.update(faces)
        raw = self.calibrator.apply(features)
        return Step(faces, features, raw, self.smoother.update(raw))
