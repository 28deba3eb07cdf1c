"""One person's calibration: the samples, and the heads that they give with one model."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from emc_gaze.calibration.fit.following import Looks, not_followed_error
from emc_gaze.calibration.fit.head import HeadFit, RidgeHead, fit_ridge_head
from emc_gaze.calibration.fit.touch_up import TOUCH_UP, touched_up
from emc_gaze.errors import CalibrationError, ErrorCode, StorageError
from emc_gaze.estimation.features import Features
from emc_gaze.estimation.protocol import GazeModel
from emc_gaze.estimation.stills import read_still
from emc_gaze.gaze import Reason
from emc_gaze.geometry.screen import Plane, Screen, Target
from emc_gaze.storage.profile import read_profile, write_profile
from emc_gaze.storage.samples import Sample

MAX_SAMPLES = 1000
_MIN_TARGETS_TO_SCORE = 3


@dataclass(frozen=True, kw_only=True)
class TargetFit:
    index: int
    target: Target
    samples: int
    error_deg: float  # of a fit that left this target out; if the eyes did not follow, how far off they were
    suspect: bool  # the person seems to have looked elsewhere, so the target carries no weight


@dataclass(frozen=True, eq=False, kw_only=True)
class Profile:
    screen: Screen
    samples: tuple[Sample, ...]
    model_fingerprint: str
    plane: Plane  # where calibration found the screen
    coarse: RidgeHead
    fine: RidgeHead | None
    targets: tuple[TargetFit, ...]
    followed: bool = True  # the eyes followed the targets. If not, only a load accepts the samples.

    @cached_property
    def error_deg(self) -> float | None:
        """The mean error on trusted targets, each left out of the fit in turn. None with too few to tell."""
        errors_deg = [target.error_deg for target in self.targets if not target.suspect]
        return statistics.fmean(errors_deg) if len(errors_deg) >= _MIN_TARGETS_TO_SCORE else None

    def save(self, path: str | Path) -> None:
        """Write the samples, which are biometric data, to a file that only its owner may read."""
        write_profile(path, self.screen, self.samples)


def load_profile(path: str | Path, model: GazeModel, *, keep_eye_pixels: bool = True) -> Profile:
    screen, samples = read_profile(path)
    require_network(model, samples)
    return refit_profile(model, screen, samples, keep_eye_pixels=keep_eye_pixels)


def require_network(model: GazeModel, samples: Sequence[Sample]) -> None:
    """A face network's profile belongs to that network alone, and it can use no other."""
    foreign = [sample.face for sample in samples if not model.can_use(sample.face)]
    if any(face.network for face in foreign):
        raise StorageError(
            f"This profile holds the readings of another face network, and no face crop that {model.name!r} could "
            "read. Use that network, or calibrate again."
        )
    if foreign:
        raise StorageError(
            f"This profile is of another model, and holds no face crop for the network {model.name!r}. Calibrate again."
        )


def refit_profile(
    model: GazeModel, screen: Screen, samples: Sequence[Sample], *, keep_eye_pixels: bool = True
) -> Profile:
    """Fit the samples of a profile that exists already. Wrong labels are not refused: its error tells of them.

    Pixels that are not to be kept, or that the model does not read, are dropped, so no later save writes them.
    """
    if not keep_eye_pixels or not model.reads_pixels:
        samples = tuple(sample.without_pixels() for sample in samples)
    return fit_as_labelled(model, screen, samples)


def fit_profile(
    model: GazeModel, screen: Screen, samples: Sequence[Sample], features: Sequence[Features] | None = None
) -> Profile:
    """Fit a new calibration, if the eyes followed its targets. `features` are the samples', if read already."""
    features = features or [read_still(model, sample.face) for sample in samples if len(samples) <= MAX_SAMPLES]
    if features and not any(entry.reason is Reason.OK for entry in features):
        raise CalibrationError(ErrorCode.NO_SAMPLES, f"No sample has a valid gaze. {features[0].reason.sentence}")
    profile = fit_as_labelled(model, screen, samples, features)
    if not profile.followed:
        raise not_followed_error(has_positions=any(sample.target.point is None for sample in samples))
    return profile


