"""The Calibrate action, the client and the examples, on a tracker that watches a rendered person."""

import math
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from action_msgs.msg import GoalStatus
from looks import stranger
from rclpy.action import ActionClient
from visitor import SETTINGS, Visitor

from emc_gaze import CalibrationError
from emc_gaze.errors import ErrorCode
from emc_gaze.storage.session import load_session
from emc_gaze_msgs.action import Calibrate
from emc_gaze_msgs.msg import ScreenPoint, Status
from emc_gaze_ros.client import GazeClient

ROOT = Path(__file__).resolve().parents[2]
NEAR = 0.1


@pytest.fixture(scope="module")
def visitor(open_app):
    with open_app("/emc_gaze") as app:  # where the examples look
        visitor = Visitor(app)
        app.run("tracker", **SETTINGS)
        app.action = ActionClient(app.node, Calibrate, "calibration/run")
        app.until(lambda: app.action.server_is_ready() and visitor.state)
        yield visitor
        app.action.destroy()


@pytest.fixture(scope="module")
def client(visitor):
    with GazeClient(visitor.app.namespace, timeout_s=90) as client:
        yield client


def send(visitor, feedback=None, **fields):
    return visitor.app.reply(visitor.app.action.send_goal_async(Calibrate.Goal(**fields), feedback))


def finish(visitor, goal):
    result = goal.get_result_async()
    visitor.app.until(result.done, visitor.follow_topic)
    return result.result()


def while_looking(visitor, look, call):
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(call)
        visitor.app.until(future.done, look)
        return future.result()


@pytest.fixture
def calibrated(visitor, client):
    if not client.state().calibrated:
        assert finish(visitor, send(visitor)).status == GoalStatus.STATUS_SUCCEEDED


def test_a_goal_left_at_its_defaults_calibrates_with_feedback_and_a_report(visitor):
    feedback = []
    answer = finish(visitor, send(visitor, feedback.append))
    assert answer.status == GoalStatus.STATUS_SUCCEEDED
    assert [target.problem for target in answer.result.report.targets] == [""] * 9
    assert {sent.feedback.cue.step_count for sent in feedback} == {9}
    visitor.app.until(lambda: visitor.state.calibrated and not visitor.state.routine and not visitor.cue.step_count)
    assert visitor.settled_point((0.25, 0.7)) == pytest.approx((0.25, 0.7), abs=NEAR)


@pytest.mark.usefixtures("calibrated")
def test_a_second_client_is_busy_and_cancelling_keeps_the_old_calibration(visitor, client):
    app, before = visitor.app, client.state()
    goal = send(visitor, routine="grid16")
    app.until(lambda: visitor.cue.step >= 2, visitor.follow_topic)
    second = app.reply(send(visitor).get_result_async())
    assert (second.status, second.result.status.code) == (GoalStatus.STATUS_ABORTED, Status.BUSY)
    assert app.calibration("reset").status.code == Status.BUSY
    assert client.state().routine == "grid16"
    app.reply(goal.cancel_goal_async())
    answer = app.reply(goal.get_result_async())
    assert (answer.status, answer.result.status.code) == (GoalStatus.STATUS_CANCELED, Status.CANCELLED)
    assert client.state() == before


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"routine": "points"}, Status.NO_SAMPLES),
        ({"routine": "points", "points": [ScreenPoint(x=math.nan)]}, Status.BAD_REQUEST),
        ({"routine": "points", "points": [ScreenPoint(y=math.inf)]}, Status.BAD_REQUEST),
        ({"routine": "record"}, Status.BAD_REQUEST),
    ],
)
def test_a_bad_goal_is_aborted_with_a_named_code(visitor, fields, code):
    answer = visitor.app.reply(send(visitor, **fields).get_result_async())
    assert (answer.status, answer.result.status.code) == (GoalStatus.STATUS_ABORTED, code)


