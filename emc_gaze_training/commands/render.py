"""`emc-gaze-train render`."""

import time
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import track


def render(
    out: Annotated[Path, typer.Argument(help="Folder for the session files.", file_okay=False)],
    plan: Annotated[
        str, typer.Option(help="training, validation, benchmark[-basic], protocol[-test] or wide[-test].")
    ] = "training",
    people: Annotated[int, typer.Option(help="How many people.", min=1)] = 30,
    first: Annotated[int, typer.Option(help="The number of the first person.", min=0)] = 0,
    backend: Annotated[str, typer.Option(help="Landmarks: mediapipe, litert or mixed.")] = "mediapipe",
    workers: Annotated[int | None, typer.Option(help="Processes. By default, one a core.", min=1)] = None,
    minutes: Annotated[float | None, typer.Option(help="Begin no new person after this long.")] = None,
    head: Annotated[Path | None, typer.Option(help="Folder with ict_light.npz, in place of the cache.")] = None,
) -> None:
    """Render one session file for each person. Files that exist are kept, so a run can be resumed."""
    from emc_gaze_training.corpus import Corpus, render_corpus

    corpus = Corpus(folder=out, plan=plan, backend=backend, head=head)
    missing = corpus.missing(people, first)
    start_s = time.monotonic()
    files = render_corpus(corpus, missing, workers=workers, minutes=minutes)
    done = list(track(files, f"Rendering {plan}", total=len(missing), console=Console(stderr=True)))
    if done:
        frames, lost = sum(each.frames for each in done), sum(each.frames_lost for each in done)
        typer.echo(
            f"Rendered {len(done)} people in {time.monotonic() - start_s:.0f} s on {done[0].device}: "
            f"{frames} frames kept, {lost} without a face."
        )
    left = len(missing) - len(done)
    typer.echo(f"{out} holds {people - left} of {people} people." + (" Run again to go on." if left else ""))
