"""`emc-gaze evaluate` and `emc-gaze convert`."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import Progress

from emc_gaze.analysis.evaluation import evaluate_bag
from emc_gaze.analysis.summary import summary
from emc_gaze.analysis.targets import load_fixed_targets
from emc_gaze.bags.followed import only_followed
from emc_gaze.bags.playback import Item, Playback
from emc_gaze.bags.reader import Bag
from emc_gaze.bags.sessions import sessions_of
from emc_gaze.calibration.profiles.profile import load_profile
from emc_gaze.commands.options import Changes, ModelName, Preset, ScreenPixels, screen_of, settings_of
from emc_gaze.errors import StorageError
from emc_gaze.paths import user_path
from emc_gaze.storage.session import save_session
from emc_gaze.tracked import Frame
from emc_gaze.tracker import Tracker

BagPath = Annotated[Path, typer.Argument(help="A bag's folder, or one .mcap or .db3 file.", metavar="BAG")]
Topic = Annotated[str, typer.Option(help="Its faces or images. By default its faces, or else its only images.")]


def evaluate(
    path: BagPath,
    out: Annotated[Path | None, typer.Option("--out", "--output", "-o", help="A folder for report and tables.")] = None,
    topic: Topic = "",
    targets: Annotated[Path | None, typer.Option(help="Attention targets, in place of the bag's own.")] = None,
    profile: Annotated[Path | None, typer.Option(help="A profile's file, in place of the bag's calibrations.")] = None,
    model: ModelName = None,
    preset: Preset = "default",
    changes: Changes = None,
    screen_px: ScreenPixels = None,
) -> None:
    """Track a ROS 2 bag, repeat its calibrations, and report the accuracy. Needs no ROS."""
    screen = screen_px and screen_of(screen_px)
    things = load_fixed_targets(targets, screen) if targets else None
    settings = settings_of(changes, model=model)
    with closing(Bag(path, topic)) as bag:
        tracker = Tracker(screen, preset=preset, **settings)
        if profile:  # Only the bag's frames tell which camera it had.
            loaded = load_profile(profile, tracker.model, keep_eye_pixels=tracker.settings.keep_eye_pixels)
            tracker.calibrator.owners.give(loaded)
        playback = Playback(bag, tracker, recorded_profiles=not profile)
        report = evaluate_bag(playback, out and user_path(out), things, _with_progress(playback))
    typer.echo(summary(report), nl=False)
    typer.echo(f"The report and the tables are in {out}." if out else "For the tables, give --out FOLDER.", err=True)


def convert(
    path: BagPath,
    folder: Annotated[Path, typer.Argument(help="Where the session files go.")],
    subject: Annotated[str, typer.Option(help="The person's code. Training never splits one code.")] = "unnamed",
    eye_pixels: Annotated[bool, typer.Option(help="Whether to keep pictures of the eyes.")] = False,
    topic: Topic = "",
    changes: Changes = None,
) -> None:
    """Turn a bag's calibrations, validations and recordings into training sessions."""
    with closing(Bag(path, topic)) as bag:
        playback = Playback(bag, Tracker(**settings_of(changes)))
        items = only_followed(_with_progress(playback), playback.tracker.model, bag.notes)
        sessions = sessions_of(items, subject, eye_pixels=eye_pixels)
    for note in bag.notes:
        typer.echo(note, err=True)
    if not sessions:
        raise StorageError(f"{path} holds no look at a target. Record calibration/memory and calibration/events too.")
    name = bag.path.resolve().name.removesuffix(".mcap").removesuffix(".db3")
    files = [user_path(folder) / f"{name}-{number}.session.npz" for number in range(1, len(sessions) + 1)]
    if taken := [file for file in files if file.exists()]:
        raise StorageError(f"{taken[0]} exists already. Remove it, or name another folder.")
    for session, file in zip(sessions, files, strict=True):
        save_session(session, file)
        typer.echo(f"{file}: {len(session.samples)} frames of {session.samples[-1].target_index + 1} targets")


def _with_progress(playback: Playback) -> Iterator[Item]:
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Tracking", total=playback.bag.frame_count)
        for item in playback:
            progress.advance(task, isinstance(item, Frame))
            yield item
