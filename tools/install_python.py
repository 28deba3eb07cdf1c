"""Install this checkout, editable, with the extras named as arguments.

A plain `pip install -e .` works too, but MediaPipe then brings jax (330 MB, unused) and an OpenCV that needs libGL.
"""

import subprocess
import sys
from importlib.metadata import requires
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).resolve().parents[1]
MEDIAPIPE_NEEDS = ["absl-py", "attrs", "flatbuffers", "matplotlib", "numpy<2", "protobuf>=4.25.3,<5"]
TESTED_TORCH = "torch==2.13.0"


def pip_install(*arguments: str) -> None:
    # Python compiles a module when it is first imported, and most never are.
    subprocess.run([sys.executable, "-m", "pip", "install", "--no-compile", *arguments], check=True)


def main(extras: list[str]) -> None:
    pip_install("--no-deps", "--editable", str(ROOT))
    wanted = []
    for requirement in map(Requirement, requires("emc-gaze") or []):
        if requirement.marker and not any(requirement.marker.evaluate({"extra": extra}) for extra in ["", *extras]):
            continue
        requirement.marker = None
        if requirement.name == "mediapipe":
            pip_install("--no-deps", str(requirement))
            wanted += MEDIAPIPE_NEEDS
        elif requirement.name == "opencv-contrib-python":
            wanted.append(f"{requirement.name}-headless{requirement.specifier}")
        else:
            wanted.append(TESTED_TORCH if requirement.name == "torch" else str(requirement))
    pip_install("--no-warn-conflicts", *wanted)


if __name__ == "__main__":
    main(sys.argv[1:])
