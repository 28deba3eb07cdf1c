"""One method on one trial: named columns with a row for each query. NaN marks a value that does not apply."""

import zlib

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.geometry.angles import angle_between_rad
from emc_gaze_training.evaluation.methods import Answers, Entrant
from emc_gaze_training.evaluation.trial import CENTRE, PURSUIT, Trial

TRAITS = ("skin_tone", "lid_shape", "glasses", "light")
_LONGEST_PURSUIT_STEP_S = 0.5


def counted_points(trial: Trial, answers: Answers) -> Array:
    """Every query counts: where there is no point or no face, as a guess of the screen's centre."""
    return np.where(_missing(trial, answers)[:, None], CENTRE, answers.points)


def errors_deg(trial: Trial, answers: Answers) -> Array:
    return trial.apart_deg(counted_points(trial, answers), trial.points[trial.queries], trial.queries)


def score_trial(trial: Trial, entrant: Entrant, *, curves: bool) -> dict[str, Array]:
    queries, predict = trial.queries, entrant.predict
    before, after = predict(trial.grid[:0], queries), predict(trial.grid, queries)
    points, missing = counted_points(trial, after), _missing(trial, after)
    columns = _circumstances(trial) | {
        "point": points,
        "error_deg": errors_deg(trial, after),
        "missing": missing,
        "invalid": trial.lost if after.valid is None else trial.lost | ~after.valid,
        "uncalibrated_deg": _direction_errors_deg(trial, before),
        "direction_deg": _direction_errors_deg(trial, after),
        "jitter_deg": _jitter_deg(trial, points),
        "step_deg": _step_errors_deg(trial, points),
    }
    for stage, answers in (("before", before), ("after", after)):
        if answers.radii_rad is not None:
            radii_deg = np.degrees(answers.radii_rad)
            columns[f"radius_{stage}_deg"] = radii_deg
            columns[f"covered_{stage}"] = (_direction_errors_deg(trial, answers) <= radii_deg) & ~trial.lost
    for name in entrant.variants.keys() & {"size_unknown", "coarse"}:
        columns[f"{name}_deg"] = errors_deg(trial, entrant.variants[name](trial.grid, queries))
    if len(moving := trial.rows(["head_motion"])) and "no_motion_term" in entrant.variants:
        support = np.concatenate([trial.grid, moving])
        columns["motion_on_deg"] = errors_deg(trial, predict(support, queries))
        columns["motion_off_deg"] = errors_deg(trial, entrant.variants["no_motion_term"](support, queries))
    if curves:
        looks = trial.calibration_looks
        shuffled = np.random.default_rng(zlib.crc32(trial.session.subject.encode())).permutation(len(looks))
        for name, order in (("curve_deg", looks), ("random_curve_deg", [looks[index] for index in shuffled])):
            prefixes = (predict(np.concatenate(order[: count + 1]), queries) for count in range(len(order)))
            columns[name] = np.column_stack([errors_deg(trial, answers) for answers in (before, *prefixes)])
    return columns


def _circumstances(trial: Trial) -> dict[str, Array]:
    queries, session = trial.queries, trial.session
    labels = {"subject": session.subject} | {name: str(session.traits.get(name, "")) for name in TRAITS}
    return {name: np.full(len(queries), label) for name, label in labels.items()} | {
        "phase": trial.phases[queries],
        "true_point": trial.points[queries],
        "distance_m": np.linalg.norm(trial.origins_m[queries], axis=1),
        "head_turn_deg": trial.head_turns_deg[queries],
    }


def _missing(trial: Trial, answers: Answers) -> Array:
    return np.asarray(trial.lost | ~np.isfinite(answers.points).all(axis=1))


def _direction_errors_deg(trial: Trial, answers: Answers) -> Array:
    on_screen_deg = errors_deg(trial, answers)
    if answers.directions is None:
        return on_screen_deg
    apart_deg = np.degrees(angle_between_rad(answers.directions, trial.directions[trial.queries]))
    return np.where(trial.lost, on_screen_deg, apart_deg)


def _jitter_deg(trial: Trial, points: Array) -> Array:
    """From each point to the mean of its look, for steady looks of several frames."""
    queries = trial.queries
    steady = ~trial.lost & (trial.phases[queries] != PURSUIT)
    looks, means = trial.looks[queries], np.full(points.shape, np.nan)
    for look in np.unique(looks[steady]):
        if (frames := steady & (looks == look)).sum() > 1:
            means[frames] = points[frames].mean(axis=0)
    return trial.apart_deg(points, means, queries)


def _step_errors_deg(trial: Trial, points: Array) -> Array:
    """In pursuit, the size of the predicted step from the frame before less the true step."""
    queries = trial.queries
    truth, pursuing = trial.points[queries], (trial.phases[queries] == PURSUIT) & ~trial.lost
    steps_s = np.diff([trial.samples[row].face.stamp_s for row in queries], prepend=-np.inf)
    follows = pursuing & np.roll(pursuing, 1) & (steps_s > 0) & (steps_s <= _LONGEST_PURSUIT_STEP_S)
    step_errors = np.diff(points - truth, axis=0, prepend=np.nan)
    return np.where(follows, trial.apart_deg(truth + step_errors, truth, queries), np.nan)
