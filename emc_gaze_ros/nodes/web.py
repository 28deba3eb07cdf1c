"""The web node: serves the calibration page, and is a client of the other nodes on its behalf."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from ament_index_python import get_package_share_path

from emc_gaze.arrays import Array
from emc_gaze.camera.mounting import upright_image
from emc_gaze.web.feed import Feed
from emc_gaze.web.live import LiveView
from emc_gaze.web.server import PageServer
from emc_gaze_msgs.msg import CalibrationState
from emc_gaze_ros.client import GazeClient
from emc_gaze_ros.driver import DriverImages
from emc_gaze_ros.graph import PACKAGE
from emc_gaze_ros.links import FACES, GAZES, IMAGE, LATCHED
from emc_gaze_ros.messages.routines import state_from_msg
from emc_gaze_ros.stage import StageNode

_WATCH_PERIOD_S = 0.25


class WebNode(StageNode):
    def configure(self) -> None:
        self._shows_preview = self.options.shows_preview(self.settings.model)

    def activate(self) -> None:
        self._feed = Feed()
        self._watching: ExitStack | None = None
        client = self.while_active.enter_context(GazeClient(self.get_namespace(), context=self.context))
        server = PageServer(self.options, get_package_share_path(PACKAGE) / "web", client, self._feed)
        self.while_active.callback(server.close)
        self.while_active.callback(self._stop_watching)
        self.every(_WATCH_PERIOD_S, self._follow_watchers)
        self.subscribe(
            CalibrationState, "calibration/state", lambda sent: server.state.update(state_from_msg(sent)), LATCHED
        )
        suffix = "/?token= followed by web_token" if self.options.web_token else ""
        self.get_logger().info(f"The calibration page is at {server.url}{suffix}")

    def _follow_watchers(self) -> None:
        """With nobody watching, no frame is received, let alone encoded."""
        if not self._feed.watchers:
            self._stop_watching()
        elif self._watching is None:
            self._watching = until = ExitStack()
            self._view = view = LiveView(self._feed, preview=self._shows_preview)
            self.listen(FACES, lambda faces, _: view.see_faces(faces), until)
            self.listen(GAZES, lambda gazes, _: view.show_gazes(gazes, time.monotonic()), until)
            if not self._shows_preview:
                return
            if self.options.image_topic:
                driver: DriverImages = DriverImages(self, lambda image: self._preview(driver.decode, image), until)
            else:
                self.listen(IMAGE, lambda rgb, _: self._preview(lambda same: same, rgb), until)

    def _stop_watching(self) -> None:
        if self._watching is not None:
            self._watching.close()
            self._watching = None

    def _preview(self, decode: Callable[[Any], Array], image: Any) -> None:
        if self._view.wants_image(now_s := time.monotonic()):
            self._view.show_image(upright_image(decode(image), self.settings), now_s)
