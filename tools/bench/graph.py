"""CPU, memory and latency of the running graph, seen from outside as an app sees it. Linux only."""

import os
import re
import signal
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cv2
import numpy as np
import rclpy
from ament_index_python import get_package_prefix, get_package_share_path
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.time import Time

from emc_gaze.arrays import Array
from emc_gaze_msgs.msg import Gazes
from emc_gaze_ros.graph import NODES, PACKAGE, environment
from emc_gaze_training.evaluation.document import Table
from tools.bench.footage import RATE_HZ, SIZE_PX

_WARM_UP_S = 4.0
_TIMED_S = 20.0
_PATIENCE_S = 60.0
_NAMESPACE = "/emc_gaze_bench"


def graph_table(frames: Array, folder: Path) -> Table:
    # JPEG frames, as a USB camera sends them.
    clip = folder / "camera.avi"
    writer = cv2.VideoWriter(str(clip), cv2.VideoWriter.fourcc(*"MJPG"), RATE_HZ, SIZE_PX)
    for rgb in [*frames, *frames[::-1], *frames, *frames[::-1]]:
        writer.write(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))
    writer.release()
    # Under Fast DDS's defaults, the first gaze would time this listener's next announcement, not the tracker's start.
    with patch.dict(
        os.environ, environment(get_package_share_path(PACKAGE)), ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST"
    ):
        rclpy.init()
        listener = rclpy.create_node("bench", namespace=_NAMESPACE)
    try:
        five = [spec.name for spec in NODES if spec.wanted({})]
        rows = [
            ["one process", *_measure(listener, ["tracker"], clip)],
            ["five processes", *_measure(listener, five, clip)],
        ]
    finally:
        listener.destroy_node()
        rclpy.shutdown()
        clip.unlink()
    return Table(
        "The ROS graph",
        f"{_TIMED_S:g} s of 640x480 JPEG frames at {RATE_HZ} Hz. Latency is from the image's stamp to a subscriber, "
        "which runs first and has the shipped Fast DDS profile. Resident memory counts a shared library in each "
        "process, and the own share (PSS) once.",
        [
            "Graph",
            "Share of a core",
            "Resident / own share, MB",
            "Latency, median / p99, ms",
            "Frames lost",
            "First gaze, s",
        ],
        rows,
    )


def _measure(node: Node, executables: Sequence[str], clip: Path) -> list[str]:
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    arrivals: list[tuple[float, float, bool]] = []

    def on_gazes(message: Any) -> None:
        arrivals.append((Time.from_msg(message.header.stamp).nanoseconds / 1e9, time.time(), bool(message.gazes)))

    def spin_for(duration_s: float, *, until_gaze: bool = False) -> None:
        end_s = time.monotonic() + duration_s
        while time.monotonic() < end_s and not (until_gaze and arrivals and arrivals[-1][2]):
            executor.spin_once(timeout_sec=0.1)

    subscription = node.create_subscription(Gazes, "gazes", on_gazes, 100)
    arguments = ["--ros-args", "--log-level", "error", "-r", f"__ns:={_NAMESPACE}", "-p", f"source:='{clip}'"]
    started_s = time.time()
    programs = Path(get_package_prefix(PACKAGE)) / "lib" / PACKAGE
    processes = [subprocess.Popen([programs / name, *arguments]) for name in executables]
    try:
        spin_for(_PATIENCE_S, until_gaze=True)
        if not arrivals:
            raise SystemExit(f"No gaze came within {_PATIENCE_S:g} s.")
        first_s = arrivals[-1][1] - started_s
        spin_for(_WARM_UP_S)
        arrivals.clear()
        before_s = sum(_cpu_s(process.pid) for process in processes)
        spin_for(_TIMED_S)
        cpu_s = sum(_cpu_s(process.pid) for process in processes) - before_s
        resident_mb, own_mb = (sum(_memory_mb(each.pid, kind) for each in processes) for kind in ("Rss", "Pss"))
    finally:
        for process in processes:
            process.send_signal(signal.SIGINT)
        for process in processes:
            process.wait()
        node.destroy_subscription(subscription)
        executor.remove_node(node)
    stamps_s, received_s, _ = np.array(arrivals).T
    median_ms, worst_ms = 1000 * np.quantile(received_s - stamps_s, [0.5, 0.99])
    lost = 1 - len(stamps_s) / (round(np.ptp(stamps_s) * RATE_HZ) + 1)
    latency = f"{median_ms:.1f} / {worst_ms:.1f}"
    return [f"{cpu_s / _TIMED_S:.0%}", f"{resident_mb:.0f} / {own_mb:.0f}", latency, f"{lost:.1%}", f"{first_s:.1f}"]


def _cpu_s(pid: int) -> float:
    user_ticks, system_ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user_ticks) + int(system_ticks)) / os.sysconf("SC_CLK_TCK")


def _memory_mb(pid: int, kind: str) -> float:
    kib = re.findall(rf"^{kind}:\s+(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text(), re.MULTILINE)
    return int(kib[0]) * 1024 / 1e6
