"""`emc-gaze-train finetune`."""

from dataclasses import replace
from typing import Annotated

import typer

from emc_gaze.paths import user_path
from emc_gaze_training.commands.train import Data, Device, Overrides, RunFolder
from emc_gaze_training.config import overridden

# Short and gentle: a few people must not undo what hundreds taught. A recording's screen pose is often a guess,
# so the uncalibrated direction counts for little.
_GENTLE = (
    "run.steps=300",
    "run.learning_rate=0.0002",
    "run.weight_decay=0",
    "run.checkpoint_steps=100",
    "run.validation_share=0.2",
    "episodes.per_step=2",
    "loss.direction=0.1",
)
# The model's own run may have had bfloat16 instructions. Without them that setting is several times slower.
_ANY_MACHINE = "run.cpu_bfloat16=false"


def finetune(
    data: Data,
    out: RunFolder,
    model: Annotated[str, typer.Option(help="A shipped model's name, or the folder of an exported one.")] = "multirate",
    overrides: Overrides = None,
    device: Device = "auto",
) -> None:
    """Train a model on from your own recorded sessions, and export it to OUT/model."""
    from emc_gaze.estimation.model import Model
    from emc_gaze_training.data.frames import NoPatchesError
    from emc_gaze_training.data.pack import load_frames
    from emc_gaze_training.data.split import Split
    from emc_gaze_training.export import export_model, import_model
    from emc_gaze_training.meta.checkpoint import Checkpoint
    from emc_gaze_training.meta.trainer import CHECKPOINT_NAME, Trainer, join_workers

    source = Model(model)
    whole, out = import_model(source), user_path(out)
    start = whole
    try:
        frames = load_frames(data, whole.config.layout)
    except NoPatchesError:
        typer.echo("Some of the data has no eye pixels, so only the coarse branch is trained.")
        start, frames = whole.coarse_only(), load_frames(data, None)
    if not frames.has_landmarks:
        typer.echo("Some of the data has no landmarks, so the coarse branch stays as it is.")
    config = overridden(start.config, [*_GENTLE, _ANY_MACHINE, *(overrides or ())])
    split = Split.draw(frames.subjects, config.run.validation_share, config.run.seed)
    with join_workers(device) as worker:
        trainer = Trainer(config, frames, split, out, worker, start)
        before = trainer.validate() if trainer.step == 0 else {}
        after = trainer.run()
    if worker.rank != 0:
        return
    tuned = Checkpoint.load(out / CHECKPOINT_NAME)
    export_model(
        replace(tuned, config=replace(config, fine=whole.config.fine), weights=whole.weights | tuned.weights),
        out / "model",
        source.tuning,
    )
    for name in before:
        typer.echo(f"{name} on the held-out people: {before[name]:.2f} before, {after[name]:.2f} after")
    if not split.validation:
        typer.echo("Nobody was held out. Compare the two models on a new recording with `emc-gaze-train evaluate`.")
    typer.echo(f"The model is in {out / 'model'}")
