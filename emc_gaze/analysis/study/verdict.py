"""How far a participant's data can be trusted, and why."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from emc_gaze.analysis.study.log import CALIBRATION, VALIDATION
from emc_gaze.analysis.study.result import FAILED, FAIR, GOOD, POOR, UNCALIBRATED, VERDICTS, Participant, Validation
from emc_gaze.analysis.study.validating import mean_distance_percent
from emc_gaze.calibration.routines.report import GRADES
from emc_gaze.geometry.screen import Screen

LOSS_GRADES = ((0.2, GOOD), (0.5, FAIR), (1.0, POOR))
# Degrees rest on the screen's size, which may be a guess. This check does not.
_MAX_SHARE_OF_GUESS = 0.75
_LINE_WIDTH = 0.03
_MIN_GUESS_PERCENT = 15.0  # Dots that lie closer together say nothing by this check.


def judged(
    found: Participant, screen: Screen, fit_errors_deg: Sequence[float | None], faults: Sequence[str]
) -> Participant:
    """`found`, with its figures and the worst verdict that any check gives.

    `fit_errors_deg` has the held-out error of each calibration in use. Any of `faults` makes the verdict poor.
    """
    counted = [each for each in found.validations if not each.superseded]
    worst = max(counted, key=lambda each: each.mean("accuracy_deg") or 0.0, default=None)
    if worst and worst.mean("accuracy_deg") is not None:
        found = replace(
            found,
            accuracy_deg=worst.mean("accuracy_deg"),
            accuracy_percent=worst.mean("accuracy_percent"),
            precision_deg=worst.mean("precision_deg"),
            accuracy_from=VALIDATION,
        )
    elif errors_deg := [error_deg for error_deg in fit_errors_deg if error_deg is not None]:
        found = replace(found, accuracy_deg=max(errors_deg), accuracy_from=CALIBRATION)
    if found.verdict in (FAILED, UNCALIBRATED):
        return found
    checks = [*((POOR, fault) for fault in faults), *_checks(found, counted, screen)]
    verdict = max((verdict for verdict, _ in checks), key=VERDICTS.index)
    reasons = dict.fromkeys(reason for each, reason in checks if each == verdict)
    return replace(found, verdict=verdict, reason=" ".join(reasons))


def _checks(found: Participant, validations: Sequence[Validation], screen: Screen) -> Iterator[tuple[str, str]]:
    if found.accuracy_deg is None:
        yield POOR, "There are too few dots to tell the error."
    else:
        grade = next(name for most_deg, name in GRADES if found.accuracy_deg <= most_deg)
        which = f"worst of {len(validations)} validations" if len(validations) > 1 else VALIDATION
        source = f"in the {which}" if found.accuracy_from == VALIDATION else "at calibration dots left out of the fit"
        yield grade, f"The error is {found.accuracy_deg:.1f}° {source}."
    if not validations:
        yield FAIR, "No validation confirms the calibration."
    for validation in validations:
        missed, count = sum(look.accuracy_deg is None for look in validation.looks), len(validation.looks)
        if 4 * missed > count or not count:
            yield POOR if 2 * missed >= count else FAIR, f"{missed} of {count} validation dots gave no valid gaze."
        if _is_on_a_line(validation):
            yield FAIR, "A validation's dots lie on one line, so the error away from it is not known."
        if _is_like_guessing(validation, screen):
            yield POOR, "In a validation, the gaze was hardly nearer to the dots than the middle of them is."
    loss = found.loss or 0.0
    whose = "the trials' frames" if found.trials else "the frames"
    yield next(name for most, name in LOSS_GRADES if loss <= most), f"{loss:.0%} of {whose} are lost."


def _is_on_a_line(validation: Validation) -> bool:
    points = np.array([look.point for look in validation.looks if look.point])
    if len(points) < 3:
        return len(points) > 0
    return bool(np.linalg.eigvalsh(np.cov(points.T))[0] < _LINE_WIDTH**2)


def _is_like_guessing(validation: Validation, screen: Screen) -> bool:
    points = [look.point for look in validation.looks if look.point and look.accuracy_percent is not None]
    if not points:
        return False
    guess_percent = mean_distance_percent(points, tuple(np.mean(points, axis=0)), screen)
    error_percent = validation.mean("accuracy_percent") or 0.0
    return guess_percent >= _MIN_GUESS_PERCENT and error_percent > _MAX_SHARE_OF_GUESS * guess_percent
