"""The tables of one set of scores. A table for which the sessions have no data is None."""

from collections.abc import Sequence
from itertools import pairwise

from emc_gaze_training.evaluation.document import Paragraph, Table
from emc_gaze_training.evaluation.methods import CENTRE_NAME
from emc_gaze_training.evaluation.summary import Json

NONE = "n/a"
CONDITIONS = ("still", "moved", "overall")
RMSE_NOTE = "RMSE in degrees after calibration on the grid: mean ± standard deviation over people."
PURSUIT_NOTE = (
    "RMSE in degrees of the points, and of their steps from frame to frame. An amplitude ratio far below 1 is a"
    " collapsed path."
)
_VARIANT_LABELS = {"size_unknown": "screen size not given", "coarse": "coarse branch alone"}


def spread_cell(value: Json | None) -> str:
    if value is None:
        return NONE
    return mean_cell(value) + ("" if value["std"] is None else f" ± {value['std']:.2f}")


def mean_cell(value: Json | None) -> str:
    return NONE if value is None else f"{value['mean']:.2f}"


def condition_cells(rmse: Json) -> list[str]:
    return [spread_cell(rmse[condition]) for condition in CONDITIONS]


def who(scores: Json) -> str:
    people = scores["people"]
    count = len(people["subjects"])
    return f"{count} {people['kind']} {'person' if count == 1 else 'people'}"


def people_paragraph(scores: Json) -> Paragraph:
    people = scores["people"]
    sentences = [
        f"{who(scores)}. Sessions: {people['sessions']}.",
        f"Frames: {people['frames']} with a face, {people['frames_lost']} without.",
    ]
    if "rendered" in people["kind"]:
        sentences.append("Errors on rendered people do not predict those on real ones.")
    if "real" in people["kind"]:
        sentences.append("Real people are taken to have looked at their targets.")
    if people["sizes_guessed"]:
        sentences.append(f"Sessions with no screen size, whose degrees rest on a guess: {people['sizes_guessed']}.")
    if people["unscored"]:
        sentences.append(f"Not scored, for want of a grid or of other looks: {', '.join(people['unscored'])}.")
    return Paragraph(" ".join(sentences))


def accuracy_table(scores: Json) -> Table:
    rows = []
    for name, method in scores["methods"].items():
        shares = [f"{method[share]:.1%}" for share in ("invalid_share", "missing_share")]
        rows.append([name, *condition_cells(method["rmse_deg"]), spread_cell(method["uncalibrated_deg"]), *shares])
        rows += [
            [f"{name}, {label}", *condition_cells(method["variants"][variant]), "", "", ""]
            for variant, label in _VARIANT_LABELS.items()
            if variant in method["variants"]
        ]
    note = (
        f"{who(scores)}. {RMSE_NOTE} Uncalibrated is the mean error of the direction. Invalid frames count with the"
        " point that they gave, and frames with no point as a guess of the centre."
    )
    return Table("Accuracy", note, ["Method", "Still", "Moved", "Overall", "Uncalibrated", "Invalid", "No point"], rows)


def curve_table(scores: Json) -> Table | None:
    curves = {
        name: [step["overall"] for step in method["curve"]]
        for name, method in scores["methods"].items()
        if "curve" in method and method["rmse_deg"]["overall"]
    }
    if not curves:
        return None
    rows = [[str(count), *map(mean_cell, steps)] for count, steps in enumerate(zip(*curves.values(), strict=True))]
    rises_deg = [
        max(0, *(after["mean"] - before["mean"] for before, after in pairwise(steps))) for steps in curves.values()
    ]
    rows.append(["Largest rise", *(f"{rise_deg:.2f}" for rise_deg in rises_deg)])
    note = f"{who(scores)}. Mean overall RMSE in degrees. Points are added in one fixed, well-spread order."
    return Table("Error by number of calibration points", note, ["Points", *curves], rows)


def head_motion_table(scores: Json) -> Table | None:
    rows = []
    for name, method in scores["methods"].items():
        if "motion_on" in (variants := method["variants"]):
            rows += [
                [f"{name}, grid alone", *condition_cells(method["rmse_deg"])],
                [f"{name}, with the step, correction off", *condition_cells(variants["motion_off"])],
                [f"{name}, with the step, correction on", *condition_cells(variants["motion_on"])],
            ]
    note = f"{who(scores)}. {RMSE_NOTE} In the step the eyes hold one target while the head moves."
    header = ["Calibration", "Still", "Moved", "Overall"]
    return Table("The head-motion step", note, header, rows + centre_rows(scores)) if rows else None


def centre_rows(scores: Json) -> list[list[str]]:
    centre = scores["methods"].get(CENTRE_NAME)
    return [[CENTRE_NAME, *condition_cells(centre["rmse_deg"])]] if centre else []


def groups_table(scores: Json, names: Sequence[str]) -> Table | None:
    groups = [scores["methods"][name]["groups"] for name in names]
    if not groups or not groups[0]:
        return None
    rows = [
        [
            f"{kind.replace('_', ' ').capitalize()}: {label.replace('_', ' ')}",
            str(len(rmse["each"])),
            *(f"{mean_cell(own[kind][label])} (×{own[kind][label]['ratio']:.2f})" for own in groups),
        ]
        for kind, members in groups[0].items()
        for label, rmse in members.items()
    ]
    note = (
        f"{who(scores)}. Mean overall RMSE in degrees, and its ratio to the mean of everybody. Distance and head angle"
        " (between the face and the camera) sort frames, so a person can be in several rows."
    )
    return Table("Error by group", note, ["Group", "People", *names], rows)


def coverage_table(scores: Json) -> Table | None:
    def cell(entry: Json | None) -> str:
        if entry is None:
            return NONE
        return f"{entry['share']:.1%} ({entry['median_error_deg']:.1f}° / {entry['median_radius_deg']:.1f}°)"

    rows = [
        [name, *(cell(method["coverage"].get(stage)) for stage in ("uncalibrated", *CONDITIONS))]
        for name, method in scores["methods"].items()
        if method["coverage"]
    ]
    note = (
        f"{who(scores)}. Share of frames whose true direction is within the stated radius. In brackets: the median"
        " error of the direction, and the median radius."
    )
    header = ["Model", "Uncalibrated", "Calibrated, still", "Calibrated, moved", "Calibrated, overall"]
    return Table("Coverage of the 90% radius", note, header, rows) if rows else None


def pursuit_cells(pursuit: Json) -> list[str]:
    ratios = " / ".join(map(mean_cell, pursuit["amplitude_ratio"]))
    return [spread_cell(pursuit["rmse_deg"]), spread_cell(pursuit["delta_deg"]), ratios]


def pursuit_table(scores: Json) -> Table | None:
    rows = [[name, *pursuit_cells(each["pursuit"])] for name, each in scores["methods"].items() if each["pursuit"]]
    note = f"{who(scores)}. {PURSUIT_NOTE}"
    return Table("Smooth pursuit", note, ["Method", "Trajectory", "Delta", "Amplitude x/y"], rows) if rows else None


def settings_table(scores: Json) -> Table | None:
    rows = [
        [name, f"{settings['penalty']:g}", f"{settings['l1_share']:g}", settings["axes"], settings["standardised_on"]]
        for name, method in scores["methods"].items()
        if (settings := method.get("settings"))
    ]
    note = "Chosen for the lowest overall RMSE on other people than those scored."
    header = ["Baseline", "Penalty", "L1 share", "Landmark axes", "Standardised on"]
    return Table("Settings of the baselines", note, header, rows) if rows else None
