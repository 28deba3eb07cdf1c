"""`emc-gaze-train combine`."""

from pathlib import Path
from typing import Annotated

import typer

from emc_gaze.paths import user_path


def combine(
    coarse: Annotated[str, typer.Option(help="The model whose landmark branch to take: a shipped name, or a folder.")],
    fine: Annotated[
        list[str],
        typer.Option(help="The model whose eye-pixel branch to take. Name several that share a start to average them."),
    ],
    out: Annotated[Path, typer.Option(help="The new model's folder.")],
) -> None:
    """Make one model of two branches that were trained apart."""
    from emc_gaze.estimation.model import Model
    from emc_gaze_training.export import combined, export_model

    with_pixels = [Model(name) for name in fine]
    export_model(combined(Model(coarse), with_pixels), user_path(out), with_pixels[0].tuning)
    typer.echo(f"The model is in {out}")
