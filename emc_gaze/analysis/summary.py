"""A bag's report as plain text."""

from collections.abc import Iterator, Mapping
from typing import Any


def summary(report: Mapping[str, Any]) -> str:
    return "\n".join(_lines(report)) + "\n"


def _lines(report: Mapping[str, Any]) -> Iterator[str]:
    lost = ", ".join(f"{count} {cause.replace('_', ' ')}" for cause, count in report["lost_frames"].items() if count)
    yield f"{report['bag']}: {report['topic']}, with the model {report['settings']['model']}"
    yield (
        f"{report['frames']} frames in {report['duration_s']:.1f} s: {report['valid_frames']} valid, "
        f"{report['calibrated_frames']} calibrated. Lost: {lost or 'none'}."
    )
    for fit in report["calibrations"]:
        ignored = sum(target["suspect"] for target in fit["targets"])
        yield (
            f"\nCalibration from frame {fit['frame']}: {len(fit['targets'])} targets, {ignored} of them ignored. "
            f"Error on a target left out: {_figure(fit['error_deg'], '°')}."
        )
    for validation in report["validations"]:
        yield f"\nValidation up to frame {validation['frame']}: {validation['grade'] or 'no grade'}."
        yield f"{'Target':<26}{'Frames':>8}{'Lost':>6}{'Accuracy':>18}{'Precision':>18}"
        for target in validation["targets"]:
            x, y = target["point"]
            yield f"{_row(f'{x:.2f}, {y:.2f} ' + target['name'], target)}  {target['problem']}".rstrip()
        yield _row("All", validation)
        yield from validation["notes"]
    if report["truth"]:
        yield "\nMean error of the smoothed gaze against the bag's truth:"
    for name, errors in report["truth"].items():
        yield f"{errors['error_deg']:.2f}° in {errors['frames']} {name} frames"
    yield from (f"\nNote: {note}" for note in report["notes"])


def _row(label: str, measured: Mapping[str, Any]) -> str:
    figures = (
        f"{_figure(measured[f'{name}_deg'], '°'):>9}{_figure(measured[f'{name}_cm'], ' cm'):>9}"
        for name in ("accuracy", "precision")
    )
    return f"{label:<26}{measured['samples']:>8}{measured['lost']:>6}{''.join(figures)}"


def _figure(value: float | None, unit: str) -> str:
    return "unknown" if value is None else f"{value:.2f}{unit}"
