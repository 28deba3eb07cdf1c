"""Measure speed and accuracy, and print the tables of docs/results.md. A part whose data is missing says so."""

import os
import platform
import re
from collections.abc import Iterator
from dataclasses import replace
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import track

from emc_gaze.errors import GazeError
from emc_gaze.faces.backends.litert import get_task, task_path
from emc_gaze.paths import DEMO_CLIP
from emc_gaze.storage.downloads import cache_dir
from emc_gaze_training.corpus import Corpus, render_corpus
from emc_gaze_training.data.frames import session_paths
from emc_gaze_training.evaluation import tables
from emc_gaze_training.evaluation.benchmark import run_benchmark, score_sessions
from emc_gaze_training.evaluation.document import Block, Paragraph, to_markdown
from emc_gaze_training.evaluation.methods import CENTRE_NAME, Method, ScreenCentre, Trained
from tools.bench.attention import attention_tables
from tools.bench.bags import bags_table
from tools.bench.contact import contact_tables
from tools.bench.fixations import fixations_table
from tools.bench.footage import back_and_forth
from tools.bench.identity import identity_table
from tools.bench.parts import parts_table
from tools.bench.real import real_tables
from tools.bench.speed import speed_tables
from tools.bench.study import study_table
from tools.bench.video import PEOPLE, video_table

MODELS = ("multirate", "lipe", "emc")
_BENCHMARK_PEOPLE = 30
_TUNING_PEOPLE = 8
_SHARED = Path(__file__).resolve().parents[3] / "shared"


class Part(str, Enum):
    SPEED = "speed"
    GRAPH = "graph"
    REAL = "real"
    IDENTITY = "identity"
    RENDERED = "rendered"
    VIDEO = "video"
    ATTENTION = "attention"
    CONTACT = "contact"
    BAGS = "bags"
    STUDY = "study"
    FIXATIONS = "fixations"
    BROWSER = "browser"


def _rendered(plan: str, people: int, shared: Path, folder: Path) -> Corpus:
    corpus = Corpus(folder=folder / plan, plan=plan, head=shared / "data/head" if shared.is_dir() else None)
    missing = corpus.missing(people)
    list(track(render_corpus(corpus, missing), f"Rendering {plan}", total=len(missing), disable=not missing))
    return corpus


def _measure(part: Part, shared: Path, folder: Path) -> Iterator[Block | None]:
    real_clips = [shared / "data/clips" / name for name in ("expressive.mp4", "single_face.mp4")]
    clips = real_clips if shared.is_dir() else [DEMO_CLIP]
    if part in (Part.SPEED, Part.REAL) and not task_path().exists():
        get_task(shared / "models" if shared.is_dir() else None)
    if part is Part.SPEED:
        seated = [shared / "data/pursuit/v1_vertical.mp4"] if shared.is_dir() else []
        frames = {clip.name: back_and_forth(clip) for clip in (*seated, *clips)}
        yield from speed_tables(frames, folder)
        yield parts_table(frames[clips[-1].name], folder)
    elif part is Part.GRAPH:
        from tools.bench.graph import graph_table

        yield graph_table(back_and_forth(clips[0]), folder)
    elif part is Part.BROWSER:
        from tools.bench.browser import browser_tables

        yield from browser_tables(back_and_forth(DEMO_CLIP), folder, shared / "models" if shared.is_dir() else None)
    elif part is Part.REAL:
        yield from real_tables(shared, MODELS) if shared.is_dir() else [Paragraph(f"Real people: no {shared}.")]
    elif part is Part.IDENTITY:
        yield identity_table(shared) if shared.is_dir() else Paragraph(f"Whose face it is: no {shared}.")
    elif part is Part.ATTENTION:
        yield from attention_tables(_rendered("benchmark", 1, shared, folder))
    elif part is Part.CONTACT:
        yield from contact_tables(shared) if shared.is_dir() else [Paragraph(f"Eye contact: no {shared}.")]
    elif part is Part.BAGS:
        yield bags_table(folder)
    elif part is Part.STUDY:
        yield study_table(folder)
    elif part is Part.FIXATIONS:
        yield fixations_table(shared) if shared.is_dir() else Paragraph(f"Fixations: no {shared}.")
    elif part is Part.VIDEO:
        yield video_table(_rendered("benchmark", PEOPLE, shared, folder))
    else:
        yield from _rendered_tables(shared, folder)


def _rendered_tables(shared: Path, folder: Path) -> Iterator[Block | None]:
    jobs = os.cpu_count() or 1
    basic, full = (_rendered(plan, _BENCHMARK_PEOPLE, shared, folder) for plan in ("benchmark-basic", "benchmark"))
    methods: dict[str, Method] = {name: Trained(name) for name in MODELS}
    methods[CENTRE_NAME] = ScreenCentre()
    scores = score_sessions(session_paths([basic.folder]), methods, curves=False, jobs=jobs)
    yield replace(tables.accuracy_table(scores), title="Accuracy, basic benchmark")
    tuning = _rendered("validation", _TUNING_PEOPLE, shared, folder).folder
    scores = run_benchmark([full.folder], MODELS, folder / "report", tune_on=[tuning], jobs=jobs)["sessions"]
    for table in (tables.accuracy_table, tables.curve_table, tables.head_motion_table, tables.coverage_table):
        yield table(scores)
    yield tables.groups_table(scores, [*MODELS, CENTRE_NAME])


def main(
    parts: Annotated[list[Part] | None, typer.Argument(help="By default all.")] = None,
    shared: Annotated[Path, typer.Option(help="Other people's clips, frames and models.")] = _SHARED,
    folder: Annotated[Path | None, typer.Option(help="Keeps renders and the peer. By default in the cache.")] = None,
) -> None:
    folder = folder or cache_dir() / "bench"
    folder.mkdir(parents=True, exist_ok=True)
    processor = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    blocks: list[Block] = [Paragraph(f"{processor[0]}, {os.cpu_count()} cores, Python {platform.python_version()}.")]
    for part in parts or Part:
        try:
            blocks += filter(None, _measure(part, shared, folder))
        except GazeError as error:
            blocks.append(Paragraph(f"Not measured, {part.value}: {error}"))
    print(to_markdown("Benchmark", blocks))


if __name__ == "__main__":
    typer.run(main)
