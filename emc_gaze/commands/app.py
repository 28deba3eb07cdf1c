"""What both command-line programs share: verbs from plain functions, and errors as one sentence."""

import sys
from collections.abc import Callable

import typer

from emc_gaze.errors import GazeError


def run_commands(summary: str, *commands: Callable[..., None]) -> None:
    app = typer.Typer(help=summary, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(lambda: None)  # keeps the verb even when there is only one
    for command in commands:
        app.command()(command)
    try:
        app()
    except (GazeError, OSError) as error:
        sys.exit(f"Error: {error}")
