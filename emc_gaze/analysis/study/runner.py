"""A whole study."""

import fcntl
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from emc_gaze.analysis.study.bids import write_bids
from emc_gaze.analysis.study.elan import write_elan
from emc_gaze.analysis.study.folder import EXAMPLE_STUDY, participants_in
from emc_gaze.analysis.study.participant import Job
from emc_gaze.analysis.study.report import write_report
from emc_gaze.analysis.study.result import Participant
from emc_gaze.analysis.study.store import Store
from emc_gaze.analysis.study.workers import run_jobs
from emc_gaze.analysis.targets import load_fixed_targets
from emc_gaze.errors import SettingsError, StorageError
from emc_gaze.estimation import open_model
from emc_gaze.geometry.screen import Screen
from emc_gaze.paths import user_path
from emc_gaze.settings import Settings

_TARGETS_FILE = "targets.yaml"
_EXAMPLE_WIDTH_M = 0.34


def run_study(
    folder: str | Path,
    out: str | Path,
    *,
    targets: str | Path | None = None,
    screen_px: tuple[int, int] | None = None,
    screen_width_m: float | None = None,
    elan: bool = False,
    bids: bool = False,
    jobs: int | None = None,
    on_progress: Callable[[dict[str, float]], None] = lambda _: None,
    on_note: Callable[[str], None] = lambda _: None,
    preset: str = "default",
    **settings: Any,
) -> list[Participant]:
    """Analyse each recording in `folder`, and write the tables and the report to `out`. `demo` is the example.

    `targets` is by default the folder's `targets.yaml`. `on_progress` gets the share that is done of each participant,
    and `on_note` the report's warnings. Further keywords are fields of `Settings`.
    """
    is_example = folder == "demo" and not Path(folder).exists()
    folder = EXAMPLE_STUDY if is_example else user_path(folder).absolute()
    width_m = _EXAMPLE_WIDTH_M if is_example and screen_width_m is None else screen_width_m
    screen = Screen(screen_px[0], screen_px[1], width_m) if screen_px else Screen(width_m=width_m)
    if jobs is not None and jobs < 1:
        raise SettingsError(f"jobs must be 1 or more, not {jobs}.")
    everyone = participants_in(folder)
    if targets is None and (folder / _TARGETS_FILE).exists():
        targets = folder / _TARGETS_FILE
    things = load_fixed_targets(targets, screen if screen_px else None) if targets else None
    chosen = Settings.from_preset(preset, **settings)
    model = open_model(chosen.model)
    model.prepare()
    # Without eye pixels a face cannot be recognised after an absence, and a calibration would be lost with its id.
    chosen = replace(chosen, single_user=chosen.single_user or not (chosen.keep_eye_pixels and model.reads_pixels))
    store = Store(user_path(out).absolute())
    with _alone_in(store):
        todo = [
            Job(
                files=files,
                folder=store.folder_of(files.name),
                settings=chosen,
                screen=screen,
                has_pixels=screen_px is not None,
                targets=things,
            )
            for files in everyone
        ]
        results = _results(todo, store, model.fingerprint, jobs or len(os.sched_getaffinity(0)), on_progress)
        store.write_tables(results)
        notes = write_report(store, results, folder, things or (), chosen, screen)
        recordings = {files.name: files.recording for files in everyone if not files.is_bag}
        if elan or (store.folder / "elan").exists():
            notes += write_elan(store, results, recordings)
        if bids or (store.folder / "bids").exists():
            write_bids(store, results, folder.name)
    for note in notes:
        on_note(note)
    return results


def _results(
    jobs: Sequence[Job], store: Store, fingerprint: str, processes: int, on_progress: Callable[[dict[str, float]], None]
) -> list[Participant]:
    keys = {job.files.name: store.key(job, fingerprint) for job in jobs}
    store.keep_only([*keys])
    results = {name: result for name, key in keys.items() if (result := store.load(name, key))}
    shares = {name: float(name in results) for name in keys}
    on_progress(shares)
    # The longest go first, so that no core is left with one at the end.
    left = sorted((job for job in jobs if job.files.name not in results), key=lambda job: -job.files.size_bytes)
    with closing(run_jobs(left, processes)) as news:
        for job, item in news:
            name = job.files.name
            if isinstance(item, Participant):
                store.save(item, keys[name])
                results[name] = item
            shares[name] = 1.0 if isinstance(item, Participant) else min(item, 0.99)
            on_progress(shares)
    return [results[name] for name in keys]


@contextmanager
def _alone_in(store: Store) -> Iterator[None]:
    with (store.progress / "lock").open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise StorageError(f"Another study is writing to {store.folder}. Wait for it to end.") from error
        yield
