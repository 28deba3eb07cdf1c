"""The estimator node: features from faces."""

from std_msgs.msg import Header

from emc_gaze.estimation import Estimator, open_model
from emc_gaze.faces.face import Face
from emc_gaze.settings import Settings
from emc_gaze_ros.links import FACES, FEATURES, Handover
from emc_gaze_ros.options import Options
from emc_gaze_ros.stage import StageNode


class EstimatorNode(StageNode):
    def __init__(self, name: str, handover: Handover) -> None:
        super().__init__(name, handover)
        self._features = self.outlet(FEATURES)

    def configure(self) -> None:
        self._estimator = Estimator(open_model(self.settings.model), self.settings)

    def change(self, settings: Settings, options: Options) -> None:
        self._estimator.settings = settings

    def activate(self) -> None:
        self.listen(FACES, self._on_faces)

    def _on_faces(self, faces: list[Face], header: Header) -> None:
        self._features.send(self._estimator.update(faces), header)
