"""`emc-gaze-train get-head`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import track


def get_head(
    folder: Annotated[
        Path | None,
        typer.Option(
            "--from",
            help="A clone of ICT-FaceKit, or a folder with ict_light.npz, in place of the download.",
            exists=True,
            file_okay=False,
        ),
    ] = None,
) -> None:
    """Get the simulator's head model, ICT-FaceKit (MIT), check it, and keep it in the user's cache."""
    from emc_gaze_training.simulator import head_files

    console = Console(stderr=True)
    path = head_files.get_head(folder, progress=lambda names: track(names, "Reading shapes", console=console))
    typer.echo(f"The head model is at {path}.")
