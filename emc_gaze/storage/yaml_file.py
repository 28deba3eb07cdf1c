"""YAML that people write, and the values that they type."""

from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from emc_gaze.errors import SettingsError, StorageError
from emc_gaze.paths import user_path

MAX_BYTES = 128 * 1024
_TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class _Loader(yaml.BaseLoader):
    """Refuses a repeated key, of which PyYAML would silently keep the last, and merges `<<`."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, _ in node.value:
            if key.value in seen:
                raise SettingsError(f"line {key.start_mark.line + 1} repeats {key.value!r}. Is a dash missing?")
            seen.add(key.value)
        return {**mapping.pop("<<"), **mapping} if isinstance(mapping.get("<<"), dict) else mapping


def read_yaml(path: str | Path) -> Any:
    """Lists, dicts and text only, for `typed` to convert. YAML's own guesses make `010` 8 and `no` false."""
    try:
        with user_path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise StorageError(f"Cannot read {path}: {error.strerror}.") from error
    if len(content) > MAX_BYTES:
        raise SettingsError(f"{path} is too large: a YAML file may hold at most {MAX_BYTES // 1024} KB.")
    try:
        # Text copied from a web page has no-break spaces, which YAML would take for part of a name.
        return yaml.load(content.replace("\xa0".encode(), b" "), _Loader)
    except yaml.reader.ReaderError as error:
        raise SettingsError(f"{path} is not UTF-8 text, at byte {error.position}. Save it as UTF-8.") from error
    except (SettingsError, yaml.YAMLError, RecursionError) as error:
        raise SettingsError(f"{path} is not valid YAML: {error}") from error


def typed(value: Any, kind: type) -> Any:
    """Converts text to `kind`: bool, int or float. Anything else is returned as it is, for the caller to refuse."""
    if isinstance(value, str) and kind is bool:
        return _TRUTHS.get(value.lower(), value)
    if isinstance(value, str | float) and kind in (int, float):
        with suppress(ValueError):
            number = float(value)
            return kind(number) if number.is_integer() else number
    return value
