"""HTTP: the page's files, a stream of events, and commands."""

import json
import socket
import threading
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import asdict
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qs

from emc_gaze.errors import CalibrationError, ErrorCode, GazeError, SettingsError
from emc_gaze.web.access import Access
from emc_gaze.web.commands import Client, call, request_from_json
from emc_gaze.web.feed import Feed
from emc_gaze.web.settings import WebSettings
from emc_gaze.web.state import PageState

_FOLDERS = ("ros", "screens")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_MAX_BODY_BYTES = 16384
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class PageServer(ThreadingTCPServer):
    """Serves on threads of its own, from its creation until `close`. `folder` is the project's `web` folder."""

    allow_reuse_address = daemon_threads = True
    request_queue_size = 32

    def __init__(self, settings: WebSettings, folder: Path, client: Client, feed: Feed) -> None:
        self.client, self.feed, self.state = client, feed, PageState(feed)
        # Requests are looked up in this table, and never become paths.
        self.files = {
            f"/{name}/{path.name}": path
            for name in _FOLDERS
            for path in (folder / name).iterdir()
            if path.suffix in _TYPES
        }
        self.files["/"] = folder / "ros" / "index.html"
        host = settings.web_host
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host, settings.web_port), _Handler)
        except OSError as error:
            raise SettingsError(
                f"Cannot serve the page on {host}, port {settings.web_port}: {error.strerror}. Set another web_port."
            ) from error
        port = self.server_address[1]
        self.url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        self.access = Access(settings.web_token, port)
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()

    def close(self) -> None:
        self.feed.close()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    server: PageServer
    timeout = 30
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with suppress(ConnectionError, TimeoutError):  # that is how a page leaves
            super().handle()

    def log_message(self, *_: Any, **__: Any) -> None:
        """A request's line may hold the token."""

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        if not self._admit(parse_qs(query).get("token", [""])[0]):
            return
        if path == "/api/events":
            self._begin(HTTPStatus.OK, "text/event-stream")
            with closing(self.server.feed.watch()) as events:
                for event in events:
                    self.wfile.write(event)
        elif (file := self.server.files.get(path)) is not None:
            self._begin(HTTPStatus.OK, _TYPES[file.suffix])
            self.wfile.write(file.read_bytes())
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")

    def do_POST(self) -> None:
        """The answer is lines of JSON: a routine's cues, then one `result` or `error`."""
        if not self._admit() or (body := self._read_json()) is None:
            return
        self._begin(HTTPStatus.OK, "application/x-ndjson")
        client, command = self.server.client, self.path.removeprefix("/api/")
        try:
            if command == "run":
                request = request_from_json(body)
                # A page that leaves makes the next write fail, which cancels its routine and nobody else's.
                report = client.run(request, lambda cue: self._line(cue=asdict(cue)))
                if report.kind != "recording":
                    self.server.state.note_check(report.accuracy_deg if report.kind == "validation" else None)
                result: object = asdict(report)
            else:
                result = call(client, self.server.state, command, body)
            self._line(result=result)
        except GazeError as error:
            code = error.code if isinstance(error, CalibrationError) else ErrorCode.BAD_REQUEST
            self._line(error={"code": code.name, "message": str(error)})

    def _admit(self, token: str = "") -> bool:
        access = self.server.access
        if reason := access.foreign(self.headers, self.connection.getsockname()[0]):
            self._refuse(HTTPStatus.FORBIDDEN, reason)
        elif token and (cookie := access.cookie_for(token)):
            self._begin(HTTPStatus.SEE_OTHER, "text/plain", {"Set-Cookie": cookie, "Location": "/"})
        elif access.admits(self.headers):
            return True
        else:
            self._refuse(HTTPStatus.FORBIDDEN, "This page needs its token. Open /?token= followed by web_token.")
        return False

    def _read_json(self) -> dict[str, Any] | None:
        with suppress(ValueError, RecursionError):
            size_bytes = int(self.headers.get("Content-Length", ""))
            if self.headers.get_content_type() == "application/json" and 0 <= size_bytes <= _MAX_BODY_BYTES:
                body = json.loads(self.rfile.read(size_bytes))
                if isinstance(body, dict):
                    return body
        self._refuse(HTTPStatus.BAD_REQUEST, f"Send one application/json object of at most {_MAX_BODY_BYTES} bytes.")
        return None

    def _begin(self, status: HTTPStatus, content_type: str, extra: Mapping[str, str] | None = None) -> None:
        self.send_response(status)
        for name, value in {"Content-Type": f"{content_type}; charset=utf-8", **_HEADERS, **(extra or {})}.items():
            self.send_header(name, value)
        self.end_headers()

    def _line(self, **entry: object) -> None:
        self.wfile.write(json.dumps(entry).encode() + b"\n")

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        self._begin(status, "text/plain")
        self.wfile.write(reason.encode())
