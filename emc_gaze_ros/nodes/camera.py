"""The camera node: frames from a camera, a file or a stream."""

from collections import deque
from collections.abc import Callable
from functools import cached_property

from rclpy.time import Time
from std_msgs.msg import Header

from emc_gaze.arrays import Array
from emc_gaze.camera.source_names import shown_source
from emc_gaze.settings import Settings
from emc_gaze_ros.capture import Capture, check_source
from emc_gaze_ros.links import IMAGE, Handover
from emc_gaze_ros.options import Options
from emc_gaze_ros.stage import StageNode


class CameraNode(StageNode):
    def __init__(self, name: str, handover: Handover) -> None:
        super().__init__(name, handover)
        self.after_end: list[Callable[[], None]] = []  # Called when a file has been played.
        self._images = self.outlet(IMAGE)
        self._newest: deque[tuple[Array, Header]] = deque(maxlen=1)
        self._ended = False

    @cached_property
    def _wake(self) -> Callable[[], None]:
        return self.shortcut(self._on_wake)

    def configure(self) -> None:
        check_source(self.options.source)

    def activate(self) -> None:
        self._start(self.options)

    def change(self, settings: Settings, options: Options) -> None:
        check_source(options.source)
        if self.active:
            self.while_active.close()
            self._start(options)

    def _start(self, options: Options) -> None:
        wake = self._wake

        def on_frame(rgb: Array, late_s: float, position_s: float | None) -> None:
            stamp_ns = self.get_clock().now().nanoseconds - round((late_s + options.latency_s) * 1e9)
            if options.file_stamps and position_s is not None:
                stamp_ns = round(position_s * 1e9)
            # Simulated time starts at zero.
            header = Header(stamp=Time(nanoseconds=max(0, stamp_ns)).to_msg(), frame_id=options.frame_id)
            self._newest.append((rgb, header))
            wake()

        def on_trouble(message: str) -> None:
            self.get_logger().warning(f"{message} Trying again.", throttle_duration_sec=5.0)

        def on_end() -> None:
            self._ended = True
            wake()

        self._ended = False
        capture = Capture(options, on_frame=on_frame, on_trouble=on_trouble, on_end=on_end)
        capture.start()
        self.while_active.callback(self._newest.clear)
        self.while_active.callback(capture.close)
        self.get_logger().info(f"Reading {shown_source(options.source)}")

    def _on_wake(self) -> None:
        ended = self._ended  # Read first: the last frame may arrive while this one is processed.
        if self._newest:
            self._images.send(*self._newest.pop())
        if ended and self.active:
            name = shown_source(self.options.source)
            self.get_logger().info(f"{name} has ended. Activate this node to play it again.")
            self.trigger_deactivate()
            for callback in self.after_end:
                callback()
