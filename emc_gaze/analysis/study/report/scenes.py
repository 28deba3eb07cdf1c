"""What everybody did in each kind of trial, gathered from their tables."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from emc_gaze.analysis.study.result import Participant
from emc_gaze.analysis.study.store import Store
from emc_gaze.arrays import Array
from emc_gaze.attention import AttentionTarget
from emc_gaze.geometry.angles import angle_between_rad

HEAT_CELLS = 120  # along each side of the screen
MAX_PATH = 30  # fixations
_MARGIN = 2.0  # errors, from an area's middle to any other area


@dataclass(eq=False)
class Scene:
    """The trials of one name and stimulus. A participant without trials has one scene, with no name."""

    name: str
    stimulus: str
    targets: list[AttentionTarget]
    # By participant.
    showings: Counter[str] = field(default_factory=Counter)  # in which they gave any valid gaze
    paths: defaultdict[str, list[tuple[float, float, float]]] = field(default_factory=lambda: defaultdict(list))
    dwell_s: defaultdict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    # Of those who are pooled.
    heat: Array = field(default_factory=lambda: np.zeros((HEAT_CELLS, HEAT_CELLS), np.float32))
    transitions: Counter[tuple[str, str]] = field(default_factory=Counter)

    @property
    def areas(self) -> list[AttentionTarget]:
        return [target for target in self.targets if target.screen_polygon]


def gather(
    store: Store, results: Sequence[Participant], pooled: Sequence[Participant], targets: Sequence[AttentionTarget]
) -> list[Scene]:
    scenes: dict[tuple[str, str], Scene] = {}
    for result in filter(lambda each: each.has_tables, results):
        shown = {str(number): (trial.name, trial.stimulus) for number, trial in enumerate(result.trials, 1)}
        by_trial = {}
        for number, (name, stimulus) in (shown or {"": ("", "")}).items():
            key = name.casefold(), stimulus
            if key not in scenes:
                there = [each for each in targets if not each.trials or key[0] in map(str.casefold, each.trials)]
                scenes[key] = Scene(name, stimulus, there)
            by_trial[number] = scenes[key]
        _add(store, result, by_trial, is_pooled=result in pooled)
    return [*scenes.values()]


def _add(store: Store, result: Participant, by_trial: dict[str, Scene], *, is_pooled: bool) -> None:
    def rows(table: str) -> Iterator[tuple[Scene, dict[str, str]]]:
        return ((by_trial[row["trial"]], row) for row in store.rows(result, table) if row["trial"] in by_trial)

    who = result.participant
    for scene, row in rows("loss"):
        scene.showings[who] += int(row["valid"]) > 0
    first_trials: dict[Scene, str] = {}
    for scene, row in rows("fixations"):
        if not row["point_x"]:
            continue
        x, y, duration_s = (float(row[name]) for name in ("point_x", "point_y", "duration_s"))
        if first_trials.setdefault(scene, row["trial"]) == row["trial"] and len(scene.paths[who]) < MAX_PATH:
            scene.paths[who].append((x, y, duration_s))
        if is_pooled and 0 <= x < 1 and 0 <= y < 1:
            scene.heat[int(y * HEAT_CELLS), int(x * HEAT_CELLS)] += duration_s / max(scene.showings[who], 1)
    for scene, row in rows("dwell"):
        scene.dwell_s[who][row["target"]] += float(row["dwell_s"]) / max(scene.showings[who], 1)  # type: ignore[assignment]
    for scene, row in rows("transitions") if is_pooled else ():
        scene.transitions[row["from_target"], row["to_target"]] += int(row["count"])


def error_widths(result: Participant) -> float | None:
    """Their mean error, as a share of the screen's width."""
    if result.accuracy_percent is not None:
        return result.accuracy_percent / 100
    if result.accuracy_deg is None or result.distance_m is None:
        return None
    return float(np.radians(result.accuracy_deg)) * result.distance_m / result.screen_m[0]


def crowding(scenes: Sequence[Scene], results: Sequence[Participant]) -> list[str]:
    """A warning for each pair of targets that somebody's error is too large for."""
    measured = [each for each in results if each.has_tables and each.accuracy_deg is not None]
    pairs = dict.fromkeys(pair for scene in scenes for pair in combinations(scene.targets, 2))
    warnings = []
    for first, second in pairs if measured else ():
        if first.screen_polygon and second.screen_polygon:
            width_m, height_m = measured[0].screen_m
            one, other = (np.multiply(each.screen_polygon, (1, height_m / width_m)) for each in (first, second))
            gap = min(_to_outline(one.mean(axis=0), other), _to_outline(other.mean(axis=0), one))
            who = [each for each in measured if gap < _MARGIN * (error_widths(each) or 0.0)]
            how_far = f"{gap:.0%} of the screen's width"
        elif not (first.screen_polygon or second.screen_polygon):
            gaps_deg = [_apart_deg(first, second, each.distance_m or 0.0) for each in measured]
            who = [
                each for each, gap in zip(measured, gaps_deg, strict=True) if gap < _MARGIN * (each.accuracy_deg or 0)
            ]
            how_far = f"about {np.median(gaps_deg):.0f}°"
        else:
            continue
        if who:
            whose = (
                "everyone who was measured"
                if len(who) == len(measured)
                else ", ".join(each.participant for each in who)
            )
            warnings.append(
                f"“{first.name}” and “{second.name}” are too close together: the middle of one is {how_far} from the "
                f"other, which is under twice the error of {whose}. Their looks can be confused."
            )
    return warnings


def _to_outline(point: Array, corners: Array) -> float:
    edges = np.roll(corners, -1, axis=0) - corners
    along = (((point - corners) * edges).sum(axis=1) / ((edges**2).sum(axis=1) + 1e-12)).clip(0, 1)
    return float(np.linalg.norm(corners + along[:, None] * edges - point, axis=1).min())


def _apart_deg(first: AttentionTarget, second: AttentionTarget, distance_m: float) -> float:
    """As seen from straight before the camera."""
    one, other = (np.subtract(each.position_m, (0.0, 0.0, distance_m)) for each in (first, second))
    return float(np.degrees(angle_between_rad(one, other)))