def test_deactivating_the_node_ends_its_routine(visitor):
    app, goal = visitor.app, send(visitor)
    app.until(lambda: visitor.state.routine)
    assert app.transition("calibration", "deactivate")
    assert app.reply(goal.get_result_async()).result.status.code == Status.CANCELLED
    assert app.reply(send(visitor).get_result_async()).result.status.code == Status.INACTIVE
    assert app.transition("calibration", "activate")


def test_a_named_client_owns_what_it_started(visitor):
    app = visitor.app
    assert app.calibration("start", client="arm").status.code == Status.OK
    assert {app.calibration(verb, client="tablet").status.code for verb in ("start", "collect", "fit")} == {Status.BUSY}
    assert app.calibration("fit", client="arm").status.code == Status.NO_SAMPLES


def test_an_error_in_the_display_cancels_the_routine(visitor, client):
    with pytest.raises(ZeroDivisionError):
        client.calibrate(lambda _: 1 / 0)
    visitor.app.until(lambda: not client.state().routine)


@pytest.mark.usefixtures("calibrated")
def test_the_client_clicks_saves_lists_and_deletes(visitor, client):
    point, name = (0.3, 0.4), "../a/b"
    visitor.settled_point(point)
    assert while_looking(visitor, lambda: visitor.look(point), lambda: client.click(point))
    assert client.state().clicks == 1
    client.forget_clicks()
    client.save(name)
    assert (client.state().clicks, client.state().profile_name, client.profiles()) == (0, name, [name])
    client.delete(name)
    assert not list(visitor.app.folder.rglob("*.npz"))
    with pytest.raises(CalibrationError) as caught:
        client.load(name)
    assert caught.value.code is ErrorCode.NO_PROFILE


@pytest.mark.usefixtures("calibrated")
def test_the_state_is_that_of_the_face_in_view(visitor, client):
    app, face = visitor.app, stranger().images[0]
    for rgb, expected in [(face, False), (face * 0, True), (face, False)]:
        app.until(lambda expected=expected: visitor.state.calibrated is expected, partial(visitor.show, rgb))
    client.reset(everyone=True)


def test_a_client_with_no_tracker_says_so(visitor):
    with GazeClient("/nobody", timeout_s=0.2) as lonely, pytest.raises(CalibrationError, match="tracker running"):
        lonely.profiles()


def test_a_kill_during_a_recording_leaves_the_steps_so_far(app):
    visitor, action = Visitor(app), ActionClient(app.node, Calibrate, "calibration/run")
    process = app.run("tracker", session_dir=app.folder / "sessions", **SETTINGS)
    app.until(lambda: action.server_is_ready() and visitor.state, visitor.follow_topic)
    action.send_goal_async(Calibrate.Goal(routine="record", consent=True))
    app.until(lambda: visitor.cue.step >= 2 and list(app.folder.glob("sessions/*.npz")), visitor.follow_topic)
    process.popen.kill()
    process.popen.wait()
    action.destroy()
    [session] = map(load_session, app.folder.glob("sessions/*.npz"))
    assert len(session.samples) >= SETTINGS["samples_per_target"]
    assert session.traits["complete"] is False


def test_the_examples_calibrate_a_visitor_and_let_them_choose(visitor):
    app = visitor.app
    example = app.start(sys.executable, ROOT / "examples/calibrate.py")
    app.until(lambda: example.popen.poll() is not None, visitor.follow_topic)
    assert example.wait() == 0
    assert "target 0.900 0.100" in example.log
    assert re.search(r"^(good|fair): \d\.\d degrees$", example.log, re.MULTILINE)

    example = app.start(sys.executable, ROOT / "examples/choose.py")
    app.until(lambda: example.popen.poll() is not None, lambda: visitor.look((0.8, 0.5)))
    assert example.wait() == 0
    assert "You chose right." in example.log


@pytest.mark.parametrize("example", sorted((ROOT / "examples").glob("*.py")), ids=lambda path: path.name)
def test_the_docs_show_each_example_as_it_is(example):
    # Intel's network is too long to print, so it is linked.
    shown = f"(../examples/{example.name})" if example.name == "intel_network.py" else example.read_text()
    assert any(shown in page.read_text() for page in (ROOT / "docs").glob("*.md"))
