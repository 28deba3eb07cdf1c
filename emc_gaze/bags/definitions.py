"""A set of message definitions: today's, those of a release, or those that a bag holds."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import yaml
from rosbags.interfaces import Nodetype
from rosbags.interfaces.typing import Typesdict
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from emc_gaze.messages.encode import Fields

_ASSETS = files("emc_gaze") / "assets"
_STANDARD_DEFAULTS = {"geometry_msgs/msg/Quaternion": {"w": 1.0}}  # rosbags keeps no defaults
_FIELD_WITH_DEFAULT = re.compile(r"^(\w+)\S*[ \t]+([a-z]\w*)[ \t]+([^\s#].*)$", re.MULTILINE)
_ZEROS = {"string": "", "bool": False, "float32": 0.0, "float64": 0.0}


class Definitions:
    """`types`, over the standard ones. The standard types that we read are the same from Humble on."""

    def __init__(self, types: Typesdict, defaults: Mapping[str, Fields] | None = None) -> None:
        self.defaults = {**_STANDARD_DEFAULTS, **(defaults or {})}
        self.store = get_typestore(Stores.ROS2_HUMBLE)
        for kind in types:
            self.store.fielddefs.pop(kind, None)
        self.store.register(types)

    @classmethod
    def parse(cls, text: str) -> "Definitions":
        """`text` is laid out as assets/messages.txt is."""
        types: Typesdict = {}
        defaults = {}
        for block in text.split("\nMSG: ")[1:]:
            name, definition = block.split("\n", 1)
            kind = name.replace("/", "/msg/")
            types |= get_types_from_msg(definition, kind)
            defaults[kind] = defaults_of(definition)
        return cls(types, defaults)

    def type_hash(self, kind: str) -> str:
        """As ROS states it. It covers the fields' names and types at every depth. Empty for an unknown type."""
        return self.store.hash_rihs01(kind) if kind in self.store.fielddefs else ""

    def message(self, kind: str, fields: Fields) -> Any:
        """A field that is left out gets its default, or is zero or empty. One that `kind` lacks is ignored."""
        defaults = self.defaults.get(kind, {})
        values = [
            self._value(field, fields.get(name, defaults.get(name))) for name, field in self.store.fielddefs[kind][1]
        ]
        return self.store.types[kind](*values)

    def _value(self, field: Any, given: Any) -> Any:
        shape, details = field
        if shape == Nodetype.NAME:
            return self.message(details, given or {})
        if shape == Nodetype.BASE:
            return _ZEROS.get(details[0], 0) if given is None else given
        item, length = details
        if given is None:
            given = [0 if is_number(item) else None] * length if shape == Nodetype.ARRAY else []
        if is_number(item):
            return np.ascontiguousarray(given, "uint8" if item[1][0] == "char" else item[1][0])
        return [self._value(item, each) for each in given]


def defaults_of(definition: str) -> Fields:
    """Those that the text of a .msg file states. Their quotes, lists and comments are those of YAML."""
    return {
        name: _typed(yaml.load(text, yaml.BaseLoader), base)
        for base, name, text in _FIELD_WITH_DEFAULT.findall(definition)
    }


def _typed(text: Any, base: str) -> Any:
    if isinstance(text, list):
        return [_typed(each, base) for each in text]
    if base == "string":
        return text
    if base == "bool":
        return text.lower() in ("true", "1")
    return float(text) if base.startswith("float") else int(text, 0)


@cache
def today() -> Definitions:
    return _parsed((_ASSETS / "messages.txt").read_text("utf-8"))


@cache
def released() -> tuple[Definitions, ...]:
    """The oldest first. docs/formats.md says how a release adds its own."""
    texts = [file for file in (_ASSETS / "released_messages").iterdir() if file.name.endswith(".txt")]
    texts.sort(key=lambda file: int(file.name.removesuffix(".txt")))
    return tuple(_parsed(file.read_text("utf-8")) for file in texts)


_parsed = cache(Definitions.parse)  # the newest release's text is today's


def is_number(field: Any) -> bool:
    return bool(field[0] == Nodetype.BASE and field[1][0] != "string")
