"""A camera's password and the page's token are used, and never shown."""

import threading
import urllib.error
import urllib.request
from http.cookiejar import CookieJar
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from re import search

import pytest
from diagnostic_msgs.msg import DiagnosticArray
from machines import node
from rcl_interfaces.msg import Log, ParameterEvent
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import parameter_value_to_python

from emc_gaze_ros.graph import EXIT_BAD_SETTINGS

TOKEN = "hush-0123456789abcdef"


class Refusing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_error(404)

    def log_message(self, *_):
        pass


@pytest.fixture
def camera():
    with ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def get(app, owner, name):
    return parameter_value_to_python(app.call(GetParameters, f"{owner}/get_parameters", names=[name]).values[0])


def test_a_url_is_opened_whole_and_shown_by_its_host(app, camera):
    topics = {"/rosout": Log, "/parameter_events": ParameterEvent, "/diagnostics": DiagnosticArray}
    logs, events, _ = heard = [app.record(kind, topic) for topic, kind in topics.items()]
    host = f"127.0.0.1:{camera.server_port}"
    process = app.run("camera", "--log-level", "debug", source=f"http://ada:hush@{host}/hush?pwd=hush")
    app.until(lambda: "/hush?pwd=hush" in camera.asked)
    assert get(app, "camera", "source") == f"http://{host}/***"

    def changed():
        return [p.name for event in events if app.namespace in event.node for p in event.changed_parameters]

    app.until(lambda: "source" in changed(), lambda: app.set("camera", source=f"http://{host}/v?new=hush"))
    app.until(lambda: "/v?new=hush" in camera.asked)
    # As `ros2 param dump` and `load` would.
    assert app.set("camera", source=get(app, "camera", "source"), frame_id="other").successful
    camera.asked.clear()
    app.until(lambda: len(camera.asked) >= 2)
    assert set(camera.asked) == {"/v?new=hush"}
    refused = [app.set("camera", source=value) for value in (f"ada:hush@{host}", ["http://ada:hush@camera"])]
    assert not any(result.successful for result in refused)

    app.until(lambda: all(heard) and any("Cannot open" in log.msg for log in logs))
    assert "hush" not in f"{heard} {refused} {get(app, 'camera', 'source')} {process.log}"


def test_the_token_opens_the_page_and_cannot_be_read(app):
    events = app.record(ParameterEvent, "/parameter_events")
    process = app.run("web", web_token=f"first-{TOKEN}", web_port=0, autostart=False)
    assert get(app, "web", "web_token") == "(hidden)"
    app.until(
        lambda: any(p.name == "web_token" for event in events for p in event.changed_parameters),
        lambda: app.set("web", web_token=TOKEN),
    )
    assert app.transition("web", "configure")
    assert app.transition("web", "activate")
    url = search(r"http://[\d.:]+", process.log)[0]
    browser = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(CookieJar())
    )
    with pytest.raises(urllib.error.HTTPError, match="403"):
        browser.open(f"{url}/?token=(hidden)")
    assert browser.open(f"{url}/?token={TOKEN}").status == 200
    assert "hush" not in f"{events} {get(app, 'web', 'web_token')} {process.log}"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["source:=rtsp://ada:hush@127.0.0.1/"], "-p source:=VALUE"),
        (["--", f"web_token:={TOKEN}"], "-p web_token:=VALUE"),
        (["rtsp://ada:hush@127.0.0.1/"], "ROS cannot start"),
        (["-p", "source:=[ada:hush@127.0.0.1"], "a URL must start like"),
    ],
    ids=["no -p", "no --ros-args", "no name", "not YAML"],
)
def test_a_mistyped_command_is_refused_without_its_secret(app, arguments, cause):
    process = app.start(*node("camera", app.namespace), *arguments)
    assert process.wait() == EXIT_BAD_SETTINGS
    assert cause in process.log
    assert "hush" not in process.log


def test_a_token_that_yaml_takes_for_a_number_is_refused_without_being_shown(app):
    params_file = app.folder / "params.yaml"
    params_file.write_text("/**:\n  ros__parameters:\n    web_token: 1234567890123456\n")
    process = app.run("web", "--params-file", str(params_file))
    assert process.wait() == EXIT_BAD_SETTINGS
    assert "web_token must be text" in process.log
    assert "1234567890123456" not in process.log
