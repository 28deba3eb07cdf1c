"""The landmarks node: faces from images."""

import secrets

from std_msgs.msg import Header

from emc_gaze.arrays import Array
from emc_gaze.estimation import open_model
from emc_gaze.messages.decode import stamp_s
from emc_gaze.pipeline import finder_for
from emc_gaze.settings import Settings
from emc_gaze_ros.driver import DriverImages
from emc_gaze_ros.lens import Lens
from emc_gaze_ros.links import FACES, IMAGE, RAW_GAZES, Handover
from emc_gaze_ros.memory import Backup
from emc_gaze_ros.options import Options
from emc_gaze_ros.stage import StageNode
from emc_gaze_ros.upright import UprightFrame

_SILENCE_S = 5.0
_MAX_ID_OFFSET = 2**30  # Leaves half of an int32 to count in.


class LandmarksNode(StageNode):
    def __init__(self, name: str, handover: Handover) -> None:
        super().__init__(name, handover)
        self._faces = self.outlet(FACES)
        self._upright = UprightFrame(self)
        self._heard = False
        self._saw_face: bool | None = None
        if RAW_GAZES.topic not in handover:  # in one process with the calibration node, it would die with it
            self._backup = Backup(self)

    def configure(self) -> None:
        # The calibration node may outlive this one, and still hold profiles for the ids that it gave out.
        first_id = 1 + secrets.randbelow(_MAX_ID_OFFSET)
        self._finder = finder_for(open_model(self.settings.model), self.settings, first_id=first_id)
        self._topic = self.options.image_topic or IMAGE.topic
        self._lens = Lens(self, self._topic)

    def change(self, settings: Settings, options: Options) -> None:
        self._finder.settings = settings.changed(keep_eye_pixels=self._finder.settings.keep_eye_pixels)

    def activate(self) -> None:
        if self.options.image_topic:
            driver: DriverImages = DriverImages(self, lambda image: self._on_image(driver.decode(image), image.header))
        else:
            self.listen(IMAGE, self._on_image)
        self._lens.listen()
        self.every(_SILENCE_S, self._warn_of_silence)

    def _on_image(self, rgb: Array, header: Header) -> None:
        faces = self._finder.update(rgb, stamp_s(header), self._lens.intrinsics)
        self._lens.announce()
        self._heard = True
        if bool(faces) != self._saw_face:
            self._saw_face = bool(faces)
            self.get_logger().info("A face is in view." if faces else "No face is in view, so there is no gaze.")
        self._faces.send(faces, self._upright.header(header, self.settings))

    def _warn_of_silence(self) -> None:
        if not self._heard:
            self.get_logger().warning(
                f"No usable image on {self.resolve_topic_name(self._topic)} for {_SILENCE_S:g} s. "
                "Is the camera running, and is that its topic?"
            )
        self._heard = False
