"""Gaze as rows of CSV or JSON Lines."""

import csv
import json
import math
from typing import IO, Any

from emc_gaze.gaze import Gaze
from emc_gaze.geometry.angles import angles_from_direction

COLUMNS = (
    *("frame", "stamp_s", "face_id", "valid", "reason", "calibrated", "point_x", "point_y"),
    *("origin_x_m", "origin_y_m", "origin_z_m", "direction_x", "direction_y", "direction_z"),
    *("yaw_deg", "pitch_deg", "radius_deg"),
)


def gaze_row(frame: int, gaze: Gaze) -> dict[str, Any]:
    angles_deg = map(math.degrees, (*angles_from_direction(gaze.direction), gaze.radius_rad))
    numbers = (*(gaze.point or (None, None)), *gaze.origin, *gaze.direction, *angles_deg)
    labels = (frame, round(gaze.stamp_s, 6), gaze.face_id, gaze.valid, gaze.reason.name.lower(), gaze.calibrated)
    rounded = (None if number is None else round(float(number), 5) for number in numbers)
    return dict(zip(COLUMNS, (*labels, *rounded), strict=True))


class GazeTable:
    """A row for each face in each frame. A frame with no face has a row too, so that lost data can be counted."""

    def __init__(self, file: IO[str], *, json_lines: bool) -> None:
        self._file = file
        self._csv = None if json_lines else csv.DictWriter(file, COLUMNS, lineterminator="\n")
        if self._csv:
            self._csv.writeheader()

    def add(self, frame: int, stamp_s: float, gazes: list[Gaze]) -> None:
        nobody = {"frame": frame, "stamp_s": round(stamp_s, 6), "valid": False, "reason": "no_face"}
        for row in [gaze_row(frame, gaze) for gaze in gazes] or [dict.fromkeys(COLUMNS) | nobody]:
            if self._csv:
                self._csv.writerow(row)
            else:
                print(json.dumps(row), file=self._file)
        self._file.flush()
