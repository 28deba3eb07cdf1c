"""The smoother node: the tracker's output."""

from std_msgs.msg import Header

from emc_gaze.gaze import Gaze
from emc_gaze.settings import Settings
from emc_gaze.smoothing import Smoother
from emc_gaze_ros.links import GAZE, GAZES, RAW_GAZES, Handover
from emc_gaze_ros.options import Options
from emc_gaze_ros.stage import StageNode


class SmootherNode(StageNode):
    def __init__(self, name: str, handover: Handover) -> None:
        super().__init__(name, handover)
        self._gaze, self._gazes = self.outlet(GAZE), self.outlet(GAZES)

    def configure(self) -> None:
        self._smoother = Smoother(self.settings)

    def change(self, settings: Settings, options: Options) -> None:
        self._smoother.settings = settings

    def activate(self) -> None:
        self.listen(RAW_GAZES, self._on_gazes)

    def _on_gazes(self, raw: list[Gaze], header: Header) -> None:
        gazes = self._smoother.update(raw)
        for gaze in gazes:
            self._gaze.send(gaze, header)
        self._gazes.send(gazes, header)
