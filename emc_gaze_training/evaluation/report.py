"""Makes the HTML report, the Markdown tables and the figures from results. It reads no session and no model."""

from collections.abc import Callable, Sequence
from pathlib import Path

from emc_gaze.errors import StorageError
from emc_gaze_training.evaluation import paper_tables, tables, variants
from emc_gaze_training.evaluation.document import (
    FIGURES_FOLDER,
    Block,
    Heading,
    Paragraph,
    Picture,
    to_html,
    to_markdown,
)
from emc_gaze_training.evaluation.methods import CENTRE_NAME
from emc_gaze_training.evaluation.plots import plots
from emc_gaze_training.evaluation.summary import Json

HTML_NAME = "report.html"
MARKDOWN_NAME = "tables.md"


def write_report(results: Json, folder: Path) -> None:
    try:
        title, compose = _KINDS[results["kind"]]
        blocks = [block for block in compose(results) if block is not None]
    except (LookupError, TypeError) as error:
        raise StorageError(f"The results are incomplete ({error!r}). Run the evaluation again.") from error
    (folder / FIGURES_FOLDER).mkdir(parents=True, exist_ok=True)
    for block in blocks:
        if isinstance(block, Picture):
            (folder / FIGURES_FOLDER / f"{block.name}.png").write_bytes(block.png)
    (folder / HTML_NAME).write_text(to_html(title, blocks), encoding="utf-8")
    (folder / MARKDOWN_NAME).write_text(to_markdown(title, blocks), encoding="utf-8")


def _scores_blocks(scores: Json) -> list[Block | None]:
    grouped = [name for name, method in scores["methods"].items() if method["coverage"] or name == CENTRE_NAME]
    return [
        tables.people_paragraph(scores),
        tables.accuracy_table(scores),
        tables.curve_table(scores),
        tables.head_motion_table(scores),
        tables.coverage_table(scores),
        tables.groups_table(scores, grouped),
        tables.pursuit_table(scores),
        tables.settings_table(scores),
    ]


def _evaluation(results: Json) -> list[Block | None]:
    return [*_scores_blocks(results["sessions"]), *plots(results["sessions"])]


def _study(results: Json) -> list[Block | None]:
    sections = results["sections"]
    protocol, benchmark = sections.get(variants.PROTOCOL), sections.get(variants.BENCHMARK)
    ablations, deployment = sections.get(variants.ABLATIONS), results.get("deployment")
    blocks: list[Block | None] = [
        paper_tables.budget_paragraph(results["trainings"]),
        paper_tables.problems_table(results["problems"]),
        Heading("The paper's evaluation"),
        protocol and tables.people_paragraph(protocol),
        protocol and paper_tables.interactive_table(protocol),
        paper_tables.splits_table({name: sections[name] for name in variants.SPLITS if name in sections}),
        protocol and paper_tables.smooth_pursuit_table(protocol),
        ablations and paper_tables.ablations_table(protocol or {"methods": {}}, ablations),
        deployment and paper_tables.deployment_table(deployment),
        protocol and tables.settings_table(protocol),
        *(plots(protocol) if protocol else ()),
    ]
    if benchmark:
        # The study's own models are trained with no validation, which is what sets a radius.
        trained = {variant.label for variant in variants.METHODS}
        methods = {
            name: each | {"coverage": {}} if name in trained else each for name, each in benchmark["methods"].items()
        }
        benchmark = benchmark | {"methods": methods}
        blocks += [Heading("The benchmark"), *_scores_blocks(benchmark), *plots(benchmark, "benchmark-")]
    return blocks


def _leave_one_out(results: Json) -> list[Block | None]:
    folds = list(results["sections"].values())
    people = [scores["people"] for scores in folds]
    images, lost = (sum(person[name] for person in people) for name in ("frames", "frames_lost"))
    scored, unscored = sum(person["sessions"] for person in people), sum(len(person["unscored"]) for person in people)
    return [
        Paragraph(
            f"Images: {images} with a face, {lost} without. Days: {scored} scored, {unscored} with too few faces."
        ),
        paper_tables.budget_paragraph(results["trainings"]),
        paper_tables.problems_table(results["problems"]),
        paper_tables.shots_table(folds),
    ]


_KINDS: dict[str, tuple[str, Callable[[Json], Sequence[Block | None]]]] = {
    "evaluation": ("Gaze accuracy", _evaluation),
    "study": ("EMC-Gaze study", _study),
    "leave-one-out": ("Few-shot calibration on a folder in MPIIFaceGaze's layout", _leave_one_out),
}
