"""What `emc-gaze doctor` looks at. Each finding that is not in order says what to do."""

import itertools
import os
import platform
import shlex
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import closing
from enum import Enum
from importlib import metadata
from pathlib import Path
from typing import Any, TypeAlias

import cv2
from packaging.requirements import Requirement

from emc_gaze.arrays import Array
from emc_gaze.camera.sources import VideoSource
from emc_gaze.errors import GazeError
from emc_gaze.geometry.mesh import EYE_CORNERS
from emc_gaze.tracker import Tracker

_OPENCV_BUILDS = [f"opencv{part}-python{gui}" for part in ("", "-contrib") for gui in ("", "-headless")]
_ROS_DISTROS = ("humble", "jazzy", "kilted", "lyrical", "rolling")
_SHARED_MEMORY_MB = 128  # config/fastdds.xml takes 16 MB for each process
_CAMERA_FRAMES = 30  # exposure takes about a second to settle
_MIN_RATE_HZ = 14.0
_MIN_BRIGHTNESS = 30
_MIN_EYE_SPAN_PX = 60


class Verdict(Enum):
    OK = "ok"
    NOTE = "note"
    PROBLEM = "problem"


Finding: TypeAlias = tuple[Verdict, str]


def check_libraries() -> Iterator[Finding]:
    """Each installed version against what pyproject.toml asks for."""
    # colcon's copy of the package lists no requirements, and may come before pip's.
    stated = next(filter(None, (copy.requires for copy in metadata.distributions(name="emc-gaze"))), [])
    if not stated:
        yield Verdict.NOTE, "Library versions were not checked. Install emc_gaze with pip too, which pins them."
    found = [f"Python {platform.python_version()}"]
    for wanted in map(Requirement, stated):
        if wanted.marker and not wanted.marker.evaluate({"extra": ""}):
            continue
        version = cv2.__version__ if wanted.name in _OPENCV_BUILDS else _version(wanted.name)
        if version and wanted.specifier.contains(version, prereleases=True):
            found.append(f"{wanted.name} {version}")
        else:
            remedy = f"pip install {shlex.quote(f'{wanted.name}{wanted.specifier}')}"
            yield Verdict.PROBLEM, f"{wanted.name} is {f'at {version}' if version else 'missing'}. Run: {remedy}"
    yield Verdict.OK, ", ".join(found) + "."
    if len(builds := list(filter(_version, _OPENCV_BUILDS))) > 1:
        yield Verdict.NOTE, f"{' and '.join(builds)} overwrite each other. Uninstall them all, then install one."


def _version(name: str) -> str | None:
    return next((copy.version for copy in metadata.distributions(name=name)), None)


def check_tracker(clip: Path, **settings: Any) -> Iterator[Finding]:
    """Every stage, on a clip that starts with an open-eyed face."""
    try:
        tracker = Tracker(**settings)
        with closing(VideoSource(clip)) as frames:
            faces = [face for frame in itertools.islice(frames, 1) for face in tracker.observe(frame.rgb)]
    except GazeError as error:
        yield Verdict.PROBLEM, str(error)
        return
    if faces and tracker.estimate(faces[0]).valid:
        yield Verdict.OK, f"The model {tracker.model.name} gives a gaze from {faces[0].backend} landmarks."
    else:
        yield Verdict.PROBLEM, f"The model {tracker.model.name} gives no gaze on the bundled clip. Install it again."


