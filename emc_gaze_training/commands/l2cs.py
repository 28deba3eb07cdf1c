"""`emc-gaze-train l2cs`."""

from pathlib import Path
from typing import Annotated

import typer

from emc_gaze.paths import user_path


def l2cs(
    checkpoint: Annotated[Path, typer.Argument(help="L2CS-Net's state dict, such as L2CSNet_gaze360.pkl.")],
    out: Annotated[Path, typer.Option(help="The new model's folder.")],
    cuda: Annotated[bool, typer.Option(help="Have it run on a GPU, through onnxruntime-gpu.")] = False,
) -> None:
    """Make a model folder of an L2CS-Net checkpoint. Its published weights bar commercial use."""
    from emc_gaze_training.teachers.l2cs import export_folder

    export_folder(checkpoint, user_path(out), cuda=cuda)
    typer.echo(f"The model is in {out}")
