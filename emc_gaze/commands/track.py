"""`emc-gaze track`."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from enum import Enum
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Annotated

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from emc_gaze.analysis.stills import track_photograph
from emc_gaze.analysis.targets import load_fixed_targets
from emc_gaze.arrays import Array
from emc_gaze.attention import AttentionTracker
from emc_gaze.camera.film import Film, checked_suffix
from emc_gaze.camera.mounting import upright_image
from emc_gaze.camera.overlay import draw_gaze
from emc_gaze.camera.source_names import shown_source
from emc_gaze.camera.sources import VideoSource
from emc_gaze.commands.options import (
    Changes,
    ModelName,
    Preset,
    ScreenPixels,
    ScreenWidth,
    TargetsFile,
    screen_of,
    settings_of,
)
from emc_gaze.commands.stopping import stop_requests
from emc_gaze.commands.track_files import check_outputs, is_photograph, listed
from emc_gaze.errors import ImageError, SourceError, StorageError
from emc_gaze.geometry.screen import Screen
from emc_gaze.paths import user_path
from emc_gaze.storage.output import Output
from emc_gaze.storage.table import COLUMNS, GazeTable
from emc_gaze.tracked import Frame, seen_by
from emc_gaze.tracker import Tracker


class TableFormat(str, Enum):
    CSV = "csv"
    JSONL = "jsonl"


def track(
    sources: Annotated[
        list[str],
        typer.Argument(help="Videos, photographs or folders of them; or a camera or a URL. `demo` is a rendered clip."),
    ],
    out: Annotated[Path | None, typer.Option("--out", "--output", "-o", help="The table; by default stdout.")] = None,
    table_format: Annotated[TableFormat | None, typer.Option("--format", help="By default from OUT's suffix.")] = None,
    video: Annotated[Path | None, typer.Option(help="Also write an annotated video, such as gaze.mp4.")] = None,
    profile: Annotated[Path | None, typer.Option(help="A calibration profile's file.")] = None,
    targets: TargetsFile = None,
    model: ModelName = None,
    preset: Preset = "default",
    backend: Annotated[str | None, typer.Option(help="Landmark back end: auto, mediapipe or litert.")] = None,
    fov_deg: Annotated[float | None, typer.Option(help="The camera's field of view; by default 60.")] = None,
    mirrored: Annotated[bool, typer.Option("--mirrored", help="The video is mirrored, left for right.")] = False,
    rotation_deg: Annotated[int, typer.Option(help="The clockwise turn that sets it upright: 90, 180 or 270.")] = 0,
    screen_px: ScreenPixels = None,
    screen_width_m: ScreenWidth = None,
    changes: Changes = None,
) -> None:
    """Write where each person looks, frame by frame, as CSV or JSON Lines. Ctrl-C ends it and keeps the output."""
    sources = listed(sources)
    out, video = (path and user_path(path) for path in (out, video))
    check_outputs(sources, [profile, targets], out, video)
    json_lines = table_format is TableFormat.JSONL if table_format else out is not None and "json" in out.suffix.lower()
    settings = settings_of(
        changes, model=model, backend=backend, fov_deg=fov_deg, mirrored=mirrored, rotation_deg=rotation_deg
    )
    new_tracker = partial(Tracker, screen_of(screen_px, screen_width_m), preset=preset, **settings)
    with ExitStack() as stack:
        stops = stack.enter_context(stop_requests())
        writer = stack.enter_context(closing(_Writer(out, video, json_lines=json_lines)))
        run = _Run(new_tracker, profile, targets, writer, stops, has_screen=bool(screen_px or screen_width_m))
        try:
            run.track(sources)
        except (SourceError, ImageError):
            if writer.is_live:
                writer.finish(whole=True)
            raise
        is_whole = writer.is_live or not stops
        places = writer.finish(whole=is_whole) if run.counts["frames"] else []
    for line in run.summary():
        typer.echo(line, err=True)
    if not is_whole:
        typer.echo("Stopped early." + "".join(f" What was tracked is in {path}." for path in places), err=True)
        raise typer.Exit(128 + stops[0])
    if run.counts["unreadable"]:
        raise typer.Exit(1)


class _Writer:
    """Old outputs stay until the new ones are whole. A live source's are whole from its first frame on."""

    def __init__(self, out: Path | None, video: Path | None, *, json_lines: bool) -> None:
        self._out, self.video, self._json_lines = out, video, json_lines
        self._stack = ExitStack()
        self._outputs: list[Output] = []
        self._film: Film | None = None
        self.is_live = False

    @property
    def shares_terminal(self) -> bool:
        return self._out is None and sys.stdout.isatty()

    def add(self, frame: Frame, targets: dict[int, str], name: str) -> None:
        with _writing(self._out):
            self._table.add(frame, targets, file=name)
            self._file.flush()

    def add_picture(self, rgb: Array, position_s: float, source: VideoSource) -> None:
        with _writing(self.video):
            if self._film is None and self.video:
                film = Film(self._draft(self.video), checked_suffix(self.video), source)
                self._film = self._stack.enter_context(closing(film))
            if self._film:
                self._film.add(rgb, position_s)

    def go_live(self) -> None:
        self.is_live = True
        self._publish(whole=True)

    def finish(self, *, whole: bool) -> list[Path]:
        if self._film:
            with _writing(self.video):
                self._film.finish()
        return self._publish(whole=whole)

    def close(self) -> None:
        with suppress(OSError):  # Every row was flushed, so a failure has been told already.
            self._stack.close()

    @cached_property
    def _file(self) -> IO[str]:
        if self._out is None:
            return sys.stdout
        return self._stack.enter_context(self._draft(self._out).open("w", encoding="utf-8", newline=""))

    @cached_property
    def _table(self) -> GazeTable:
        return GazeTable(self._file, (*COLUMNS, "file"), json_lines=self._json_lines)

    def _draft(self, path: Path) -> Path:
        self._outputs.append(self._stack.enter_context(closing(Output(path))))
        return self._outputs[-1].draft

    def _publish(self, *, whole: bool) -> list[Path]:
        return [output.publish(whole=whole) for output in self._outputs]


