"""/diagnostics: each stage's rate, latency and lost frames. Nothing is measured while nobody subscribes."""

import time
from collections.abc import Mapping
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.clock import Clock, ClockType
from std_msgs.msg import Header

from emc_gaze.camera.flow import FlowMeter
from emc_gaze.messages.decode import stamp_s
from emc_gaze_ros.links import FACES, FEATURES, GAZES, IMAGE, RAW_GAZES, Handover, Listener, advertise
from emc_gaze_ros.stage import StageNode

_PERIOD_S = 1.0
_MAX_DROPPED_SHARE = 0.1
_OUTPUTS = {
    "camera": IMAGE.topic,
    "landmarks": FACES.topic,
    "estimator": FEATURES.topic,
    "calibration": RAW_GAZES.topic,
    "smoother": GAZES.topic,
}


class _Probe:
    def __init__(self, node: StageNode, listeners: list[Listener[Any]]) -> None:
        self._node, self._listeners = node, listeners
        self._meter, self._dropped = FlowMeter(), 0

    def attach(self) -> None:
        self._meter, self._dropped = FlowMeter(), 0
        self._listeners.insert(0, self._on_frame)  # First, since the later stages run inside the others.

    def detach(self) -> None:
        self._listeners.remove(self._on_frame)

    def status(self, elapsed_s: float) -> DiagnosticStatus:
        node, flow = self._node, self._meter.take(elapsed_s)
        namespace = node.get_namespace().strip("/")
        status = DiagnosticStatus(name=f"{namespace}: {node.get_name()}", hardware_id=namespace, message="Running.")
        if not node.active:
            status.level, status.message = DiagnosticStatus.WARN, "Not active."
        elif flow is None:
            status.level, status.message = DiagnosticStatus.ERROR, "No frames."
        else:
            self._dropped += flow.dropped
            if flow.dropped_share > _MAX_DROPPED_SHARE:
                status.level, status.message = DiagnosticStatus.WARN, f"{flow.dropped_share:.0%} of frames are lost."
            status.values = [
                KeyValue(key="rate_hz", value=f"{flow.rate_hz:.1f}"),
                KeyValue(key="latency_ms", value=f"{1000 * flow.latency_s:.1f}"),
                KeyValue(key="worst_latency_ms", value=f"{1000 * flow.worst_latency_s:.1f}"),
                KeyValue(key="dropped", value=str(flow.dropped)),
                KeyValue(key="dropped_in_all", value=str(self._dropped)),
            ]
        return status

    def _on_frame(self, _: object, header: Header) -> None:
        self._meter.add(stamp_s(header), self._node.get_clock().now().nanoseconds * 1e-9)


class Diagnostics:
    """One for each process, since every timer and publisher adds to the cost of each turn of the executor."""

    def __init__(self, nodes: Mapping[str, StageNode], handover: Handover) -> None:
        stages = [name for name in _OUTPUTS if name in nodes]
        self._probes = [_Probe(nodes[name], handover[_OUTPUTS[name]]) for name in stages]
        self._since_s: float | None = None
        if stages:
            self._node = nodes[stages[0]]
            self._publisher = advertise(self._node, DiagnosticArray, "/diagnostics", 10)
            # Steady, so that a stop of simulated time is reported too.
            self._node.create_timer(_PERIOD_S, self._on_tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def _on_tick(self) -> None:
        now_s, since_s, wanted = time.monotonic(), self._since_s, self._publisher.get_subscription_count()
        self._since_s = now_s if wanted else None
        if wanted and since_s is not None:
            statuses = [probe.status(now_s - since_s) for probe in self._probes]
            header = Header(stamp=self._node.get_clock().now().to_msg())
            self._publisher.publish(DiagnosticArray(header=header, status=statuses))
        elif wanted or since_s is not None:
            for probe in self._probes:
                (probe.attach if wanted else probe.detach)()
