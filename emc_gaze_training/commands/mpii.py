"""`emc-gaze-train mpii`."""

from pathlib import Path
from typing import Annotated

import typer

from emc_gaze.paths import user_path
from emc_gaze_training.commands.evaluate import Jobs
from emc_gaze_training.commands.study import ConfigName, Episodes, Folder, Minutes, Models, Steps, Trainers, finish
from emc_gaze_training.commands.train import Device, Overrides


def mpii(
    root: Annotated[Path, typer.Argument(help="The folder that holds p00 to p14.")],
    out: Folder,
    model: Models = None,
    config: ConfigName = "emc",
    start: Annotated[Path | None, typer.Option(help="A checkpoint whose weights to start from.", exists=True)] = None,
    steps: Steps = 260,
    episodes: Episodes = 12,
    overrides: Overrides = None,
    backend: Annotated[str, typer.Option(help="Landmarks: auto, mediapipe or litert.")] = "auto",
    device: Device = "auto",
    jobs: Jobs = 1,
    trainers: Trainers = None,
    minutes: Minutes = None,
) -> None:
    """Import MPIIFaceGaze, and score it leaving one person out, at 1, 3, 5, 9 and 16 shots."""
    from emc_gaze_training.evaluation.experiment import Budget
    from emc_gaze_training.evaluation.leave_one_out import run_leave_one_out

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
    root, out = user_path(root), user_path(out)
    results = run_leave_one_out(root, out, budget, model or (), start=start, backend=backend, tell=typer.echo)
    finish(results, out, report=True)
