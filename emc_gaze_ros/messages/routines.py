"""The goal, cues and report of a routine, and the calibration's state. Fields have the library's names."""

import math
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any

from emc_gaze.calibration.conductor import State
from emc_gaze.calibration.routines.job import Request
from emc_gaze.calibration.routines.report import Report, TargetReport
from emc_gaze.calibration.runner import Cue
from emc_gaze.geometry.screen import Point, Screen
from emc_gaze.messages.decode import face_id_from_msg, screen_from_msg
from emc_gaze.messages.encode import screen_fields
from emc_gaze_msgs import msg
from emc_gaze_msgs.action import Calibrate
from emc_gaze_ros.messages.common import message_of


def point_to_msg(point: Point) -> msg.ScreenPoint:
    return msg.ScreenPoint(x=float(point[0]), y=float(point[1]))


def point_from_msg(message: msg.ScreenPoint) -> Point:
    return message.x, message.y


def screen_to_msg(screen: Screen | None) -> msg.Screen:
    return message_of(msg.Screen, screen_fields(screen) if screen else {})


def request_to_msg(request: Request) -> Any:
    face_id = -1 if request.face_id is None else request.face_id
    points = [point_to_msg(point) for point in request.points]
    return _to_msg(Calibrate.Goal, request, points=points, screen=screen_to_msg(request.screen), face_id=face_id)


def request_from_msg(goal: Any) -> Request:
    converters = {
        "points": _each(point_from_msg),
        "redo": tuple,
        "screen": screen_from_msg,
        "face_id": face_id_from_msg,
    }
    return Request(**_values(Request, goal, converters))


def cue_to_msg(cue: Cue) -> msg.Cue:
    return _to_msg(msg.Cue, cue, point=point_to_msg(cue.point), velocity_per_s=point_to_msg(cue.velocity_per_s))


def cue_from_msg(message: msg.Cue) -> Cue:
    return Cue(**_values(Cue, message, {"point": point_from_msg, "velocity_per_s": point_from_msg}))


def routine_report_to_msg(report: Report) -> msg.RoutineReport:
    targets = [
        _to_msg(
            msg.TargetReport,
            target,
            point=point_to_msg(target.point),
            gaze_points=[point_to_msg(point) for point in target.gaze_points],
        )
        for target in report.targets
    ]
    return _to_msg(msg.RoutineReport, report, targets=targets)


def routine_report_from_msg(message: msg.RoutineReport) -> Report:
    of_target = {"point": point_from_msg, "gaze_points": _each(point_from_msg)}
    targets = _each(lambda target: TargetReport(**_values(TargetReport, target, of_target)))
    return Report(**_values(Report, message, {"targets": targets, "screen_size_cm": _each(float), "notes": tuple}))


def state_to_msg(state: State) -> msg.CalibrationState:
    face_id = -1 if state.face_id is None else state.face_id
    return _to_msg(msg.CalibrationState, state, screen=screen_to_msg(state.screen), face_id=face_id)


def state_from_msg(message: msg.CalibrationState) -> State:
    return State(**_values(State, message, {"screen": screen_from_msg, "face_id": face_id_from_msg, "profiles": tuple}))


def _to_msg(message_type: Any, value: Any, **converted: Any) -> Any:
    """A message has no None, so a missing figure travels as NaN."""
    plain = {entry.name: getattr(value, entry.name) for entry in fields(value)} | converted
    return message_type(**{name: math.nan if entry is None else entry for name, entry in plain.items()})


def _values(kind: Any, message: Any, converters: Mapping[str, Any]) -> dict[str, Any]:
    return {
        entry.name: converters.get(entry.name, _nan_as_none)(getattr(message, entry.name)) for entry in fields(kind)
    }


def _nan_as_none(value: Any) -> Any:
    return None if isinstance(value, float) and math.isnan(value) else value


def _each(convert: Callable[[Any], Any]) -> Callable[[Any], tuple[Any, ...]]:
    return lambda values: tuple(map(convert, values))
