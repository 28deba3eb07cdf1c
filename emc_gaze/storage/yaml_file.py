"""YAML that people write."""

from collections.abc import Hashable
from pathlib import Path
from typing import Any

import yaml

from emc_gaze.errors import SettingsError, StorageError
from emc_gaze.paths import user_path

MAX_BYTES = 128 * 1024


class _Loader(yaml.BaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, _ in node.value:
            if key.value in seen:
                raise SettingsError(f"line {key.start_mark.line + 1} repeats {key.value!r}. Is a dash missing?")
            seen.add(key.value)
        return {**mapping.pop("<<"), **mapping} if isinstance(mapping.get("<<"), dict) else mapping


def read_yaml(path: str | Path) -> Any:
    """Lists, dicts and text. The caller knows what is a number: to YAML `010` is 8, `no` false and `3e-4` text."""
    try:
        with user_path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise StorageError(f"Cannot read {path}: {error.strerror}.") from error
    if len(content) > MAX_BYTES:
        raise SettingsError(f"{path} is too large: a YAML file may hold at most {MAX_BYTES // 1024} KB.")
    try:
        return yaml.load(content, _Loader)
    except yaml.reader.ReaderError as error:
        raise SettingsError(f"{path} is not UTF-8 text, at byte {error.position}. Save it as UTF-8.") from error
    except (SettingsError, yaml.YAMLError, RecursionError) as error:
        raise SettingsError(f"{path} is not valid YAML: {error}") from error
