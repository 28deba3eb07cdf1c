"""The YAML file of attention targets."""

import reprlib
from dataclasses import fields
from pathlib import Path
from typing import Any

import yaml

from emc_gaze.attention.targets import AttentionTarget, checked_targets
from emc_gaze.errors import SettingsError, StorageError
from emc_gaze.settings import refuse_unknown

_VERSION = "1"
_MAX_BYTES = 128 * 1024
_EXAMPLE = "such as `- {name: cup, position_m: [0.3, 0.2, 0.1]}`"


class _Loader(yaml.BaseLoader):
    """Leaves every value as text, so that `007` and `no` stay names and `1e-2` can be a number."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        keys = [key.value for key, _ in node.value]
        if len(mapping) < len(keys):
            twice = next(key for key in mapping if keys.count(key) > 1)
            raise SettingsError(f"{twice!r} comes twice from line {node.start_mark.line + 1} on. Is a dash missing?")
        return mapping


def load_targets(path: str | Path) -> tuple[AttentionTarget, ...]:
    try:
        with Path(path).expanduser().open("rb") as file:
            content = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise StorageError(f"Cannot read the targets in {path}: {error.strerror}.") from error
    try:
        if len(content) > _MAX_BYTES:
            raise SettingsError(f"A targets file may hold at most {_MAX_BYTES // 1024} KB.")
        return _parse(yaml.load(content, _Loader))
    except (SettingsError, yaml.YAMLError, RecursionError) as error:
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
