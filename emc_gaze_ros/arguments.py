"""The parameters that a process was started with, as far as they are needed before it has a node. Imports no ROS."""

import json
import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

_LAUNCH_VARIABLE = "EMC_GAZE_LAUNCH"
_PARAMETER_FLAGS = ("-p", "--param")
_RULE = re.compile(r"(?:(?P<node>\w+):)?(?P<name>\w+):=(?P<value>.*)", re.DOTALL)


@dataclass(frozen=True)
class Launched:
    """What our launch files tell a node's process, through its environment.

    As launch_ros's parameters, text such as `1e3` would arrive as a number, and secrets would stay in a file in /tmp.
    """

    arguments: dict[str, str] = field(default_factory=dict)  # Those that the user gave, as typed.
    is_first: bool = True  # The first process says what would be the same for all.
    nodes: list[str] = field(default_factory=list)  # Those that the one-process tracker is to run.

    def environment(self) -> dict[str, str]:
        return {_LAUNCH_VARIABLE: json.dumps(asdict(self))}

    @classmethod
    def read(cls) -> "Launched | None":
        """None if the process was started in another way."""
        return cls(**json.loads(os.environ[_LAUNCH_VARIABLE])) if _LAUNCH_VARIABLE in os.environ else None


def listed_parameters(path: Path) -> dict[str, str]:
    """The names in config/tracker.yaml, with those that are commented out, and the comment above each."""
    return {
        name: text for text, name in re.findall(r"^ +# (.*)\n +(?:# )?([a-z]\w*): ", path.read_text(), re.MULTILINE)
    }


def is_true(value: object) -> bool:
    return str(value).lower() in ("true", "yes", "on")


def with_text_quoted(arguments: Sequence[str], text_names: Collection[str]) -> list[str]:
    """ROS reads a `-p` value as YAML: it takes `007` for 7, and prints a URL that it cannot parse, password and all."""
    quoted = list(arguments)
    for index, (flag, word) in enumerate(pairwise(arguments), 1):
        if flag in _PARAMETER_FLAGS and (rule := _RULE.fullmatch(word)) and rule["name"] in text_names:
            quoted[index] = word[: rule.start("value")] + json.dumps(_unquoted(rule["value"]), ensure_ascii=False)
    return quoted


def without_flag(arguments: Sequence[str]) -> list[str]:
    """The names in `name:=value` words that follow no flag, as one types them for `ros2 launch`."""
    flags = (*_PARAMETER_FLAGS, "-r", "--remap")
    return [rule["name"] for flag, word in pairwise(arguments) if flag not in flags and (rule := _RULE.fullmatch(word))]


def given_to(node_names: Iterable[str], arguments: Sequence[str]) -> dict[str, Any]:
    """The values for any of these nodes, in whatever namespace. ROS itself reports what is malformed."""
    sections: dict[str, dict[str, Any]] = {}
    for flag, word in pairwise(arguments):
        if flag in _PARAMETER_FLAGS and (rule := _RULE.fullmatch(word)):
            sections.setdefault(rule["node"] or "/**", {})[rule["name"]] = _unquoted(rule["value"])
        elif flag == "--params-file":
            for section, values in _sections(_read_yaml(Path(word))):
                sections.setdefault(section, {}).update(values)
    ours = {"**", "*", *node_names}
    meant = [values for section, values in sections.items() if section.rpartition("/")[2] in ours]
    return {name: value for values in meant for name, value in values.items()}


def _unquoted(value: str) -> str:
    if value.startswith(("'", '"')):
        try:
            return str(yaml.load(value, yaml.BaseLoader))
        except yaml.YAMLError:
            return value
    return value


def _read_yaml(path: Path) -> Any:
    try:
        return yaml.load(path.read_bytes(), yaml.BaseLoader)
    except (OSError, yaml.YAMLError):
        return {}


def _sections(tree: Any, path: str = "") -> Iterable[tuple[str, dict[str, Any]]]:
    """Each `ros__parameters`, with the node's name that the keys above it spell."""
    for key, branch in tree.items() if isinstance(tree, dict) else ():
        if key == "ros__parameters" and isinstance(branch, dict):
            yield path, branch
        else:
            yield from _sections(branch, f"{path}/{key}" if path else key)
