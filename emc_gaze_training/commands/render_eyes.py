"""`emc-gaze-train render-eyes`."""

import math
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import track

from emc_gaze.errors import SettingsError
from emc_gaze.paths import user_path
from emc_gaze_training.config import load_config


def render_eyes(
    out: Annotated[Path, typer.Argument(help="Folder for the packs.", file_okay=False)],
    people: Annotated[int, typer.Option(help="How many people of the training plan.", min=1)] = 1000,
    first: Annotated[int, typer.Option(help="The number of the first person.", min=0)] = 0,
    config: Annotated[str, typer.Option(help="The config whose eye patches to cut.")] = "multirate",
    head: Annotated[Path | None, typer.Option(help="Folder with ict_light.npz, in place of the cache.")] = None,
) -> None:
    """Render eye patches alone, to train a fine branch on. Packs that exist are kept, so a run can be resumed."""
    from emc_gaze_training.eye_corpus import PEOPLE_PER_PACK, render_eye_packs

    if (layout := load_config(config).layout) is None:
        raise SettingsError(f"{config} has no fine branch, so it reads no eye patches. Use `render`.")
    packs = render_eye_packs(user_path(out), range(first, first + people), layout, head=head)
    done = list(track(packs, "Rendering eyes", total=math.ceil(people / PEOPLE_PER_PACK), console=Console(stderr=True)))
    typer.echo(f"{out} holds these {people} people, in {len(done)} of its packs.")
