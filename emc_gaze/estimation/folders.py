"""Finds a model's folder and reads its model.json."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from emc_gaze.errors import ModelError, SettingsError
from emc_gaze.paths import user_path

MODEL_FORMAT = "emc_gaze.model"
MODEL_VERSION = 1
SHIPPED_DIR = Path(__file__).parent.parent / "models"


def read_manifest(name: str | Path) -> tuple[Path, dict[str, Any]]:
    """`name` is a shipped model or a folder."""
    shipped = sorted(path.parent.name for path in SHIPPED_DIR.glob("*/model.json"))
    folder = SHIPPED_DIR / name if str(name) in shipped else user_path(name)
    if not (folder / "model.json").is_file():
        raise ModelError(f"No model {str(name)!r}. Name one of {', '.join(shipped)}, or a folder with a model.json.")
    with as_model_error(folder):
        manifest = json.loads((folder / "model.json").read_bytes())
        if "format" not in manifest or manifest["format"] != MODEL_FORMAT:
            raise ModelError(f'{folder} is not an emc_gaze model. Its model.json lacks "format": "{MODEL_FORMAT}".')
        if manifest["version"] > MODEL_VERSION:
            raise ModelError(f"{folder} is a model of a later release. Upgrade emc_gaze.")
    return folder, manifest


@contextmanager
def as_model_error(folder: Path) -> Iterator[None]:
    try:
        yield
    except SettingsError as error:
        raise ModelError(f"{folder / 'model.json'}: {error}") from error
    except (OSError, LookupError, TypeError, ValueError) as error:
        raise ModelError(f"The model in {folder} is damaged ({error!r}). Export or install it again.") from error
