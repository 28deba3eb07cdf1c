"""The topics on which a calibration outlives its node: in another node's memory, or in a bag."""

import itertools
import secrets
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from rclpy.clock import Clock, ClockType
from rclpy.qos import DurabilityPolicy, QoSProfile

from emc_gaze.calibration.conductor import Conductor
from emc_gaze.calibration.replay.events import Event
from emc_gaze.calibration.replay.memory import Memoriser, Restorer
from emc_gaze.calibration.replay.repeater import Replay
from emc_gaze.faces.face import Face
from emc_gaze.messages.decode import EVENTS, MEMORY, event_from_msg, memory_from_msg
from emc_gaze.messages.encode import event_fields, memory_fields
from emc_gaze_msgs.msg import CalibrationEvent, CalibrationMemory
from emc_gaze_ros.links import LATCHED
from emc_gaze_ros.messages.common import message_of
from emc_gaze_ros.stage import StageNode

BACKUP = "calibration/backup"
EVENTS_DEPTH = 64
_BACKUP_CHECK_S = 1.0
# Deep enough that the node's own memory does not push a bag's out of the queue.
_RECORDED = QoSProfile(depth=8, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Backup:
    """Holds the calibration node's memory in another node, for `forget_after_s` after the calibration node has died."""

    def __init__(self, node: StageNode) -> None:
        self._node = node
        self._publisher = node.create_publisher(CalibrationMemory, BACKUP, LATCHED)
        self._is_current = False  # whether the memory last heard is the one that is held
        self._current_s: float | None = None  # when it was last that of a living node; None while nothing is held
        node.create_subscription(CalibrationMemory, MEMORY, self._on_memory, LATCHED)
        node.create_timer(_BACKUP_CHECK_S, self._expire, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _on_memory(self, message: CalibrationMemory) -> None:
        # What a restarted node starts with must not replace what it is about to get back.
        self._is_current = not message.initial
        if self._is_current:
            self._publisher.publish(message)
            self._current_s = time.monotonic()

    def _expire(self) -> None:
        node = self._node
        if self._current_s is None:
            return
        if self._is_current and node.count_publishers(node.resolve_topic_name(MEMORY)):
            self._current_s = time.monotonic()
        elif time.monotonic() - self._current_s > node.settings.forget_after_s:
            # An empty memory would take the profile of its parameters from a node that starts later.
            node.destroy_publisher(self._publisher)
            self._publisher, self._current_s = node.create_publisher(CalibrationMemory, BACKUP, LATCHED), None


class MemoryTopics:
    """The calibration node's side. On simulated time it also repeats what a bag has on the same topics."""

    def __init__(self, node: StageNode, on_restored: Callable[[], None]) -> None:
        self._node, self._on_restored = node, on_restored
        self._replay: Replay | None = None
        self._source, self._serials = secrets.token_hex(8), itertools.count()
        self._events = node.create_publisher(CalibrationEvent, EVENTS, EVENTS_DEPTH)
        self._memories = node.create_publisher(CalibrationMemory, MEMORY, LATCHED)
        self._first_serials: set[int] | None = None
        self._initial = True
        self._faces: list[Face] = []
        self._stamp_s = 0.0

    def configure(self, conductor: Conductor) -> None:
        self._conductor = conductor
        self._memoriser = Memoriser(conductor.calibrator, self._source, self._serials)
        self._initial = self._first_serials is None
        conductor.calibrator.on_event = self._publish_event
        self.publish()

    def activate(self) -> None:
        if self._initial:
            self._node.subscribe(CalibrationMemory, BACKUP, self._on_backup, LATCHED)
        if self._node.get_parameter("use_sim_time").value:
            self._node.subscribe(CalibrationEvent, EVENTS, self._on_recorded, EVENTS_DEPTH)
            self._node.subscribe(CalibrationMemory, MEMORY, self._on_recorded, _RECORDED)
            self._replay = Replay(self._conductor)

    def see(self, faces: list[Face], stamp_s: float, now_s: float) -> None:
        self._faces, self._stamp_s = faces, stamp_s
        if self._replay:
            self._replay.see(faces, stamp_s, now_s)

    def see_nobody(self) -> None:
        self._faces = []

    def publish(self) -> bool:
        """Publishes the memory, if it has changed."""
        memory = self._memoriser.changed(self._faces, self._stamp_s)
        if memory is not None:
            serials = {kept.serial for kept in memory.profiles}
            self._first_serials = serials if self._first_serials is None else self._first_serials
            self._initial &= serials == self._first_serials
            self._memories.publish(message_of(CalibrationMemory, memory_fields(memory) | {"initial": self._initial}))
        return memory is not None

    def _publish_event(self, event: Event) -> None:
        if self._events.get_subscription_count():
            fields = event_fields(replace(event, stamp_s=self._stamp_s), self._source)
            self._events.publish(message_of(CalibrationEvent, fields))

    def _on_backup(self, message: CalibrationMemory) -> None:
        if self._initial and self._replay:
            self._on_recorded(message)
        elif self._initial:
            self._initial = False
            profiles = Restorer(self._conductor.calibrator).restore(memory_from_msg(message))
            self._node.get_logger().info(f"Calibrations taken back from before the restart: {len(profiles)}.")
            self._on_restored()

    def _on_recorded(self, message: Any) -> None:
        if self._replay and message.source != self._source:
            self._initial = False
            self._replay.add((event_from_msg if isinstance(message, CalibrationEvent) else memory_from_msg)(message))
