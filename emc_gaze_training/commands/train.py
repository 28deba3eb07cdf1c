"""Commands that pack a corpus, train on it and export the result."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from emc_gaze.estimation.patches import PatchLayout
from emc_gaze.paths import user_path
from emc_gaze_training.config import load_config

if TYPE_CHECKING:
    from emc_gaze_training.data.frames import Frames

Data = Annotated[list[Path], typer.Argument(help="Session files, packs, or folders of either.")]
Overrides = Annotated[list[str] | None, typer.Option("--set", help="Change the config: section.key=value.")]
RunFolder = Annotated[Path, typer.Option(help="Folder of the run. A run that is already there is resumed.")]
Device = Annotated[str, typer.Option(help="auto, cpu or cuda.")]
PackFile = Annotated[Path, typer.Option(help="The file to write; it gets the suffix .pack.")]
PackConfigs = Annotated[list[str], typer.Option(help="A config whose inputs to keep; may be repeated.")]
Small = Annotated[bool, typer.Option("--small/--fast", help="Small to carry, or lossless and fast to load.")]


def pack(
    data: Annotated[list[Path], typer.Argument(help="Session files or folders of them.")],
    out: PackFile,
    config: PackConfigs,
    small: Small = True,
) -> None:
    """Cut sessions down to what a model needs, in one file."""
    from emc_gaze_training.data.frames import read_sessions, session_paths

    write_pack(read_sessions(session_paths(data), layouts_of(config)), out, small=small)


def layouts_of(configs: list[str]) -> list[PatchLayout]:
    return list(dict.fromkeys(layout for name in configs if (layout := load_config(name).layout)))


def write_pack(frames: "Frames", out: Path, *, small: bool) -> None:
    from emc_gaze_training.data.pack import PACK_SUFFIX, save_pack

    path = user_path(out).with_suffix(PACK_SUFFIX)
    save_pack(frames, path, small=small)
    typer.echo(f"{path}: {len(frames)} frames of {len(frames.subjects)} sessions, {path.stat().st_size / 1e6:.1f} MB")


def train(
    data: Data,
    out: RunFolder,
    config: Annotated[str, typer.Option(help="A shipped config's name, or a YAML file.")] = "multirate",
    overrides: Overrides = None,
    split: Annotated[Path | None, typer.Option(help="A split manifest. By default one is drawn and saved.")] = None,
    start: Annotated[Path | None, typer.Option(help="A checkpoint whose weights to start from.")] = None,
    labelled: Annotated[
        list[Path] | None, typer.Option(help="A pack from `label`, to distil; may be repeated.")
    ] = None,
    device: Device = "auto",
) -> None:
    """Meta-train a model, and export it to OUT/model."""
    from emc_gaze_training.data.pack import load_frames
    from emc_gaze_training.data.split import Split
    from emc_gaze_training.export import export_model
    from emc_gaze_training.meta.checkpoint import Checkpoint
    from emc_gaze_training.meta.trainer import CHECKPOINT_NAME, Trainer, join_workers

    settings, out = load_config(config, overrides or ()), user_path(out)
    first = Checkpoint.load(start) if start else None
    frames = load_frames(data, settings.layout)
    taught = load_frames(labelled, settings.layout) if labelled else None
    run = settings.run
    subjects = Split.load(split) if split else Split.draw(frames.subjects, run.validation_share, run.seed)
    with join_workers(device) as worker:
        scores = Trainer(settings, frames, subjects, out, worker, first, taught).run()
    if worker.rank == 0:
        export_model(Checkpoint.load(out / CHECKPOINT_NAME), out / "model")
        for name, score in scores.items():
            typer.echo(f"{name} on the held-out people: {score:.3f}")
        typer.echo(f"The model is in {out / 'model'}")


def export(
    checkpoint: Annotated[Path, typer.Argument(help="A run's checkpoint.npz.")],
    out: Annotated[Path, typer.Argument(help="The model's folder.")],
) -> None:
    """Write a checkpoint as ONNX files that the tracker loads by path."""
    from emc_gaze_training.export import export_model
    from emc_gaze_training.meta.checkpoint import Checkpoint

    export_model(Checkpoint.load(checkpoint), user_path(out))
    typer.echo(f"The model is in {out}")
