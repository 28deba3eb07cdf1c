"""`emc-gaze-train label`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from emc_gaze.errors import SettingsError
from emc_gaze.settings import refuse_unknown
from emc_gaze_training.commands.train import Device, PackConfigs, PackFile, Small, layouts_of, write_pack

if TYPE_CHECKING:
    from emc_gaze_training.teachers.teacher import Teacher

_WEIGHTS_HELP = (
    "intel: a folder with its two files (default: fetch them). l2cs: its checkpoint. own: a model's name or folder."
)


def label(
    data: Annotated[list[Path], typer.Argument(help="Images, videos, sessions, folders of those, or packs.")],
    out: PackFile,
    teacher: Annotated[str, typer.Option(help="intel, l2cs or own.")],
    config: PackConfigs,
    weights: Annotated[Path | None, typer.Option(help=_WEIGHTS_HELP)] = None,
    variants: Annotated[int, typer.Option(min=0, help="Mirrored, turned and rescaled copies of each image.")] = 0,
    every: Annotated[int, typer.Option(min=1, help="Label one in this many faces of each file.")] = 1,
    small: Small = True,
    device: Device = "auto",
) -> None:
    """Let a teacher label faces once, into a pack for `train --labelled`."""
    from emc_gaze_training.teachers.labelling import label_faces

    layouts = layouts_of(config)
    frames = label_faces(data, _open_teacher(teacher, weights, device), layouts, variants=variants, every=every)
    write_pack(frames, out, small=small)


def _open_teacher(name: str, weights: Path | None, device: str) -> "Teacher":
    from emc_gaze.estimation.model import Model
    from emc_gaze_training.meta.trainer import choose_device
    from emc_gaze_training.teachers.intel import IntelTeacher
    from emc_gaze_training.teachers.l2cs import L2csTeacher
    from emc_gaze_training.teachers.own import OwnTeacher

    refuse_unknown("teacher", [name], ("intel", "l2cs", "own"))
    if name == "intel":
        return IntelTeacher(weights)
    if name == "own":
        return OwnTeacher(Model(weights or "multirate"))
    if weights is None:
        raise SettingsError("L2CS-Net's weights are not ours to ship. Name your copy with --weights.")
    return L2csTeacher(weights, choose_device(device))
