"""ROS parameters, made from the fields of `Options` and `Settings`."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import Field, fields
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor

from emc_gaze.camera.source_names import shown_source
from emc_gaze.errors import SettingsError
from emc_gaze.settings import Settings
from emc_gaze.storage.yaml_file import typed
from emc_gaze_ros.options import Options

FIELDS: dict[str, Field[Any]] = {entry.name: entry for entry in (*fields(Options), *fields(Settings))}
TEXT = {name for name, entry in FIELDS.items() if isinstance(entry.default, str)}
_OPTION_NAMES = {entry.name for entry in fields(Options)}

# Read only while a node starts.
READ_ONLY = {"autostart", "network", "preset", "web", "hri", "debug"}
# Read only while a node is being configured.
FIXED = {"model", "backend", "keep_eye_pixels", "image_topic", "camera_info_topic", "reliable_images", "profile"}
FIXED |= {"camera_info", "web_host", "web_port", "web_token", "web_preview"}
FIXED |= {"mirrored", "rotation_deg", "bag", "bag_topic", "bag_rate", "fixed_frame", "humans_namespace"}


def names_of(node_name: str) -> list[str]:
    return [name for name, entry in FIELDS.items() if node_name in entry.metadata["stages"]]


def descriptor(name: str, *, with_range: bool) -> ParameterDescriptor:
    entry = FIELDS[name]
    within, among = entry.metadata["within"], entry.metadata["among"]
    # Dynamic, because a command line turns `source:=0` into an integer, and people write 1 for 1.0.
    result = ParameterDescriptor(
        name=name,
        description=entry.metadata["description"],
        additional_constraints=f"One of: {', '.join(among)}" if among else "",
        dynamic_typing=True,
        read_only=name in READ_ONLY,
    )
    if with_range and within and isinstance(entry.default, float):
        result.floating_point_range = [FloatingPointRange(from_value=float(within[0]), to_value=float(within[1]))]
    elif with_range and within:
        result.integer_range = [IntegerRange(from_value=within[0], to_value=within[1], step=1)]
    return result


def parse(values: Mapping[str, Any]) -> tuple[Settings, Options]:
    """Raises `SettingsError` for a bad value."""
    typed = {name: as_meant(name, value) for name, value in values.items()}
    for name in TEXT.intersection(typed):
        if not isinstance(typed[name], str):  # The value may be a secret, and YAML has made 7 of 007 already.
            raise SettingsError(f"{name} must be text. Put it in quotes.")
    options = Options(**{name: value for name, value in typed.items() if name in _OPTION_NAMES})
    overrides = {name: value for name, value in typed.items() if name not in _OPTION_NAMES}
    return Settings.from_preset(options.preset, **overrides), options


def check_change(values: Mapping[str, Any], changed: Mapping[str, Any]) -> None:
    """Checks `changed` together with the sound ones of `values`. The others may be still to be mended."""
    sound = {}
    for name, value in values.items():
        with suppress(SettingsError):
            parse({name: value})
            sound[name] = value
    parse({**sound, **changed})


def as_meant(name: str, value: Any) -> Any:
    """Undoes the type that YAML or a launch argument gave a value. What cannot be meant is left for the checks."""
    default = FIELDS[name].default
    if name == "source" and type(value) is int:
        return str(value)
    if isinstance(default, tuple):
        with suppress(TypeError, ValueError):
            return tuple(map(float, value.strip("[]() ").split(",") if isinstance(value, str) else value))
    return typed(value, type(default))


def shown(name: str, value: Any) -> Any:
    """A value as anyone may read it, from the parameter services and /parameter_events."""
    value = as_meant(name, value)
    if name == "source" and isinstance(value, str):
        return shown_source(value)
    if name in ("source", "web_token") and value:
        return "(hidden)"  # `ros2 param load` reads a value as YAML, which asterisks are not.
    return list(value) if isinstance(value, tuple) else value