@contextmanager
def _writing(path: Path | None) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # as after `| head`, which is no fault
        raise
    except OSError as error:
        raise StorageError(f"Cannot write {path or 'the table'}: {error.strerror}.") from error


class _Run:
    """One of several files that cannot be read gets a row that says so, and the others go on."""

    def __init__(
        self,
        new_tracker: Callable[[], Tracker],
        profile: Path | None,
        targets: Path | None,
        writer: _Writer,
        stops: list[int],
        *,
        has_screen: bool,
    ) -> None:
        self._new_tracker, self._writer, self._stops = new_tracker, writer, stops
        self._tracker, self._is_used = new_tracker(), False
        self._profile = self._tracker.load_profile(profile) if profile else None
        self._screen: Screen | None = self._tracker.screen if has_screen else None
        if self._profile and any(sample.target.point for sample in self._profile.samples):
            self._screen = self._profile.screen
        self._targets = load_fixed_targets(targets, self._screen) if targets else ()
        self._notes = [
            f"The target {target.name!r} is for some trials only, and there are none here. `emc-gaze study` has them."
            for target in self._targets
            if target.trials
        ]
        self.counts: Counter[str] = Counter()

    def track(self, sources: Sequence[str]) -> None:
        console, columns = Console(stderr=True), (*Progress.get_default_columns(), MofNCompleteColumn())
        quiet = self._writer.shares_terminal or not console.is_terminal
        with Progress(*columns, console=console, redirect_stdout=False, transient=True, disable=quiet) as progress:
            for source in progress.track(sources, description="Files") if len(sources) > 1 else sources:
                name = shown_source(source).encode(errors="replace").decode()
                try:
                    if is_photograph(source):
                        self._photograph(source, name)
                    else:
                        self._video(source, name, progress)
                except (SourceError, ImageError) as error:
                    if len(sources) == 1:
                        raise
                    self._notes.append(str(error))
                    self.counts["unreadable"] += 1
                    self._writer.add(Frame(number=0, time_s=0.0, stamp_s=0.0, readable=False), {}, name)
                if self._stops:
                    return

    def summary(self) -> Iterator[str]:
        counts = self.counts
        found = f"a face in {counts['faces']}, valid gaze in {counts['valid']}" if counts["faces"] else "no face found"
        yield f"{counts['frames']} frames: {found}."
        if self._profile:
            yield f"The profile was applied in {counts['calibrated']} of them."
        yield from self._notes

    def _photograph(self, source: str, name: str) -> None:
        frame = track_photograph(self._tracker, user_path(source), self._profile)
        at_once = self._tracker.settings.changed(attention_switch_s=0.0)
        self._add(frame, AttentionTracker(at_once, self._screen), name)

    def _video(self, source: str, name: str, progress: Progress) -> None:
        if self._is_used:
            self._tracker = self._new_tracker()
            self._tracker.use_profile(self._profile)
        tracker, self._is_used, writer, before = self._tracker, True, self._writer, self.counts["frames"]
        attention, started_s = AttentionTracker(tracker.settings, self._screen), None
        with closing(VideoSource(source)) as video:
            task = progress.add_task("Tracking", total=video.frame_count)
            for number, shot in enumerate(video):
                started_s = started_s or time.monotonic()
                stamp_s = time.monotonic() - started_s if video.is_live else shot.position_s
                gazes = tracker.process(shot.rgb, stamp_s)
                seen = seen_by(tracker, tracker.faces, gazes, gazes)
                targets = self._add(Frame(number=number, time_s=stamp_s, stamp_s=stamp_s, seen=seen), attention, name)
                if writer.video:
                    upright = upright_image(shot.rgb, tracker.settings)
                    writer.add_picture(draw_gaze(upright, tracker.faces, gazes, targets, self._screen), stamp_s, video)
                if video.is_live:
                    writer.go_live()
                progress.advance(task)
                if self._stops:
                    break
            progress.remove_task(task)
            self._notes += video.faults
        if self.counts["frames"] == before:
            raise SourceError(f"{video.name} holds no frame that can be decoded.")

    def _add(self, frame: Frame, attention: AttentionTracker, name: str) -> dict[int, str]:
        gazes = frame.gazes
        targets = {each.face_id: each.target for each in attention.update(gazes, frame.time_s, self._targets)[0]}
        self._writer.add(frame, targets, name)
        self.counts.update(frames=1, faces=int(bool(gazes)), valid=int(any(gaze.valid for gaze in gazes)))
        self.counts.update(calibrated=int(any(gaze.calibrated for gaze in gazes)))
        return targets
