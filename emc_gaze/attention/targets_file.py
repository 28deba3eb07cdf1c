"""The YAML file of attention targets."""

import reprlib
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.attention.targets import AttentionTarget, checked_targets, screen_corners
from emc_gaze.errors import SettingsError
from emc_gaze.geometry.screen import Screen
from emc_gaze.settings import refuse_unknown
from emc_gaze.storage.yaml_file import read_yaml

_VERSION = "1"
_EXAMPLE = "such as `- {name: cup, position_m: [0.3, 0.2, 0.1]}`"
_AREA_KEYS = ("screen_rect", "screen_rect_px", "screen_polygon", "screen_polygon_px")
_KEYS = (*(field.name for field in fields(AttentionTarget)), *_AREA_KEYS)


def load_targets(path: str | Path, screen: Screen | None = None) -> tuple[AttentionTarget, ...]:
    """`screen` is needed for areas that are given in pixels."""
    document = read_yaml(path)
    try:
        return _parse(document, screen)
    except SettingsError as error:
        raise SettingsError(f"{path}: {error}") from error


def _parse(document: Any, screen: Screen | None) -> tuple[AttentionTarget, ...]:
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
        refuse_unknown(f"key of target {number},", entry, _KEYS)
        if "name" not in entry or not (entry.get("frame") or entry.keys() & {"position_m", "radius_m", *_AREA_KEYS}):
            raise SettingsError(f"Target {number} needs a name, and a position_m, a frame or a screen_rect.")
    return checked_targets(_target(entry, screen) for entry in entries)


def _target(entry: dict[str, Any], screen: Screen | None) -> AttentionTarget:
    area_keys = [key for key in _AREA_KEYS if key in entry]
    if not area_keys:
        return AttentionTarget(**entry)
    key, *others = area_keys
    what = f"The {key} of {reprlib.repr(entry['name'])}"
    if others:
        raise SettingsError(f"{what} leaves no room for a {others[0]}. Is a dash missing?")
    if misplaced := entry.keys() - {"name", "trials", key}:
        raise SettingsError(f"{what} takes no {min(misplaced)}: the screen gives an area its place.")
    corners = _rect_corners(entry[key], what) if "rect" in key else screen_corners(entry[key], what)
    if key.endswith("_px"):
        corners = _from_pixels(corners, screen, what)
    return AttentionTarget(name=entry["name"], screen_polygon=corners.tolist(), trials=entry.get("trials", ()))


def _rect_corners(values: Any, what: str) -> Array:
    try:
        left, top, right, bottom = map(float, values if isinstance(values, list) else ())
    except (TypeError, ValueError) as error:
        raise SettingsError(
            f"{what} must be 4 numbers, [x0, y0, x1, y1], with decimal points, not {reprlib.repr(values)}."
        ) from error
    if not (left < right and top < bottom):
        raise SettingsError(f"{what} must be the top left corner and then the bottom right one, with y down.")
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])


def _from_pixels(corners_px: Array, screen: Screen | None, what: str) -> Array:
    if screen is None:
        raise SettingsError(f"{what} is in pixels, so the screen's size in pixels must be given.")
    corners: Array = corners_px / (screen.width_px, screen.height_px)
    if corners.min() < 0 or corners.max() > 1:
        size = f"{screen.width_px}x{screen.height_px}"
        raise SettingsError(f"{what} reaches outside a screen of {size} pixels. Is that your screen's size?")
    return corners
