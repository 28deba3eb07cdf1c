"""`emc-gaze-train tune`."""

from dataclasses import asdict, replace
from functools import reduce
from pathlib import Path
from typing import Annotated

import typer

from emc_gaze.errors import SettingsError
from emc_gaze.estimation.tuning import Tuning
from emc_gaze.paths import user_path
from emc_gaze.settings import refuse_unknown


def tune(
    sessions: Annotated[list[Path], typer.Argument(help="Sessions of the plan `wide`, or folders of them.")],
    model: Annotated[str, typer.Option(help="A shipped model's name, or the folder of an exported one.")],
    out: Annotated[Path, typer.Option(help="The new model's folder.")],
    overrides: Annotated[list[str] | None, typer.Option("--set", help="Set an entry by hand: key=value.")] = None,
) -> None:
    """Fit how far a model's uncalibrated angles are stretched. No weight changes."""
    from emc_gaze.estimation.model import Model
    from emc_gaze_training.evaluation.gains import WideLooks
    from emc_gaze_training.export import copy_model

    source = Model(model)
    tuning = reduce(_changed, overrides or (), source.tuning)
    looks = WideLooks(source, sessions)
    # A stretch that was given wins over the fitted one.
    tuning = reduce(_changed, overrides or (), looks.with_stretches(tuning))
    copy_model(source, user_path(out), tuning)
    for way, gain in looks.gains(tuning).items():
        typer.echo(f"{way}: stretched by {getattr(tuning, f'{way}_stretch')}, for a gain of {gain:.2f} at 30°")
    typer.echo(f"The model is in {out}")


def _changed(tuning: Tuning, override: str) -> Tuning:
    key, _, value = override.partition("=")
    refuse_unknown("key of the tuning", [key], asdict(tuning))
    try:
        return replace(tuning, **{key: float(value)})
    except ValueError as error:
        raise SettingsError(f"{key} takes a finite number that is not negative, not {value!r}.") from error
