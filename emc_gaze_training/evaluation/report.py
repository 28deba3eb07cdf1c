"""Makes the HTML report, the Markdown tables and the figures from results. It reads no session and no model."""

from collections.abc import Callable, Sequence
from pathlib import Path

from emc_gaze.errors import StorageError
from emc_gaze_training.evaluation import tables
from emc_gaze_training.evaluation.document import FIGURES_FOLDER, Block, Picture, to_html, to_markdown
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


_KINDS: dict[str, tuple[str, Callable[[Json], Sequence[Block | None]]]] = {
    "evaluation": ("Gaze accuracy", _evaluation),
}
