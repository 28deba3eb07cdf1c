"""The graph, described once for the launch file, the one-process tracker and the tests. Imports no ROS."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from emc_gaze_ros.arguments import is_true

PACKAGE = "emc_gaze"
NAMESPACE = "emc_gaze"
WHOLE_TRACKER = "tracker"  # The executable that runs several nodes.
EXIT_BAD_SETTINGS = 2

# Fast DDS 3 renamed both.
DDS_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_DDS_PROFILES_IN_FOLDER = ("DEFAULT_FASTRTPS_PROFILES.xml", "DEFAULT_FASTDDS_PROFILES.xml")


@dataclass(frozen=True)
class NodeSpec:
    name: str  # Also the name of its executable.
    implementation: str  # module:class
    replaced_by: str = ""  # A parameter that, when set, makes this node unnecessary.
    enabled_by: str = ""  # A parameter that must be true for this node to run.
    by_name_only: bool = False  # Neither the tracker executable nor its launch file starts it.

    def wanted(self, parameters: Mapping[str, object]) -> bool:
        enabled = not self.enabled_by or is_true(parameters.get(self.enabled_by))
        return enabled and not self.by_name_only and not parameters.get(self.replaced_by)


# In the order in which a frame passes through them.
NODES = (
    NodeSpec("camera", "emc_gaze_ros.nodes.camera:CameraNode", replaced_by="image_topic"),
    NodeSpec("landmarks", "emc_gaze_ros.nodes.landmarks:LandmarksNode"),
    NodeSpec("estimator", "emc_gaze_ros.nodes.estimator:EstimatorNode"),
    NodeSpec("calibration", "emc_gaze_ros.nodes.calibration:CalibrationNode"),
    NodeSpec("smoother", "emc_gaze_ros.nodes.smoother:SmootherNode"),
)
# Nodes are made from last to first, so the parameter that enables a node is known by its turn.
ALL_NODES = (
    NodeSpec("player", "emc_gaze_ros.nodes.player:PlayerNode", by_name_only=True),
    NodeSpec("web", "emc_gaze_ros.nodes.web:WebNode", enabled_by="web"),
    NodeSpec("hri", "emc_gaze_ros.nodes.hri:HriNode", enabled_by="hri"),
    NodeSpec("debug", "emc_gaze_ros.nodes.debug:DebugNode", enabled_by="debug"),
    *NODES,
)


def environment(share: Path) -> dict[str, str]:
    """Variables to add to the environment of a node's process. `share` is the package's share folder."""
    defaults = {
        "OPENBLAS_NUM_THREADS": "1",  # Idle BLAS threads spin, and our matrices are too small to gain from them.
        "OPENCV_FOR_THREADS_NUM": "1",  # So do OpenCV's.
        "OPENCV_LOG_LEVEL": "FATAL",  # It would complain at every try of a missing camera, which we report ourselves.
    }
    added = {name: os.environ.get(name, value) for name, value in defaults.items()}
    if not (
        own_dds_profiles()
        or os.environ.get("FASTDDS_BUILTIN_TRANSPORTS")
        or os.environ.get("ROS_LOCALHOST_ONLY") == "1"  # Our UDP transport would undo Humble's restriction.
    ):
        added |= dict.fromkeys(DDS_PROFILE_VARIABLES, str(share / "config" / "fastdds.xml"))
    return added


def own_dds_profiles() -> list[Path]:
    """The profile files that Fast DDS would load in this environment."""
    named = [Path(os.environ[name]) for name in DDS_PROFILE_VARIABLES if os.environ.get(name)]
    in_folder = [path for path in map(Path, _DDS_PROFILES_IN_FOLDER) if path.exists()]
    return named[:1] + ([] if os.environ.get("SKIP_DEFAULT_XML_FILE") == "1" else in_folder[:1])
