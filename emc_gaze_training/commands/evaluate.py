"""Commands that score models on sessions, and make the report from saved results."""

from pathlib import Path
from typing import Annotated

import typer

from emc_gaze.paths import user_path

Jobs = Annotated[int, typer.Option(help="Processes to run at once.", min=1)]


def evaluate(
    sessions: Annotated[list[Path], typer.Argument(help="Session files or folders of them, rendered or recorded.")],
    out: Annotated[Path, typer.Option(help="Folder for results.json, report.html and tables.md.", file_okay=False)],
    model: Annotated[
        list[str] | None, typer.Option(help="A shipped model or a model's folder; may be repeated. Default: multirate.")
    ] = None,
    tune_on: Annotated[
        list[Path] | None, typer.Option(help="Other people's sessions. Adds ridge and Elastic Net, tuned on them.")
    ] = None,
    jobs: Jobs = 1,
) -> None:
    """Measure the accuracy of models, beside the screen's centre."""
    from emc_gaze.settings import Settings
    from emc_gaze_training.evaluation.benchmark import run_benchmark
    from emc_gaze_training.evaluation.document import to_markdown
    from emc_gaze_training.evaluation.report import HTML_NAME
    from emc_gaze_training.evaluation.tables import accuracy_table

    out = user_path(out)
    results = run_benchmark(sessions, model or [Settings().model], out, tune_on=tune_on or (), jobs=jobs)
    typer.echo(to_markdown("Gaze accuracy", [accuracy_table(results["sessions"])]))
    typer.echo(f"The report is {out / HTML_NAME}")


def report(
    results: Annotated[Path, typer.Argument(help="A results.json of evaluate, study or mpii, or its folder.")],
    out: Annotated[Path, typer.Option(help="Folder for report.html and tables.md.", file_okay=False)],
) -> None:
    """Make the report, the tables and the figures from saved results."""
    from emc_gaze_training.evaluation.report import HTML_NAME, write_report
    from emc_gaze_training.evaluation.results import load_results

    write_report(load_results(user_path(results)), user_path(out))
    typer.echo(f"The report is {user_path(out) / HTML_NAME}")
