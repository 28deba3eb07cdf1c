import subprocess
import sys

import pytest

from emc_gaze_ros.graph import NODES

HEAVY = {"av", "scipy.linalg", "scipy.optimize", "scipy.spatial", "scipy.special", "onnxruntime", "mediapipe"}


@pytest.mark.parametrize("spec", NODES, ids=lambda spec: spec.name)
def test_a_node_imports_no_large_library_before_it_needs_it(spec):
    probe = f"import sys, emc_gaze_ros.executor, {spec.implementation.partition(':')[0]}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", probe], check=True, capture_output=True, text=True).stdout.split()
    assert HEAVY.intersection(loaded) == ({"av"} if spec.name == "camera" else set())
