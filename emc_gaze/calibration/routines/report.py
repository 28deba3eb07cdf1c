"""How far to trust a profile: the report of a calibration, and that of a validation."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from emc_gaze.arrays import unit
from emc_gaze.calibration.profiles.profile import Profile
from emc_gaze.calibration.ray import gaze_from_features
from emc_gaze.calibration.routines.plans import Task
from emc_gaze.calibration.runner import Take
from emc_gaze.geometry.angles import angle_between_rad
from emc_gaze.geometry.screen import Plane, Point

GRADES = ((2.5, "good"), (4.5, "fair"), (math.inf, "poor"))  # by the largest mean error in degrees
_BAD_ERROR_DEG = 4.0
_BAD_RATIO = 2.5  # to the median target
_LINE_WIDTH = 0.03


@dataclass(frozen=True, kw_only=True)
class TargetReport:
    """Accuracy is the mean error; precision is the RMS scatter about the mean gaze. None where there is no sample."""

    index: int
    name: str
    point: Point
    samples: int
    lost: int
    attempts: int
    accuracy_deg: float | None = None
    accuracy_cm: float | None = None
    precision_deg: float | None = None
    precision_cm: float | None = None
    gaze_points: tuple[Point, ...] = ()
    problem: str = ""  # empty for a good target


@dataclass(frozen=True, kw_only=True)
class Report:
    kind: str  # calibration, validation, touch_up or recording
    samples: int
    lost: int = 0
    targets: tuple[TargetReport, ...] = ()
    accuracy_deg: float | None = None
    accuracy_cm: float | None = None
    precision_deg: float | None = None
    precision_cm: float | None = None
    grade: str = ""
    screen_size_cm: Point = (0.0, 0.0)
    notes: tuple[str, ...] = ()
    path: str = ""  # of a recording


def place_name(point: Point) -> str:
    row, column = (min(max(int(value * 3), 0), 2) for value in point[::-1])
    return f"{('top', '', 'bottom')[row]} {('left', '', 'right')[column]}".strip() or "centre"


def calibration_report(profile: Profile, takes: Sequence[Take]) -> Report:
    """Each target's error is that of a fit which left it out."""
    fits = {fit.index: fit for fit in profile.targets}
    targets = []
    for take in takes:
        if take.step.task is Task.FOLLOW:
            continue
        target = _measure(profile, take)
        if (fit := fits.get(take.step.index)) is not None:
            target = replace(
                target,
                accuracy_deg=fit.error_deg,
                accuracy_cm=100 * _distance_m(profile, take) * math.radians(fit.error_deg),
                gaze_points=(),  # those of fitted samples would flatter
                problem="The eyes seem to have been elsewhere, so the fit ignores this target." * fit.suspect,
            )
        targets.append(target)
    # Left out, the head-motion step shows how gaze would be without it, which is not how it is.
    moving = {take.step.index for take in takes if take.step.task is Task.MOVE_HEAD}
    targets = [target for target in targets if target.index not in moving or target.problem]
    trusted = [target for target in targets if not target.problem]
    notes = []
    if len(trusted) < 3:
        notes.append("There are too few targets to tell the error. Validate to measure it.")
    elif np.linalg.svd(np.cov(np.array([target.point for target in trusted]).T))[1][1] < _LINE_WIDTH**2:
        notes.append("The targets lie on a line, so gaze away from that line is less certain than this error says.")
    if moving and not (profile.fine or profile.coarse).motion_weights.any():
        notes.append("The head hardly moved in the head-motion step, so no correction for it was learnt.")
    return _summary("calibration", profile, takes, targets, trusted if len(trusted) >= 3 else [], notes)


def validation_report(profile: Profile, takes: Sequence[Take]) -> Report:
    """Every valid frame counts, unsmoothed, and so does every bad target. Other frames are counted as `lost`."""
    targets = [_measure(profile, take) for take in takes]
    errors_deg = [target.accuracy_deg for target in targets if target.accuracy_deg is not None]
    limit_deg = max(_BAD_ERROR_DEG, _BAD_RATIO * statistics.median(errors_deg or [0.0]))
    targets = [
        replace(target, problem="The error is far above that of the other targets.")
        if (target.accuracy_deg or 0.0) > limit_deg
        else target
        for target in targets
    ]
    notes = []
    if redone := sum(target.attempts > 1 for target in targets):
        notes.append(f"{redone} of {len(targets)} targets were measured again; their last attempt counts.")
    if missed := len(targets) - len(errors_deg):
        notes.append(f"{missed} of {len(targets)} targets gave no valid gaze, so the figures leave them out.")
    return _summary("validation", profile, takes, targets, [target for target in targets if target.samples], notes)


