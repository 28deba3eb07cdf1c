"""The intrinsics that the landmarks node uses, and what it logs of them."""

from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import CameraInfo

from emc_gaze.errors import SettingsError
from emc_gaze.geometry.camera import Intrinsics
from emc_gaze.messages.decode import camera_info_beside, intrinsics_from_camera_info, is_rectified
from emc_gaze_ros.stage import StageNode


class Lens:
    def __init__(self, node: StageNode, image_topic: str) -> None:
        self.intrinsics: Intrinsics | None = None
        self._node, self._image_topic, self._use = node, image_topic, node.settings.camera_info
        self._topic = node.options.camera_info_topic or camera_info_beside(image_topic)
        self._announced: Intrinsics | float | None = None
        self._complaint = ""

    def listen(self) -> None:
        if self._use != "ignore":
            self._node.subscribe(CameraInfo, self._topic, self._on_info, qos_profile_sensor_data)

    def announce(self) -> None:
        """Logs what is in use, if that has changed. Call it for each frame."""
        in_use = self.intrinsics or self._node.settings.fov_deg
        if in_use != self._announced:
            self._announced = in_use
            self._node.get_logger().info(self._describe())

    def _describe(self) -> str:
        topic, camera = self._node.resolve_topic_name(self._topic), self.intrinsics
        if camera is None:
            cause = "camera_info is ignore" if self._use == "ignore" else f"{topic} has given none"
            return f"Intrinsics from fov_deg, {self._node.settings.fov_deg:g}°, since {cause}."
        kind = "rectified" if is_rectified(self._image_topic, self._use) else "raw"
        lens = "equidistant" if camera.equidistant else "pinhole"
        return (
            f"Intrinsics from {topic}, for {kind} images: {lens}, {camera.width_px}x{camera.height_px}, "
            f"focal lengths {camera.fx_px:.1f} and {camera.fy_px:.1f}, centre {camera.cx_px:.1f}, {camera.cy_px:.1f}, "
            f"distortion {list(camera.distortion) or 'none'}."
        )

    def _on_info(self, message: CameraInfo) -> None:
        try:
            self.intrinsics = intrinsics_from_camera_info(message, self._image_topic, self._use)
            self._complaint = ""
        except SettingsError as error:  # It comes with every frame, and must not drown the warnings about images.
            if str(error) != self._complaint:
                self._complaint = str(error)
                self._node.get_logger().warning(f"The CameraInfo is passed over. {error}")
