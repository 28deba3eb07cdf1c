"""Gaze as rows of CSV or JSON Lines, and cells that are safe in a spreadsheet."""

import csv
import json
import math
from collections.abc import Mapping, Sequence
from typing import IO, Any

from emc_gaze.eyes import openness
from emc_gaze.geometry.angles import angles_from_direction
from emc_gaze.tracked import Frame, Seen

COLUMNS = (
    *("frame", "stamp_s", "face_id", "valid", "reason", "calibrated", "point_x", "point_y"),
    *("origin_x_m", "origin_y_m", "origin_z_m", "direction_x", "direction_y", "direction_z"),
    *("yaw_deg", "pitch_deg", "radius_deg", "point_x_px", "point_y_px"),
    *("head_yaw_deg", "head_pitch_deg", "head_roll_deg", "box_x_px", "box_y_px", "box_width_px", "box_height_px"),
    *("openness_image_left", "openness_image_right", "target"),
)
# Only measurements are ever empty. An empty cell would turn a column of integers, truths or text into another type.
NO_FACE_ID, NO_TARGET = 0, "none"
_FORMULA_STARTS = tuple("=+-@")


def cell(value: object, digits: int = 4) -> object:
    """A spreadsheet would run text that starts as a formula does."""
    if isinstance(value, str) and value.lstrip("'").lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"
    return round(float(value), digits) if isinstance(value, float) else value


def text_of(written: str) -> str:
    """The text that `cell` was given."""
    return written[1:] if written and cell(written[1:]) == written else written


def gaze_rows(frame: Frame, targets: Mapping[int, str]) -> list[dict[str, Any]]:
    """A row for each face. A frame with no face has a row too, so that lost data can be counted."""
    nobody = dict.fromkeys(COLUMNS) | {
        "frame": frame.number,
        "stamp_s": round(float(frame.stamp_s), 6),
        "face_id": NO_FACE_ID,
        "valid": False,
        "reason": frame.outcome,
        "calibrated": False,
        "target": NO_TARGET,
    }
    return [nobody | _face_row(each, frame.shrunk, targets) for each in frame.seen] or [nobody]


def _face_row(seen: Seen, shrunk: int, targets: Mapping[int, str]) -> dict[str, Any]:
    gaze, screen, outline_px = seen.gaze, seen.screen, seen.face.landmarks_px[:, :2] * shrunk
    corner_px = outline_px.min(axis=0)
    numbers = (
        *(gaze.point or (None, None)),
        *gaze.origin,
        *gaze.direction,
        *map(math.degrees, (*angles_from_direction(gaze.direction), gaze.radius_rad)),
        *((gaze.point[0] * screen.width_px, gaze.point[1] * screen.height_px) if gaze.point else (None, None)),
        *map(math.degrees, seen.face.head.state[3:]),
        *corner_px,
        *(outline_px.max(axis=0) - corner_px),
        *openness(seen.face),
    )
    measured = {
        name: None if number is None else round(float(number), 1 if name.endswith("_px") else 5)
        for name, number in zip(COLUMNS[COLUMNS.index("point_x") : -1], numbers, strict=True)
    }
    return measured | {
        "face_id": gaze.face_id,
        "valid": gaze.valid,
        "reason": gaze.reason.name.lower(),
        "calibrated": gaze.calibrated,
        "target": targets.get(gaze.face_id) or NO_TARGET,
    }


class GazeTable:
    """`columns` are `COLUMNS` and those of the labels that each frame comes with."""

    def __init__(self, file: IO[str], columns: Sequence[str], *, json_lines: bool = False) -> None:
        self._file, self._columns = file, columns
        self._csv = None if json_lines else csv.writer(file, lineterminator="\n")
        if self._csv:
            self._csv.writerow(columns)

    def add(self, frame: Frame, targets: Mapping[int, str], **labels: object) -> None:
        """`targets` names what each face attends to, by its id."""
        for row in gaze_rows(frame, targets):
            row.update(labels)
            if self._csv:
                self._csv.writerow(cell(row[name], 6) for name in self._columns)
            else:
                print(json.dumps({name: row[name] for name in self._columns}), file=self._file)
