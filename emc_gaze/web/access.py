"""Who may see the camera: this page, under this machine's own names, with the token if there is one."""

import hashlib
import hmac
import socket
from email.message import Message
from urllib.parse import urlsplit

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")


class Access:
    def __init__(self, token: str, port: int) -> None:
        self._token = token
        # Browsers share cookies between the ports of a host.
        self._cookie = f"emc_gaze_{port}={hashlib.sha256(token.encode()).hexdigest()}"
        machine = socket.gethostname().lower()
        self._names = (*_LOOPBACK_NAMES, machine, f"{machine}.local") if token else _LOOPBACK_NAMES

    def foreign(self, headers: Message, local_address: str) -> str | None:
        """Why a request is not this page's own, if it is not. Another site's name may resolve to this machine."""
        host = headers.get("Host", "")
        try:
            name = urlsplit(f"//{host}").hostname
        except ValueError:
            name = None
        if "@" in host or name not in (*self._names, local_address):
            return "This server does not answer to that Host. Use the address that the web node logged."
        if headers.get("Origin", f"http://{host}") != f"http://{host}":
            return "Requests from another Origin are refused."
        # A link from elsewhere may open the page, but another page may not embed any of it.
        if headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and headers.get("Sec-Fetch-Dest") != "document":
            return "Requests from another site are refused."
        return None

    def admits(self, headers: Message) -> bool:
        cookies = headers.get("Cookie", "").split(";")
        return not self._token or any(_same(cookie.strip(), self._cookie) for cookie in cookies)

    def cookie_for(self, token: str) -> str | None:
        """The Set-Cookie value that the right token earns."""
        return f"{self._cookie}; HttpOnly; SameSite=Lax; Path=/" if _same(token, self._token) else None


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())
