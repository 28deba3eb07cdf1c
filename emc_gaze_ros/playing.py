"""Plays a bag on a thread of its own, since it spends its time waiting."""

import posixpath
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

import cv2
import numpy as np
from builtin_interfaces.msg import Time
from rclpy.publisher import Publisher
from rosgraph_msgs.msg import Clock

from emc_gaze.bags import types
from emc_gaze.bags.reader import Bag, Record, Role
from emc_gaze.camera.images import MIN_SIDE_PX
from emc_gaze.errors import StorageError
from emc_gaze.messages.decode import COMPRESSED, stamp_s
from emc_gaze.messages.encode import image_fields
from emc_gaze_ros.options import Options

_TICK_S = 0.02
_PROBE_S = 0.2
_ANSWER_S = 5.0  # a frame that is refused gets no answer
_MAX_LATE_S = 0.5
_DISCOVERY_S = 3.5  # Fast DDS may find an app that already runs only at its next announcement, 3 s on


def played_image_topic(bag: Bag) -> str:
    """Empty for a bag of faces. It keeps the recorded name's end, which says whether the images are rectified."""
    if bag.frames_role is Role.FACES:
        return ""
    name = posixpath.basename(bag.frames_topic.removesuffix(COMPRESSED)) or Role.IMAGES.topic
    return f"bag/{name}{COMPRESSED * (bag.frames_kind == types.COMPRESSED_IMAGE)}"


class Playing(threading.Thread):
    """Messages go out as today's types, whichever release recorded them. Callbacks run on this thread."""

    def __init__(
        self,
        bag: Bag,
        options: Options,
        publishers: Mapping[Role, Publisher],
        clock: Publisher,
        *,
        on_waiting: Callable[[], None],
        on_end: Callable[[int], None],  # the frames that were played
    ) -> None:
        super().__init__(name="playing", daemon=True)
        self._bag, self._options, self._publishers, self._clock = bag, options, publishers, clock
        self._on_waiting, self._on_end = on_waiting, on_end
        self._closing, self._answered = threading.Event(), threading.Event()
        self._awaited_s: float | None = None
        self._frames = 0

    def hear(self, header: Any) -> None:
        """Call it for each frame that has come out of the graph."""
        if stamp_s(header) == self._awaited_s:
            self._answered.set()

    def close(self) -> None:
        self._closing.set()
        self._answered.set()
        self.join()

    def run(self) -> None:
        try:
            self._wait_for_graph()
            self._play()
            while self._options.loop and self._frames and not self._closing.is_set():
                self._play()
            self._wait_for_answer(_ANSWER_S)
        finally:
            self._on_end(self._frames)

    def _wait_for_graph(self) -> None:
        """Only a frame that comes out at the end shows that every link is up, so empty ones go in until one does."""
        info, frames = self._bag.first(Role.CAMERA_INFO), self._publishers[self._bag.frames_role]
        blank = _blank_frame(self._bag.frames_kind)
        ready, discovered_s = False, time.monotonic() + _DISCOVERY_S
        while not ready and not self._closing.is_set():
            if info:  # it follows the image that it describes
                self._publishers[Role.CAMERA_INFO].publish(info.serialised())
            self._expect(0.0)
            frames.publish(blank)
            ready = self._wait_for_answer(_PROBE_S) and self._is_heard()
            if not ready:
                self._on_waiting()
                self._closing.wait(_TICK_S)
        self._closing.wait(discovered_s - time.monotonic())

    def _is_heard(self) -> bool:
        needed = self._publishers.keys() & {Role.CAMERA_INFO, Role.EVENTS, Role.MEMORY}
        return all(self._publishers[role].get_subscription_count() for role in needed)

    def _play(self) -> None:
        rate, frames_role, first_frame = self._options.bag_rate, self._bag.frames_role, self._frames
        zero: tuple[int, float] | None = None  # a moment of the bag, and when it was played
        for record in self._bag.records(*(self._publishers.keys() - {frames_role})):
            if rate and zero:
                zero = self._wait_until(record.time_ns, zero)
            if self._closing.is_set():
                return
            if record.role is frames_role and self._frames == first_frame:
                zero = record.time_ns, time.monotonic()
            if zero:
                self._tell_time(record.time_ns)
            try:
                if record.role is frames_role:
                    self._send_frame(record)
                else:
                    self._publishers[record.role].publish(record.serialised())
            except StorageError as error:  # no subscriber could read it either
                if (note := f"{error} Such messages were left out.") not in self._bag.notes:
                    self._bag.notes.append(note)

    def _send_frame(self, record: Record) -> None:
        self._frames += 1
        self._expect(stamp_s(record.message().header))
        self._publishers[record.role].publish(record.serialised())
        if not self._options.bag_rate:
            self._wait_for_answer(_ANSWER_S)

    def _wait_until(self, time_ns: int, zero: tuple[int, float]) -> tuple[int, float]:
        """Keeps the clock going meanwhile. After a stall it starts afresh, rather than rush to catch up."""
        rate = self._options.bag_rate
        while (left_s := zero[1] + (time_ns - zero[0]) * 1e-9 / rate - time.monotonic()) > 0:
            self._tell_time(time_ns - round(left_s * rate * 1e9))
            if self._closing.wait(min(left_s, _TICK_S)):
                break
        return (time_ns, time.monotonic()) if left_s < -_MAX_LATE_S else zero

    def _tell_time(self, time_ns: int) -> None:
        sec, nanosec = divmod(time_ns, 10**9)
        self._clock.publish(Clock(clock=Time(sec=sec, nanosec=nanosec)))

    def _expect(self, frame_stamp_s: float) -> None:
        self._awaited_s = frame_stamp_s
        self._answered.clear()

    def _wait_for_answer(self, timeout_s: float) -> bool:
        return not self._closing.is_set() and self._answered.wait(timeout_s)


def _blank_frame(kind: str) -> bytes:
    grey = np.full((MIN_SIDE_PX, MIN_SIDE_PX, 3), 128, np.uint8)
    contents = {types.IMAGE: image_fields(grey), types.COMPRESSED_IMAGE: {"data": cv2.imencode(".png", grey)[1]}}
    return bytes(types.serialised(kind, contents.get(kind, {})))