def fit_as_labelled(
    model: GazeModel, screen: Screen, samples: Sequence[Sample], features: Sequence[Features] | None = None
) -> Profile:
    """Fit both heads, however wrong the labels are."""
    if not samples:
        raise CalibrationError(ErrorCode.NO_SAMPLES, "There is nothing to fit. Collect at least one target.")
    if len(samples) > MAX_SAMPLES:
        raise CalibrationError(ErrorCode.BAD_REQUEST, f"A fit takes at most {MAX_SAMPLES} samples, not {len(samples)}.")
    features = features or [read_still(model, sample.face) for sample in samples]
    if any(sample.face.network for sample in samples):
        # What a face network could not read has no angles to keep.
        read = [(each, entry) for each, entry in zip(samples, features, strict=True) if entry.coarse.visibility]
        if not read:
            raise CalibrationError(ErrorCode.NO_SAMPLES, f"The network {model.name!r} could read none of the faces.")
        samples = [replace(each, face=model.kept(each.face, entry)) for each, entry in read]
        features = [entry for _, entry in read]
    main = [row for row, sample in enumerate(samples) if sample.phase != TOUCH_UP] or range(len(samples))
    profile = _fit_heads(model, screen, [samples[row] for row in main], [features[row] for row in main])
    later = [
        (sample.target, entry) for sample, entry in zip(samples, features, strict=True) if sample.phase == TOUCH_UP
    ]
    coarse_looks = [(target, entry.coarse) for target, entry in later]
    fine_looks = [(target, entry.fine) for target, entry in later if entry.fine is not None]
    return replace(
        profile,
        samples=tuple(samples),
        coarse=touched_up(profile.coarse, profile.plane, coarse_looks),
        fine=profile.fine and touched_up(profile.fine, profile.plane, fine_looks),
    )


def _fit_heads(model: GazeModel, screen: Screen, samples: Sequence[Sample], features: Sequence[Features]) -> Profile:
    coarse, fine = _fit_branches(model, screen, samples, features)
    looks = Looks(screen, samples, features)
    followed = looks.followed(coarse.suspects)
    if followed:
        on_screen = {sample.target_index for sample in samples if sample.target.point is not None}
        shrinkage = _shrinkage(screen, coarse.plane)
        held_out_rad = coarse.held_out_rad | (fine.held_out_rad if fine else {})
        errors_rad = {index: rad * (shrinkage if index in on_screen else 1) for index, rad in held_out_rad.items()}
    else:
        # Wrong labels say nothing of the screen, and a tiny one would magnify every error.
        unmoved = replace(coarse, plane=screen.plane, suspects=frozenset())
        coarse, fine = _fit_branches(model, screen, samples, features, unmoved)
        errors_rad = looks.errors_rad()
    indices = [sample.target_index for sample in samples]
    targets = tuple(
        TargetFit(
            index=index,
            target=samples[indices.index(index)].target,
            samples=indices.count(index),
            error_deg=math.degrees(error_rad),
            suspect=index in coarse.suspects,
        )
        for index, error_rad in errors_rad.items()
    )
    return Profile(
        screen=screen,
        samples=tuple(samples),
        model_fingerprint=model.fingerprint,
        plane=coarse.plane,
        coarse=coarse.head,
        fine=fine.head if fine else None,
        targets=targets,
        followed=followed,
    )


def _fit_branches(
    model: GazeModel,
    screen: Screen,
    samples: Sequence[Sample],
    features: Sequence[Features],
    settled: HeadFit | None = None,
) -> tuple[HeadFit, HeadFit | None]:
    """The coarse and the fine fit. The screen and the suspects are those of `settled`, or else of the better branch."""
    fine_readings = [entry.fine for entry in features if entry.fine is not None]
    fine = None
    if model.fine is not None and fine_readings:
        with_pixels = [sample for sample, entry in zip(samples, features, strict=True) if entry.fine is not None]
        fine = fit_ridge_head(with_pixels, fine_readings, model.fine.priors, screen, settled=settled)
    coarse_readings = [entry.coarse for entry in features]
    return fit_ridge_head(samples, coarse_readings, model.coarse.priors, screen, settled=fine or settled), fine


def _shrinkage(screen: Screen, fitted: Plane) -> float:
    """How many times smaller than its given size the fit made the screen, and with it the errors."""
    if not screen.size_is_known:
        return 1.0
    return max(float(np.linalg.norm(screen.plane.edges_m) / np.linalg.norm(fitted.edges_m)), 1.0)
