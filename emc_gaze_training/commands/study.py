"""`emc-gaze-train study`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from emc_gaze.paths import user_path
from emc_gaze_training.commands.evaluate import Jobs
from emc_gaze_training.commands.train import Device, Overrides

Folder = Annotated[Path, typer.Option(help="Working folder. What is already there is kept.", file_okay=False)]
ConfigName = Annotated[str, typer.Option(help="The config to train: a shipped one's name, or a YAML file.")]
Models = Annotated[list[str] | None, typer.Option(help="A trained model to score as well; may be repeated.")]
Steps = Annotated[int, typer.Option(help="Steps of each training.", min=1)]
Episodes = Annotated[int, typer.Option(help="Episodes a step.", min=1)]
Trainers = Annotated[int | None, typer.Option(help="How many of the jobs may train at once. Default: all.", min=1)]
Minutes = Annotated[float | None, typer.Option(help="Stop the jobs after this long, and keep what has finished.")]
Report = Annotated[bool, typer.Option(help="Make the report as well as results.json.")]


def study(
    out: Folder,
    train: Annotated[list[Path], typer.Option(help="Sessions of the paper's protocol, to train and tune on.")],
    test: Annotated[list[Path], typer.Option(help="Sessions of that protocol, of other people.")],
    benchmark: Annotated[list[Path] | None, typer.Option(help="Sessions of the rendered benchmark.")] = None,
    more: Annotated[list[Path] | None, typer.Option(help="Further sessions or packs for every training.")] = None,
    model: Models = None,
    config: ConfigName = "emc",
    steps: Steps = 260,
    episodes: Episodes = 12,
    overrides: Overrides = None,
    held_out: Annotated[int, typer.Option(help="People whom each split holds out.", min=1)] = 10,
    only: Annotated[list[str] | None, typer.Option(help="Train only this variant or split; may be repeated.")] = None,
    device: Device = "auto",
    jobs: Jobs = 1,
    trainers: Trainers = None,
    minutes: Minutes = None,
    report: Report = True,
) -> None:
    """Repeat the EMC-Gaze paper's evaluation: train its baselines, ablations and splits, and make its tables."""
    from emc_gaze_training.evaluation.experiment import Budget
    from emc_gaze_training.evaluation.study import StudyData, run_study

    data = StudyData(train=train, test=test, benchmark=benchmark or (), more=more or (), held_out=held_out)
    budget = Budget(
        config=config,
        steps=steps,
        episodes=episodes,
        overrides=overrides or (),
        device=device,
        jobs=jobs,
        trainers=trainers,
        minutes=minutes,
    )
    out = user_path(out)
    finish(run_study(data, out, budget, model or (), only=only or (), tell=typer.echo), out, report=report)


def finish(results: dict[str, Any], out: Path, *, report: bool) -> None:
    """Say where the results are, and end with an error if a job did not finish."""
    from emc_gaze_training.evaluation.results import RESULTS_NAME

    typer.echo(f"The results are in {out / RESULTS_NAME}")
    if report:
        from emc_gaze_training.evaluation.report import HTML_NAME, write_report

        write_report(results, out)
        typer.echo(f"The report is {out / HTML_NAME}")
    if problems := results["problems"]:
        typer.echo(f"Unfinished jobs: {len(problems)}. See {out / 'logs'}, and run again to finish them.", err=True)
        raise typer.Exit(1)
