"""Options that several verbs have."""

from pathlib import Path
from typing import Annotated, Any

import typer

from emc_gaze.errors import SettingsError
from emc_gaze.geometry.screen import Screen
from emc_gaze.settings import Settings
from emc_gaze.storage.yaml_file import typed

Changes = Annotated[list[str] | None, typer.Option("--set", help="A setting, such as mirrored=true. May be repeated.")]
ModelName = Annotated[str | None, typer.Option(help="A shipped model's name, or a model's folder.")]
Preset = Annotated[str, typer.Option(help="A named group of settings.")]
TargetsFile = Annotated[Path | None, typer.Option(help="A YAML file of screen areas and other attention targets.")]
ScreenPixels = Annotated[tuple[int, int] | None, typer.Option(help="The screen's width and height.", metavar="W H")]
ScreenWidth = Annotated[float | None, typer.Option(help="The screen's width in metres; by default a laptop's.")]


def settings_of(changes: list[str] | None, **options: Any) -> dict[str, Any]:
    """Keywords for `Tracker`: those of `options` that were given, and then those of --set."""
    values = {name: value for name, value in options.items() if value is not None}
    for change in changes or ():
        name, equals, text = (part.strip() for part in change.partition("="))
        if not equals:
            raise SettingsError(f"--set takes NAME=VALUE, such as fov_deg=70, not {change!r}.")
        values[name] = typed(text, type(getattr(Settings, name, "")))
    Settings().changed(**values)  # or `Tracker` would take `screen` for its own argument
    return values


def screen_of(size_px: tuple[int, int] | None, width_m: float | None = None) -> Screen:
    return Screen(*size_px, width_m=width_m) if size_px else Screen(width_m=width_m)
