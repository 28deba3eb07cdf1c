"""`emc-gaze-train get-portraits` and `reaim`."""

import math
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import track

from emc_gaze.errors import StorageError
from emc_gaze.paths import user_path
from emc_gaze_training.config import load_config


def get_portraits(
    folder: Annotated[
        Path | None,
        typer.Option(
            "--from", help="A clone of webmorphR.stim, in place of the download.", exists=True, file_okay=False
        ),
    ] = None,
) -> None:
    """Get the Face Research Lab London Set (CC BY 4.0), check it, and keep it in the user's cache."""
    from emc_gaze_training.portraits.london import get_london

    path = get_london(folder, progress=lambda names: track(names, "Reading portraits", console=Console(stderr=True)))
    typer.echo(f"The portraits are in {path}. They are by Lisa DeBruine and Benedict Jones: see NOTICE.")


def reaim(
    out: Annotated[Path, typer.Argument(help="Folder for the packs.", file_okay=False)],
    portraits: Annotated[
        Path | None,
        typer.Option(help="Photos of people who look into the lens. By default, the London Set.", file_okay=False),
    ] = None,
    sittings: Annotated[int, typer.Option(help="How many sittings, of 24 frames each.", min=1)] = 1000,
    first: Annotated[int, typer.Option(help="The number of the first sitting.", min=0)] = 0,
    held_out: Annotated[bool, typer.Option("--held-out", help="Use the people who are otherwise left out.")] = False,
    config: Annotated[list[str] | None, typer.Option(help="Whose eye patches to cut; by default multirate's.")] = None,
) -> None:
    """Turn portraits into frames of any gaze and head pose. Packs that exist are kept, so a run can be resumed."""
    from emc_gaze_training.portraits.london import london_folder
    from emc_gaze_training.portraits.packs import SITTINGS_PER_PACK, read_people, reaim_packs

    layouts = [layout for name in config or ["multirate"] if (layout := load_config(name).layout)]
    if portraits is None and not london_folder().is_dir():
        raise StorageError("The London Set is not here. Run `emc-gaze-train get-portraits`, or give --portraits.")
    people = read_people(portraits or london_folder(), held_out=held_out)
    packs = reaim_packs(people, user_path(out), range(first, first + sittings), layouts)
    done = list(track(packs, "Re-aiming", total=math.ceil(sittings / SITTINGS_PER_PACK), console=Console(stderr=True)))
    typer.echo(f"{out} holds these {sittings} sittings of {len(people)} people, in {len(done)} of its packs.")
