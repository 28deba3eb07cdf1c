"""`python -m tools.web`, which `make web` runs."""

from pathlib import Path
from typing import Annotated

import typer

from emc_gaze.errors import GazeError
from emc_gaze.estimation.model import Model
from tools.web.build import MODELS, WEB, build_site, find_landmarker


def main(
    out: Annotated[Path, typer.Option(help="The folder to write.")] = WEB / "dist",
    folder: Annotated[Path | None, typer.Option("--from", help="Take face_landmarker.task from here.")] = None,
    model: Annotated[list[Path] | None, typer.Option(help="The folder of an exported model to add.")] = None,
) -> None:
    """Build the browser tracker and its demo page."""
    try:
        own = {path.resolve().name: Model(path).folder for path in model or []}
        build_site(out, find_landmarker(folder), models=MODELS | own)
    except (GazeError, OSError) as error:
        raise SystemExit(str(error)) from error
    typer.echo(f"The site is in {out}. To try it: python3 -m http.server -b 127.0.0.1 -d {out}")


if __name__ == "__main__":
    typer.run(main)