def _summary(
    kind: str,
    profile: Profile,
    takes: Sequence[Take],
    targets: Sequence[TargetReport],
    counted: Sequence[TargetReport],
    notes: list[str],
) -> Report:
    def mean(name: str) -> float | None:
        return statistics.fmean(getattr(target, name) for target in counted) if counted else None

    accuracy_deg, accuracy_cm = mean("accuracy_deg"), mean("accuracy_cm")
    # One calibration has one figure. The profile's own counts the frames of a pursuit too, which have no row here.
    if kind == "calibration" and accuracy_deg and accuracy_cm and profile.error_deg is not None:
        accuracy_deg, accuracy_cm = profile.error_deg, accuracy_cm * profile.error_deg / accuracy_deg
    if not profile.screen.size_is_known:
        notes.append("The screen's size was not given, so the errors rest on an estimate of it.")
    return Report(
        kind=kind,
        samples=sum(len(take.frames) for take in takes),
        lost=sum(take.lost for take in takes),
        targets=tuple(targets),
        accuracy_deg=accuracy_deg,
        accuracy_cm=accuracy_cm,
        precision_deg=mean("precision_deg"),
        precision_cm=mean("precision_cm"),
        grade="" if accuracy_deg is None else next(name for most_deg, name in GRADES if accuracy_deg <= most_deg),
        screen_size_cm=_size_cm(profile),
        notes=tuple(notes),
    )


def _true_plane(profile: Profile) -> Plane:
    """A fit may shrink the screen to suit a weak gaze, and would so shrink the errors. A given size comes first."""
    return profile.screen.plane if profile.screen.size_is_known else profile.plane


def _size_cm(profile: Profile) -> Point:
    width_m, height_m = np.linalg.norm(_true_plane(profile).edges_m, axis=1)
    return 100 * float(width_m), 100 * float(height_m)


def _distance_m(profile: Profile, take: Take) -> float:
    return math.dist(_true_plane(profile).position_m(take.step.point), take.frames[-1][1].coarse.head_state[:3])


def _measure(profile: Profile, take: Take) -> TargetReport:
    step = take.step
    target = TargetReport(
        index=step.index,
        name="head motion" if step.task is Task.MOVE_HEAD else place_name(step.point),
        point=step.point,
        samples=len(take.frames),
        lost=take.lost,
        attempts=take.attempts,
        problem=take.problem,
    )
    if not take.frames:
        return target
    gazes = [gaze_from_features(features, profile.screen, profile) for _, features in take.frames]
    plane = _true_plane(profile)
    rays = unit(
        np.array([plane.position_m(gaze.point) - gaze.origin if gaze.point else gaze.direction for gaze in gazes])
    )
    errors_rad = angle_between_rad(rays, plane.position_m(step.point) - [gaze.origin for gaze in gazes])
    scatter_rad = math.sqrt((angle_between_rad(rays, rays.mean(axis=0)) ** 2).mean())
    points = [gaze.point for gaze in gazes if gaze.point is not None]
    if len(points) == len(gazes):
        offsets_cm = (np.array(points) - step.point) * _size_cm(profile)
        accuracy_cm, precision_cm = np.linalg.norm(offsets_cm, axis=1).mean(), math.hypot(*offsets_cm.std(axis=0))
    else:  # a ray that misses the screen's plane still counts, by its arc
        accuracy_cm, precision_cm = 100 * _distance_m(profile, take) * np.array([errors_rad.mean(), scatter_rad])
    return replace(
        target,
        accuracy_deg=math.degrees(errors_rad.mean()),
        accuracy_cm=float(accuracy_cm),
        precision_deg=math.degrees(scatter_rad),
        precision_cm=float(precision_cm),
        gaze_points=tuple(points),
    )
