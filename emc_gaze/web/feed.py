"""The latest value of each event, for any number of watchers. A slow watcher skips values, and holds nobody up."""

import json
import threading
from collections.abc import Generator

_HEARTBEAT_S = 1.0  # only a write finds out that a watcher has gone


class Feed:
    def __init__(self) -> None:
        self.watchers = 0
        self._changed = threading.Condition()
        self._latest: dict[str, bytes] = {}
        self._lasting: set[str] = set()
        self._closed = False

    def publish(self, name: str, value: object, *, lasting: bool = False) -> None:
        """A `lasting` value also greets watchers who come later."""
        event = f"event: {name}\ndata: {json.dumps(value)}\n\n".encode()
        with self._changed:
            if lasting:
                self._lasting.add(name)
            if lasting or self.watchers:
                self._latest[name] = event
                self._changed.notify_all()

    def watch(self) -> Generator[bytes, None, None]:
        """Server-sent events, until the feed or the generator is closed."""
        sent: dict[str, bytes] = {}

        def unsent() -> dict[str, bytes]:
            return {name: event for name, event in self._latest.items() if event is not sent.get(name)}

        with self._changed:
            self.watchers += 1
        try:
            yield b"retry: 1000\n\n"
            while not self._closed:
                with self._changed:
                    self._changed.wait_for(lambda: self._closed or unsent(), _HEARTBEAT_S)
                    events = unsent()
                sent |= events
                yield b"".join(events.values()) or b":\n\n"
        finally:
            with self._changed:
                self.watchers -= 1
                if not self.watchers:  # the next watcher must not get an old picture
                    self._latest = {name: event for name, event in self._latest.items() if name in self._lasting}

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
