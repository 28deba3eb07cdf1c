"""The EMC-Gaze paper's tables from our results, with the paper's own figures beside them."""

from collections.abc import Mapping, Sequence

from emc_gaze_training.evaluation import published, variants
from emc_gaze_training.evaluation.document import Paragraph, Table
from emc_gaze_training.evaluation.summary import Json, spread
from emc_gaze_training.evaluation.tables import (
    NONE,
    PURSUIT_NOTE,
    RMSE_NOTE,
    centre_rows,
    condition_cells,
    mean_cell,
    pursuit_cells,
    spread_cell,
    who,
)

SHOTS = (1, 3, 5, 9, 16)
_PAPER_NOTE = 'Columns marked "paper" are real people under another protocol, so they do not compare directly.'
_POSE_HEADER = ("Still", "Pose", "Overall")


def _beside(
    title: str, note: str, header: Sequence[str], rows: Sequence[Sequence[str]], paper: Mapping[str, Sequence[str]]
) -> Table:
    """The paper's figures are of the last columns of `header`."""
    width = len(next(iter(paper.values())))
    return Table(
        title,
        f"{note} {_PAPER_NOTE}",
        ["Method", *header, *(f"Paper: {name.lower()}" for name in header[-width:])],
        [[*row, *paper.get(row[0], [""] * width)] for row in rows],
    )


def interactive_table(scores: Json) -> Table:
    rows = [[name, *condition_cells(method["rmse_deg"])] for name, method in scores["methods"].items()]
    return _beside(
        "Table 1: still head and pose holds", f"{who(scores)}. {RMSE_NOTE}", _POSE_HEADER, rows, published.TABLE_1
    )


def splits_table(splits: Mapping[str, Json]) -> Table | None:
    if not splits:
        return None
    rows = []
    for name in dict.fromkeys(name for scores in splits.values() for name in scores["methods"]):
        each = [scores["methods"].get(name, {}).get("rmse_deg", {}).get("overall") for scores in splits.values()]
        # A mean over only some splits would not compare with the other rows.
        means = [rmse["mean"] for rmse in each] if all(each) else []
        rows.append([name, *map(mean_cell, each), spread_cell(spread(means))])
    note = (
        f"Each split holds out {who(next(iter(splits.values())))}; models are trained and baselines tuned on the rest."
        " Overall RMSE in degrees: the mean of each split, then mean ± standard deviation over splits."
    )
    header = [*(name.replace("-", " ").capitalize() for name in splits), "Held out"]
    return _beside("Table 2: subject-disjoint splits", note, header, rows, published.TABLE_2)


def shots_table(folds: Sequence[Json]) -> Table:
    rows = []
    for name in dict.fromkeys(name for scores in folds for name in scores["methods"]):
        curves = [scores["methods"][name]["curve"] for scores in folds if name in scores["methods"]]
        cells = [spread([curve[k]["overall"]["mean"] for curve in curves if k < len(curve)]) for k in SHOTS]
        rows.append([name, str(len(curves)), *map(spread_cell, cells)])
    rows += [[f"Paper: {name}", "15", *cells] for name, cells in published.TABLE_3.items()]
    note = (
        "RMSE in degrees after calibrating each day on so many of its images: mean ± standard deviation over the"
        ' held-out people. Rows marked "paper" are the published figures for MPIIFaceGaze.'
    )
    header = ["Method", "People", *(f"{shots} shot{'s' * (shots > 1)}" for shots in SHOTS)]
    return Table("Table 3: leave one person out", note, header, rows)


def smooth_pursuit_table(scores: Json) -> Table | None:
    rows = [[name, *pursuit_cells(each["pursuit"])] for name, each in scores["methods"].items() if each["pursuit"]]
    header, note = ("Trajectory", "Delta", "Amplitude x/y"), f"{who(scores)}. {PURSUIT_NOTE}"
    return _beside("Table 4: smooth pursuit", note, header, rows, published.TABLE_4) if rows else None


def ablations_table(protocol: Json, ablations: Json) -> Table:
    methods = protocol["methods"] | ablations["methods"]
    full = methods.get(variants.EMC.label)
    rows = [
        [
            variant.label,
            _paired_change(methods[variant.label], full),
            *condition_cells(methods[variant.label]["rmse_deg"]),
        ]
        for variant in (variants.EMC, *variants.ABLATED)
        if variant.label in methods
    ]
    rows += [[name, "", *cells] for name, *cells in centre_rows(protocol)]
    note = (
        f"{who(ablations)}. {RMSE_NOTE} Each variant changes one thing and is trained once. The change is in overall"
        " RMSE, person by person, ± its standard error; it leaves out the variation between trainings. The paper's"
        " variants all lack the pursuit loss as well."
    )
    return _beside("Table 5: ablations", note, ("Change", *_POSE_HEADER), rows, published.TABLE_5)


def _paired_change(method: Json, full: Json | None) -> str:
    if full is None or method is full or not full["rmse_deg"]["overall"]:
        return ""
    pairs = zip(method["rmse_deg"]["overall"]["each"], full["rmse_deg"]["overall"]["each"], strict=True)
    change = spread([own - reference for own, reference in pairs])
    if change is None or change["std"] is None:
        return NONE
    return f"{change['mean']:+.2f} ± {change['std'] / len(change['each']) ** 0.5:.2f}"


def deployment_table(deployment: Json) -> Table:
    rows = [
        [
            name,
            f"{model['parameters']:,}",
            f"{model['onnx_mb']:.2f}",
            f"{model['fit_ms']:.0f}",
            " / ".join(f"{time_ms:.2f}" for time_ms in model["prediction_ms"]),
        ]
        for name, model in deployment["models"].items()
    ]
    note = (
        f"Faces replayed on one core of {deployment['processor']}, without finding landmarks; every branch runs on"
        f" every frame. Calibration reads {deployment['samples']} frames of {deployment['targets']} targets and fits"
        " the ridge heads. The paper's time is from its own machine."
    )
    header = ["Model", "Parameters", "ONNX (MB)", "Calibration (ms)", "Prediction (ms): mean / median / p90"]
    return Table("Table 6: deployment", note, header, [*rows, ["Paper", *published.TABLE_6]])


def budget_paragraph(trainings: Mapping[str, Json]) -> Paragraph | None:
    if not trainings:
        return None
    first = next(iter(trainings.values()))

    def span(name: str) -> str:
        low, high = (round(pick(training[name] for training in trainings.values())) for pick in (min, max))
        return str(low) if low == high else f"{low} to {high}"

    devices = " and ".join(sorted({training["device"] for training in trainings.values()}))
    return Paragraph(
        f"Models trained: {len(trainings)}. Each saw {first['frames']:,} frames (steps: {first['steps']}; episodes a"
        f" step: {first['episodes_per_step']}), drawn from {span('people')} people. Each took {span('seconds')} s on"
        f" {devices}, beside whatever other jobs were running. A model that goes by its own name or path was"
        " trained elsewhere."
    )


def problems_table(problems: Mapping[str, str]) -> Table | None:
    note = "Their rows are missing from the tables. Run the command again to finish them."
    return Table("Unfinished jobs", note, ["Job", "Why"], list(problems.items())) if problems else None
