"""`emc-gaze study`."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from emc_gaze.analysis.study import run_study
from emc_gaze.commands.options import Changes, ModelName, Preset, ScreenPixels, ScreenWidth, TargetsFile, settings_of


def study(
    folder: Annotated[str, typer.Argument(help="Holds NAME.mp4 and NAME.events.csv. `demo` is a rendered example.")],
    out: Annotated[Path, typer.Option("--out", "--output", "-o", help="A folder for the report and the tables.")],
    targets: TargetsFile = None,
    screen_px: ScreenPixels = None,
    screen_width_m: ScreenWidth = None,
    elan: Annotated[bool, typer.Option("--elan", "--eaf", help="Also write ELAN tiers.")] = False,
    bids: Annotated[bool, typer.Option("--bids", help="Also write Eye-Tracking-BIDS.")] = False,
    jobs: Annotated[int | None, typer.Option(help="Participants at once; by default one for each core.")] = None,
    model: ModelName = None,
    preset: Preset = "default",
    changes: Changes = None,
) -> None:
    """Calibrate, validate and track each participant's video or bag, and write tables and a report. It resumes."""
    console = Console(stderr=True)
    notes: list[str] = []
    told = -1
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Starting", total=None)

        def show(shares: dict[str, float]) -> None:
            nonlocal told
            done = sum(share == 1 for share in shares.values())
            text = f"{done} of {len(shares)} participants done"
            progress.update(task, description=text, completed=sum(shares.values()), total=len(shares))
            if done != told and not console.is_terminal:
                typer.echo(text, err=True)
            told = done

        results = run_study(
            folder,
            out,
            targets=targets,
            screen_px=screen_px,
            screen_width_m=screen_width_m,
            elan=elan,
            bids=bids,
            jobs=jobs,
            on_progress=show,
            on_note=notes.append,
            preset=preset,
            **settings_of(changes, model=model),
        )
    width = max(len(result.participant) for result in results)
    for result in results:
        typer.echo(f"{result.participant:<{width}}  {result.verdict:<12}  {result.reason}")
    for note in notes:
        typer.echo(f"Note: {note}", err=True)
    typer.echo(f"The report is {out / 'report.html'}.", err=True)
    if not any(result.has_tables for result in results):
        raise typer.Exit(1)