def check_ros() -> Iterator[Finding]:
    distro, python = os.environ.get("ROS_DISTRO"), shutil.which("python3")
    if not distro or not python:
        yield Verdict.NOTE, "No ROS 2 is sourced. The Python API and `emc-gaze` need none; for the nodes, source it."
        return
    if distro not in _ROS_DISTROS:
        yield Verdict.PROBLEM, f"ROS {distro} is sourced. Source ROS 2 Humble or later."
        return
    needs = {
        "rclpy": "Make its environment from ROS's Python, with --system-site-packages.",
        "emc_gaze_msgs.msg": "Build the package with colcon, and source install/setup.bash.",
        "onnxruntime": "Activate the environment that pip installed emc_gaze into.",
    }
    for module, remedy in needs.items():
        if error := _import_error(python, module):
            yield Verdict.PROBLEM, f"The nodes run on {python}, which cannot import {module} ({error}). {remedy}"
            return
    yield Verdict.OK, f"ROS 2 {distro}, in domain {os.environ.get('ROS_DOMAIN_ID') or 0}; the nodes run on {python}."
    if _import_error(python, "launch_ros"):
        yield Verdict.NOTE, "This ROS has no launch_ros. Start the `tracker` executable in place of the launch file."
    if _import_error(python, "hri_msgs.msg"):
        yield Verdict.NOTE, f"Only the hri node needs hri_msgs, which is missing: apt install ros-{distro}-hri-msgs"
    if Path("/dev/shm").is_dir() and (free_mb := shutil.disk_usage("/dev/shm").free >> 20) < _SHARED_MEMORY_MB:
        yield Verdict.NOTE, f"/dev/shm has {free_mb} MB free, so frames may be lost. Give Docker --shm-size=256m."


def _import_error(python: str, module: str) -> str:
    """In a process of its own, as a node would start: this library imports no ROS."""
    quiet = os.environ | {"ORT_DISABLE_TELEMETRY": "1"}
    command = [python, "-c", f"import {module}"]
    result = subprocess.run(command, capture_output=True, text=True, cwd="/", env=quiet, check=False)
    return (result.stderr.strip().splitlines() or ["it crashed"])[-1] if result.returncode else ""


def check_camera(source: str | Path, **settings: Any) -> Iterator[Finding]:
    try:
        with closing(VideoSource(source)) as camera:
            rgb, times_s = None, []
            for frame in itertools.islice(camera, _CAMERA_FRAMES):
                rgb = frame.rgb
                times_s.append(time.monotonic() if camera.is_live else frame.position_s)
    except GazeError as error:
        yield Verdict.PROBLEM, str(error)
        return
    if rgb is None:
        yield Verdict.PROBLEM, f"{camera.name} holds no frame that can be decoded."
        return
    rate_hz = (len(times_s) - 1) / (times_s[-1] - times_s[0]) if len(times_s) > 1 else camera.rate_hz
    yield Verdict.OK, f"{camera.name} gives {rgb.shape[1]}x{rgb.shape[0]} at {rate_hz:.0f} Hz."
    if rate_hz < _MIN_RATE_HZ:
        yield (
            Verdict.NOTE,
            "At this rate blinks are missed. Add light, which shortens the exposure, or use another port.",
        )
    yield from _check_view(rgb, settings)


def _check_view(rgb: Array, settings: dict[str, Any]) -> Iterator[Finding]:
    if rgb.mean() < _MIN_BRIGHTNESS:
        yield Verdict.PROBLEM, "The picture is nearly black. Open the camera's shutter, or add light."
        return
    try:
        tracker = Tracker(**settings)
    except GazeError:
        return  # `check_tracker` has said why
    # The detector also finds some faces on their side, so the eyes say which way is up.
    for turn_deg in (0, 90, 180, 270):
        tracker.pipeline.finder.settings = tracker.settings.changed(rotation_deg=turn_deg)
        if faces := [face for face in tracker.observe(rgb) if _is_upright(face.landmarks_px)]:
            break
    if not faces:
        yield Verdict.NOTE, "No face is in view. Sit before the camera, and run this again."
    elif turn_deg:
        yield Verdict.NOTE, f"The picture is not upright. Set rotation_deg to {turn_deg}."
    elif not (gaze := tracker.estimate(faces[0])).valid:
        yield Verdict.NOTE, f"{gaze.reason.sentence} Face the camera from an arm's length, and run this again."
    elif faces[0].eye_span_px < _MIN_EYE_SPAN_PX:
        yield Verdict.NOTE, "The face is small, so gaze will be coarse. Move closer, or raise the camera's size."
    else:
        yield Verdict.OK, f"A face is in view at about {gaze.origin[2]:.1f} m, and its eyes are clear."


def _is_upright(landmarks_px: Array) -> bool:
    left_px, right_px = landmarks_px[EYE_CORNERS[:, 0]]
    across_px, down_px, _ = right_px - left_px
    return bool(across_px > abs(down_px))
