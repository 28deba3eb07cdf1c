"""`emc-gaze track`."""

import sys
import time
from collections import Counter
from contextlib import ExitStack, closing, suppress
from enum import Enum
from pathlib import Path
from typing import Annotated

import cv2
import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from emc_gaze.arrays import Array
from emc_gaze.camera.mounting import upright_image
from emc_gaze.camera.overlay import draw_gaze
from emc_gaze.camera.sources import VideoSource
from emc_gaze.errors import SettingsError, SourceError, StorageError
from emc_gaze.geometry.camera import DEFAULT_FOV_DEG
from emc_gaze.geometry.screen import Screen
from emc_gaze.paths import DEMO_CLIP, user_path
from emc_gaze.storage.table import GazeTable
from emc_gaze.tracker import Tracker


class TableFormat(str, Enum):
    CSV = "csv"
    JSONL = "jsonl"


def track(
    source: Annotated[
        str, typer.Argument(help="A camera index, device, video file or URL; `demo` is a rendered clip.")
    ],
    out: Annotated[Path | None, typer.Option("--out", "--output", "-o", help="The table; by default stdout.")] = None,
    table_format: Annotated[TableFormat | None, typer.Option("--format", help="By default from OUT's suffix.")] = None,
    video: Annotated[Path | None, typer.Option(help="Also write an annotated video, such as gaze.mp4.")] = None,
    profile: Annotated[Path | None, typer.Option(help="A calibration profile's file.")] = None,
    model: Annotated[str | None, typer.Option(help="A shipped model's name, or a model's folder.")] = None,
    preset: Annotated[str, typer.Option(help="A named group of settings.")] = "default",
    backend: Annotated[str, typer.Option(help="Landmark back end: auto, mediapipe or litert.")] = "auto",
    fov_deg: Annotated[float, typer.Option(help="The camera's field of view.")] = DEFAULT_FOV_DEG,
    mirrored: Annotated[bool, typer.Option("--mirrored", help="The video is mirrored, left for right.")] = False,
    rotation_deg: Annotated[int, typer.Option(help="The clockwise turn that sets it upright: 90, 180 or 270.")] = 0,
    screen_px: Annotated[tuple[int, int], typer.Option(help="The screen's width and height.")] = (1920, 1080),
    screen_width_m: Annotated[float | None, typer.Option(help="By default a laptop's.")] = None,
) -> None:
    """Write where each person looks, frame by frame, as CSV or JSON Lines. Ctrl-C ends it and keeps the output."""
    source = str(DEMO_CLIP) if source == "demo" else source
    out, video = (path and user_path(path) for path in (out, video))
    paths = [user_path(path).resolve() for path in (source, out, video, profile) if path]
    if len(set(paths)) < len(paths):
        raise SettingsError("The source, the profile, --out and --video must be different files.")
    json_lines = table_format is TableFormat.JSONL if table_format else out is not None and "json" in out.suffix.lower()
    with ExitStack() as stack:
        frames = stack.enter_context(closing(VideoSource(source)))
        tracker = Tracker(
            Screen(*screen_px, screen_width_m),
            model,
            preset=preset,
            backend=backend,
            fov_deg=fov_deg,
            mirrored=mirrored,
            rotation_deg=rotation_deg,
        )
        if profile:
            tracker.load_profile(profile)
        film = stack.enter_context(closing(_Film(video, frames.rate_hz))) if video else None
        file = stack.enter_context(out.open("w", encoding="utf-8")) if out else sys.stdout
        counts = _track(frames, tracker, GazeTable(file, json_lines=json_lines), film, quiet=file.isatty())
    if not counts["frames"]:
        raise SourceError(f"{frames.name} holds no frame that OpenCV can decode. Convert it to H.264 or MJPEG.")
    summary = f"a face in {counts['faces']}, valid gaze in {counts['valid']}" if counts["faces"] else "no face found"
    typer.echo(f"{counts['frames']} frames: {summary}.", err=True)
    if profile:
        typer.echo(f"The profile was applied in {counts['calibrated']} of them.", err=True)
    if frames.ended_early:
        typer.echo(f"{frames.name} states {frames.frame_count} frames: it seems cut short or damaged.", err=True)


def _track(
    frames: VideoSource, tracker: Tracker, table: GazeTable, film: "_Film | None", *, quiet: bool
) -> Counter[str]:
    counts: Counter[str] = Counter()
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    progress = Progress(*columns, console=Console(stderr=True), redirect_stdout=False, disable=quiet)
    started_s = time.monotonic()
    with progress, suppress(KeyboardInterrupt):
        for number, frame in enumerate(progress.track(frames, frames.frame_count, description="Tracking")):
            stamp_s = time.monotonic() - started_s if frames.is_live else frame.position_s
            gazes = tracker.process(frame.rgb, stamp_s)
            table.add(number, stamp_s, gazes)
            counts.update(frames=1, faces=int(bool(gazes)), valid=int(any(gaze.valid for gaze in gazes)))
            counts.update(calibrated=int(any(gaze.calibrated for gaze in gazes)))
            if film:
                film.add(draw_gaze(upright_image(frame.rgb, tracker.settings), tracker.faces, gazes))
    return counts


class _Film:
    """Opens on the first frame, which gives its size. OpenCV would drop frames of another size without a word."""

    def __init__(self, path: Path, rate_hz: float) -> None:
        self._path, self._rate_hz = path, rate_hz
        self._writer = cv2.VideoWriter()
        self._size_px: tuple[int, int] | None = None

    def add(self, rgb: Array) -> None:
        codec = cv2.VideoWriter.fourcc(*"mp4v")
        self._size_px = size_px = self._size_px or (rgb.shape[1], rgb.shape[0])
        if not self._writer.isOpened() and not self._writer.open(str(self._path), codec, self._rate_hz, size_px):
            raise StorageError(f"Cannot write {self._path}. Name an .mp4, .mkv or .avi file in a folder that exists.")
        self._writer.write(cv2.cvtColor(cv2.resize(rgb, size_px), cv2.COLOR_RGB2BGR))

    def close(self) -> None:
        self._writer.release()
