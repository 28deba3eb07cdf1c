"""An executor that a camera's frames can go around.

rclpy builds its wait set anew after each wake-up. With five nodes' services in it, that costs more than finding a face.
"""

import threading
from collections.abc import Callable
from typing import Any

from rclpy.executors import SingleThreadedExecutor


class TurnTakingExecutor(SingleThreadedExecutor):
    """Its owner has the turn, except while it waits for work. So no two callbacks ever run at once."""

    def __init__(self) -> None:
        super().__init__()
        self._turn, self._next_in_line = threading.Lock(), threading.Lock()
        self._turn.acquire()
        self._ended = False
        self._wakes: list[threading.Event] = []

    def shortcut(self, callback: Callable[[], None]) -> Callable[[], None]:
        """A trigger for any thread, like a guard condition's. `callback` runs on a thread of its own, in its turn."""
        self._wakes.append(wake := threading.Event())

        def serve() -> None:
            while wake.wait() and not self._ended:
                self._take_turn()
                try:
                    wake.clear()
                    if self._ended:
                        return
                    callback()
                finally:
                    self._turn.release()

        threading.Thread(target=serve, name="frames", daemon=True).start()
        return wake.set

    def wait_for_ready_callbacks(self, *arguments: Any, **options: Any) -> Any:
        self._turn.release()
        try:
            return super().wait_for_ready_callbacks(*arguments, **options)
        finally:
            self._take_turn()

    def end_shortcuts(self) -> None:
        """Call it once, when the executor will not spin again."""
        self._ended = True
        for wake in self._wakes:
            wake.set()
        self._turn.release()

    def _take_turn(self) -> None:
        # A plain lock is unfair: frames that come too fast would keep the services out.
        with self._next_in_line:
            self._turn.acquire()
