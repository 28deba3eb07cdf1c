"""The YAML file of attention targets."""

import reprlib
from dataclasses import fields
from pathlib import Path
from typing import Any

from emc_gaze.attention.targets import AttentionTarget, checked_targets
from emc_gaze.errors import SettingsError
from emc_gaze.settings import refuse_unknown
from emc_gaze.storage.yaml_file import read_yaml

_VERSION = "1"
_EXAMPLE = "such as `- {name: cup, position_m: [0.3, 0.2, 0.1]}`"


def load_targets(path: str | Path) -> tuple[AttentionTarget, ...]:
    document = read_yaml(path)
    try:
        return _parse(document)
    except SettingsError as error:
        raise SettingsError(f"{path}: {error}") from error


def _parse(document: Any) -> tuple[AttentionTarget, ...]:
    if not isinstance(document, dict) or not document:
        raise SettingsError(f"A targets file has a line `targets:` and under it a list, {_EXAMPLE}.")
    if (version := document.get("version", _VERSION)) != _VERSION:
        raise SettingsError(f"This release reads targets of version {_VERSION}, not {reprlib.repr(version)}.")
    refuse_unknown("key", document, ["version", "targets"])
    entries = document.get("targets") or []
    if not isinstance(entries, list):
        raise SettingsError(f"`targets` must be a list, with a dash before each, {_EXAMPLE}.")
    for number, entry in enumerate(entries, 1):
        if not isinstance(entry, dict):
            raise SettingsError(f"Target {number} must have keys and values, {_EXAMPLE}.")
        refuse_unknown(f"key of target {number},", entry, [field.name for field in fields(AttentionTarget)])
        if "name" not in entry or not (entry.get("frame") or "position_m" in entry or "radius_m" in entry):
            raise SettingsError(f"Target {number} needs a name, and a position_m or a frame.")
    return checked_targets(AttentionTarget(**entry) for entry in entries)
