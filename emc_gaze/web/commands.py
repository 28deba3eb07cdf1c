"""The page's requests, from JSON to calls on a client of the tracker."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any, Protocol

from emc_gaze.calibration.routines.job import Request
from emc_gaze.calibration.routines.report import Report
from emc_gaze.calibration.runner import Cue
from emc_gaze.errors import CalibrationError, ErrorCode, SettingsError
from emc_gaze.geometry.screen import Point, Screen, Target
from emc_gaze.settings import refuse_unknown
from emc_gaze.text import is_one_line
from emc_gaze.web.recordings import delete_recording, list_recordings
from emc_gaze.web.state import PageState

_REQUEST_TYPES = {
    "routine": str,
    "head_motion": bool,
    "redo": list,
    "screen": dict,
    "consent": bool,
    "eye_pixels": bool,
    "subject": str,
}
_MAX_NUMBER = 10**6


class Client(Protocol):
    """Each call waits for its answer, and raises `GazeError` when it fails."""

    def run(self, request: Request, show: Callable[[Cue], None]) -> Report:
        """An exception from `show` cancels the routine."""

    def save(self, name: str, *, eye_pixels: bool) -> None: ...
    def load(self, name: str) -> None: ...
    def delete(self, name: str) -> None: ...
    def profiles(self) -> list[str]: ...
    def reset(self) -> None: ...
    def click(self, point: Point) -> bool: ...
    def forget_clicks(self) -> None: ...


def call(client: Client, state: PageState, command: str, body: Mapping[str, Any]) -> object:
    refuse_unknown("command", [command], _COMMANDS)
    arguments: list[Any] = [read(body) for read in _COMMANDS[command]]
    if command == "recordings":
        return [asdict(recorded) for recorded in list_recordings(state.session_dir)]
    if command == "delete_recording":
        delete_recording(state.session_dir, arguments[0])
    elif command == "save":
        client.save(arguments[0], eye_pixels=arguments[1])
    elif command == "load":
        _load(client, state, arguments[0])
    else:
        return getattr(client, command)(*arguments)
    return None


def _load(client: Client, state: PageState, name: str) -> None:
    # The service takes a file's path too, which a visitor to the page must not be able to give.
    if name not in client.profiles():
        raise CalibrationError(ErrorCode.NO_PROFILE, f"There is no profile {name!r}.")
    client.load(name)
    state.note_check(None)


def request_from_json(body: Mapping[str, Any]) -> Request:
    refuse_unknown("field", body, _REQUEST_TYPES)
    for name, value in body.items():
        _check(name, value, _REQUEST_TYPES[name])
    fields = dict(body)
    if "screen" in body:
        refuse_unknown("field of screen", body["screen"], ("width_px", "height_px", "width_m", "height_m"))
        fields["screen"] = Screen(**body["screen"])
    for number in body.get("redo", ()):
        if type(number) is not int or not 0 <= number < _MAX_NUMBER:
            raise SettingsError(f"Target indices are whole numbers below {_MAX_NUMBER}, not {number!r}.")
    return Request(**fields)


def _name(body: Mapping[str, Any]) -> str:
    _check("name", body.get("name"), str)
    return str(body["name"])


def _eye_pixels(body: Mapping[str, Any]) -> bool:
    _check("eye_pixels", eye_pixels := body.get("eye_pixels", True), bool)
    return bool(eye_pixels)


def _point(body: Mapping[str, Any]) -> Point:
    Target(point=body.get("point", ()))
    x, y = body["point"]
    return float(x), float(y)


def _check(name: str, value: object, kind: type) -> None:
    if not isinstance(value, kind):
        raise SettingsError(f"{name} must be of type {kind.__name__}, not {value!r}.")
    # A ROS string ends at a null character, and cannot hold half a surrogate pair.
    if isinstance(value, str) and not is_one_line(value):
        raise SettingsError(f"{name} must be of printable characters, not {value!r}.")


# What the page may call, with what reads their arguments.
_COMMANDS: dict[str, list[Callable[[Mapping[str, Any]], object]]] = {
    "profiles": [],
    "save": [_name, _eye_pixels],
    "load": [_name],
    "delete": [_name],
    "reset": [],
    "click": [_point],
    "forget_clicks": [],
    "recordings": [],
    "delete_recording": [_name],
}
