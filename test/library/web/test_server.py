import json
import shutil
from http.client import HTTPConnection
from pathlib import Path

import pytest

from emc_gaze.errors import SettingsError
from emc_gaze.estimation.folders import SHIPPED_DIR
from emc_gaze.web.feed import Feed
from emc_gaze.web.live import LiveView
from emc_gaze.web.server import PageServer
from emc_gaze.web.settings import WebSettings

WEB = Path(__file__).resolve().parents[3] / "web"
JSON = {"Content-Type": "application/json"}
TOKEN = "a token of some length é"


@pytest.fixture
def serve():
    """No request in this file may get as far as the tracker, so there is no client."""
    servers = []

    def start(**settings):
        servers.append(PageServer(WebSettings(**{"web_port": 0} | settings), WEB, None, Feed()))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


def ask(server, path="/", headers=None, body=None):
    connection = HTTPConnection(*server.server_address, timeout=60)
    connection.request("GET" if body is None else "POST", path, body, headers or {})
    return connection.getresponse()


def test_the_default_address_is_loopback_8765():
    assert (WebSettings().web_host, WebSettings().web_port) == ("127.0.0.1", 8765)


@pytest.mark.parametrize("headers", [{}, {"Host": "localhost:9000", "Origin": "http://localhost:9000"}])
def test_the_page_is_served_under_a_loopback_name_and_may_load_nothing_else(serve, headers):
    response = ask(serve(), headers=headers)
    assert b"<title>emc_gaze</title>" in response.read()
    assert response.getheader("Content-Security-Policy").startswith("default-src 'self';")


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "127.0.0.1.other.example:8765"},
        {"Host": "["},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
    ],
)
def test_a_foreign_host_or_origin_is_refused(serve, headers):
    server = serve()
    for path, body in [("/", None), ("/api/events", None), ("/api/reset", b"")]:
        assert ask(server, path, JSON | headers, body).status == 403


@pytest.mark.parametrize("path", ["/../pyproject.toml", "/ros/../../pyproject.toml", "/ros/", "/ros/%2e%2e/x"])
def test_only_the_pages_own_files_are_served(serve, path):
    assert ask(serve(), path).status == 404


@pytest.mark.parametrize("settings", [{"web_host": "0.0.0.0"}, {"web_host": "::", "web_token": "short"}])
def test_a_wider_address_needs_a_token(settings):
    with pytest.raises(SettingsError, match="web_token"):
        WebSettings(**settings)


def test_with_a_token_only_its_cookie_admits(serve):
    server = serve(web_token=TOKEN)
    assert {ask(server, path).status for path in ("/", "/api/events", "/?token=wrong")} == {403}
    assert ask(server, "/api/reset", JSON, b"").status == 403
    welcome = ask(server, "/?token=a+token+of+some+length+%C3%A9")
    assert (welcome.status, welcome.getheader("Location")) == (303, "/")
    cookie = {"Cookie": "other=1; " + welcome.getheader("Set-Cookie").split(";")[0]}
    assert ask(server, headers=cookie).status == 200
    assert ask(server, headers=cookie | {"Host": "other.example"}).status == 403


def test_a_port_in_use_is_named(serve):
    with pytest.raises(SettingsError, match="another web_port"):
        serve(web_port=serve().server_address[1])


@pytest.mark.parametrize(("headers", "body"), [(JSON, b"{"), (JSON, b"[]"), (JSON, b"\xff"), ({}, b"")])
def test_a_body_that_is_no_json_object_is_refused(serve, headers, body):
    assert ask(serve(), "/api/reset", headers, body).status == 400


@pytest.mark.parametrize(
    ("command", "body", "cause"),
    [
        ("run", {"routin": "grid9"}, "Did you mean 'routine'"),
        ("run", {"consent": "no"}, "must be of type bool"),
        ("run", {"redo": [-1]}, "whole numbers"),
        ("run", {"screen": {"width_px": 1e30}}, "under a million"),
        ("run", {"screen": {"width_m": float("nan")}}, "positive number"),
        ("save", {"name": "a\0b"}, "printable"),
        ("load", {}, "must be of type str"),
        ("click", {"point": [1]}, "2 finite numbers"),
        ("sav", {}, "Did you mean 'save'"),
    ],
)
def test_a_bad_command_gets_a_sentence(serve, command, body, cause):
    error = json.load(ask(serve(), f"/api/{command}", JSON, json.dumps(body)))["error"]
    assert error["code"] == "BAD_REQUEST"
    assert cause in error["message"]


def test_a_watcher_gets_the_latest_values_and_leaves_no_picture_behind():
    feed = Feed()
    feed.publish("state", 1, lasting=True)
    assert not LiveView(feed).wants_image(0)
    watcher = feed.watch()
    next(watcher)
    assert LiveView(feed).wants_image(0)
    feed.publish("preview", "old")
    feed.publish("preview", "new")
    assert next(watcher) == b'event: state\ndata: 1\n\nevent: preview\ndata: "new"\n\n'
    watcher.close()
    later = feed.watch()
    next(later)
    assert next(later) == b"event: state\ndata: 1\n\n"


@pytest.mark.parametrize(
    ("choice", "fine", "shown"),
    [("auto", True, True), ("auto", False, False), ("always", False, True), ("never", True, False)],
)
def test_the_preview_follows_the_model_unless_it_is_set_and_the_page_is_told(tmp_path, choice, fine, shown):
    folder = shutil.copytree(SHIPPED_DIR / "multirate", tmp_path / "model")
    manifest = json.loads((folder / "model.json").read_text())
    if not fine:
        del manifest["branches"]["fine"]
    (folder / "model.json").write_text(json.dumps(manifest))
    feed = Feed()
    watcher = feed.watch()
    next(watcher)
    view = LiveView(feed, preview=WebSettings(web_preview=choice).shows_preview(str(folder)))
    view.show_gazes([], 0)
    assert view.wants_image(0) is shown
    assert json.loads(next(watcher).split(b"data: ")[1])["preview"] is shown
