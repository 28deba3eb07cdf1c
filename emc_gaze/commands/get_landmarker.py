"""`emc-gaze get-landmarker`."""

from pathlib import Path
from typing import Annotated

import typer

from emc_gaze.faces.backends.litert import get_task


def get_landmarker(
    folder: Annotated[Path | None, typer.Option("--from", help="Copy face_landmarker.task from here instead.")] = None,
) -> None:
    """Fetch the litert back end's landmark model from Google, and check it."""
    typer.echo(f"The landmark model is at {get_task(folder)}")
