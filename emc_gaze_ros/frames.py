"""Look-ups in TF: the only use of tf2_ros, which is imported when the first one is needed."""

import secrets
import threading
from contextlib import ExitStack
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.time import Time
from std_msgs.msg import Header

from emc_gaze.clock import MAX_GAP_S
from emc_gaze.errors import GazeError
from emc_gaze.geometry.transform import IDENTITY, Transform
from emc_gaze_ros.graph import NAMESPACE
from emc_gaze_ros.messages.common import stamp_s
from emc_gaze_ros.messages.transforms import transform_from_msg

_STALE_S = 1.0


class FrameError(GazeError):
    """TF cannot say where a frame is."""


class Frames:
    """One for each process. It listens on a thread of its own, so that TF neither waits for images nor delays them."""

    def __init__(self) -> None:
        self._buffer: Any = None
        self._latest_s = 0.0
        self._listening = ExitStack()

    def lookup(self, frame: str, header: Header) -> Transform:
        """The pose of `frame` in the header's frame, at its stamp or else at the latest time known. It never waits."""
        frame, optical = frame.lstrip("/"), header.frame_id.lstrip("/")
        if frame in ("", optical):
            return IDENTITY
        tf2_ros, wanted_s = self._listen(frame), stamp_s(header)
        if wanted_s < self._latest_s - MAX_GAP_S:  # A bag has started again, and TF would refuse its data as old.
            self._buffer.clear()
        self._latest_s = wanted_s
        try:
            try:
                found = self._buffer.lookup_transform(optical, frame, Time.from_msg(header.stamp))
            except tf2_ros.ExtrapolationException:
                found = self._buffer.lookup_transform(optical, frame, Time())
                if abs(wanted_s - stamp_s(found.header)) > _STALE_S:
                    raise
        except tf2_ros.TransformException as error:
            raise FrameError(f"TF cannot place {frame!r} in {optical!r}: {error}") from error
        return transform_from_msg(found)

    def _listen(self, frame: str) -> Any:
        """Starts to listen, unless it has, and returns the tf2_ros module."""
        try:
            import tf2_ros
        except ImportError as error:
            raise FrameError(f"{frame!r} is not the camera's frame, and tf2_ros is not installed.") from error
        if self._buffer is None:
            self._buffer = tf2_ros.Buffer()
            # The remapping keeps its name its own when the process is given one.
            name = f"tf_listener_{secrets.token_hex(4)}"
            arguments = ["--ros-args", "-r", f"__node:={name}", "-p", "use_sim_time:=false"]
            node = Node(name, namespace=NAMESPACE, cli_args=arguments, start_parameter_services=False)
            self._listener = tf2_ros.TransformListener(self._buffer, node)
            self._listening.callback(node.destroy_node)
            self._spin_on_thread(node)
        return tf2_ros

    def close(self) -> None:
        self._listening.close()

    def _spin_on_thread(self, node: Node) -> None:
        executor, closing = SingleThreadedExecutor(), threading.Event()
        executor.add_node(node)

        def spin() -> None:
            while not closing.is_set():
                executor.spin_once()

        def stop() -> None:
            closing.set()
            executor.create_task(lambda: None)  # `spin_once` returns only when it has had work.
            thread.join()
            executor.shutdown()

        thread = threading.Thread(target=spin, name="tf", daemon=True)
        thread.start()
        self._listening.callback(stop)
