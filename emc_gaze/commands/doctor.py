"""`emc-gaze doctor`."""

import itertools
from typing import Annotated

import typer

from emc_gaze.commands.checks import Verdict, check_camera, check_libraries, check_ros, check_tracker
from emc_gaze.paths import DEMO_CLIP

_COLOURS = {Verdict.OK: "green", Verdict.NOTE: "yellow", Verdict.PROBLEM: "red"}


def doctor(
    source: Annotated[str, typer.Argument(help="A camera index, device, video file or URL; `demo` for none.")] = "0",
    model: Annotated[str, typer.Option(help="A shipped model's name, or a model's folder.")] = "multirate",
    backend: Annotated[str, typer.Option(help="Landmark back end: auto, mediapipe or litert.")] = "auto",
) -> None:
    """Check libraries, models, ROS and the camera, and say what to do about each problem. Nothing is stored."""
    findings = itertools.chain(
        check_libraries(),
        check_tracker(DEMO_CLIP, model=model, backend=backend),
        check_ros(),
        check_camera(DEMO_CLIP if source == "demo" else source, model=model, backend=backend),
    )
    problems = 0
    for verdict, text in findings:
        typer.echo(f"{typer.style(verdict.value.ljust(8), _COLOURS[verdict])} {text}")
        problems += verdict is Verdict.PROBLEM
    raise typer.Exit(1 if problems else 0)
