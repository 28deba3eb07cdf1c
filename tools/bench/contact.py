"""Eye contact on real people: how often it is named rightly, and whether its probability is as right as it says."""

import runpy
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from emc_gaze import Gaze, Screen, Target, Tracker
from emc_gaze.attention import CAMERA, Attention, AttentionTracker
from emc_gaze.geometry.angles import angle_between_rad
from emc_gaze.settings import Settings
from emc_gaze_training.evaluation.document import Table

_PORTRAITS = "portraits"
_BANDS = (0.0, 0.1, 0.3, 0.5, 0.7, 1.0)
_VIDEO_STEP = 5
_AWAY_DEG = 12
_SETTINGS = Settings(attention_switch_s=0)


@dataclass(frozen=True, eq=False)
class Look:
    person: str
    gaze: Gaze | None
    target: Target | None  # None for a portrait that looks away
    screen: Screen | None = None
    after_one_look: Gaze | None = None

    @property
    def true_off_deg(self) -> float:
        """From the lens."""
        if self.target is None:
            return np.inf
        if self.gaze is None:  # only a portrait may lack a face
            return 0.0
        return float(np.degrees(angle_between_rad(self.target.position_m - self.gaze.origin, -self.gaze.origin)))

    @property
    def error_deg(self) -> float:
        if self.target is None or self.gaze is None:
            return np.nan
        return float(np.degrees(angle_between_rad(self.target.position_m - self.gaze.origin, self.gaze.direction)))


def contact_tables(shared: Path) -> Iterator[Table]:
    looks = real_looks(shared)
    yield rates_table(looks)
    yield probability_table(looks)
    yield one_look_table(looks)


def real_looks(shared: Path) -> list[Look]:
    """The looks that the scoring script judges eye contact on."""
    script, data = runpy.run_path(str(shared / "tools/score_real.py")), shared / "data"
    looks = [look for labels in sorted(data.glob("*/labels.csv")) for look in _dots(script, labels)]
    looks += [look for video in sorted(data.glob("pursuit/*.mp4")) for look in _pursuit(script, video)]
    tracker = Tracker()
    for row in script["read_rows"](data / "portraits/contact.csv"):
        faces = tracker.observe(script["read_rgb"](data / "portraits" / row["image"]))
        lens = Target(position_m=(0, 0, 0)) if row["looks_into_lens"] == "1" else None
        looks.append(Look(_PORTRAITS, tracker.estimate(faces[0]) if faces else None, lens))
    return looks


def _shown(script: dict[str, Any], row: dict[str, Any]) -> tuple[Target, Screen]:
    width_px, height_px, width_m = int(row["width_px"]), int(row["height_px"]), float(row["width_m"])
    center_m = (0, script["BEZEL_M"] + width_m * height_px / width_px / 2, 0)
    screen = Screen(width_px, height_px, width_m, center_m=center_m)
    point = (int(row["x_px"]) / width_px, int(row["y_px"]) / height_px)
    return Target(position_m=tuple(screen.plane.position_m(point))), screen


def _dots(script: dict[str, Any], labels: Path) -> Iterator[Look]:
    tracker, runs = Tracker(), defaultdict(list)
    for row in script["read_rows"](labels):
        for face in tracker.observe(script["read_rgb"](labels.parent / row["image"]))[:1] if row["width_m"] else ():
            runs[row["person"], row["run"]].append(
                (face, Look(row["person"], tracker.estimate(face), *_shown(script, row)))
            )
    for run in runs.values():
        valid = [(face, look) for face, look in run if look.gaze and look.gaze.valid]
        first_face, first = min(valid, key=lambda pair: pair[1].true_off_deg)
        assert first.target is not None
        profile = tracker.calibrate([(first_face, first.target)])
        for face, look in run:
            yield look if look is first else replace(look, after_one_look=tracker.estimate(face, profile))


def _pursuit(script: dict[str, Any], video: Path) -> Iterator[Look]:
    tracker, capture = Tracker(), cv2.VideoCapture(str(video))
    for frame, row in enumerate(script["read_rows"](video.with_suffix(".csv"))):
        gazes = tracker.process(cv2.cvtColor(capture.read()[1], cv2.COLOR_BGR2RGB), frame / 30)
        if frame >= script["SETTLE_FRAMES"] and frame % _VIDEO_STEP == 0 and gazes and gazes[0].valid:
            yield Look(video.name.split("_")[0], gazes[0], *_shown(script, row | script["PURSUIT_SCREEN"]))


def _attention(gaze: Gaze, settings: Settings = _SETTINGS, screen: Screen | None = None) -> Attention:
    if screen:
        gaze = replace(gaze, point=screen.plane.intersect(gaze.origin, gaze.direction))
    return AttentionTracker(settings, screen).update([gaze], 0.0)[0][0]


def _contact_share(looks: Sequence[Look], settings: Settings, *, with_screen: bool = False) -> str:
    """The mean over people. The portraits count as one."""
    named = defaultdict(list)
    for look in looks:
        screen = look.screen if with_screen else None
        named[look.person].append(bool(look.gaze and _attention(look.gaze, settings, screen).target == CAMERA))
    return f"{np.mean([np.mean(each) for each in named.values()]):.1%}"


def rates_table(looks: Sequence[Look]) -> Table:
    at_lens = [look for look in looks if look.person == _PORTRAITS and look.target]
    away = [look for look in looks if look.true_off_deg >= _AWAY_DEG]
    rows = []
    for change_deg in (-2, 0, 2):
        settings = _SETTINGS.changed(contact_tolerance_deg=_SETTINGS.contact_tolerance_deg + change_deg)
        false = [_contact_share(away, settings, with_screen=given) for given in (False, True)]
        name = f"{settings.contact_tolerance_deg:g}°{'' if change_deg else ', default'}"
        rows.append([name, _contact_share(at_lens, settings), *false])
    return Table(
        "Eye contact on real people",
        f"Uncalibrated. Found: of {len(at_lens)} portraits, model-labelled as looking into the lens. False: of "
        f"{len(away)} looks {_AWAY_DEG}° or more from it, as a mean over people. The default was chosen on these.",
        ["Tolerance", "Found", "False", "False, with the screen given"],
        rows,
    )


def probability_table(looks: Sequence[Look]) -> Table:
    seen = [(look, _attention(look.gaze)) for look in looks if look.gaze]
    stated = np.array([dict(attention.candidates).get(CAMERA, 0.0) for _, attention in seen])
    right = np.array([look.true_off_deg <= _SETTINGS.contact_tolerance_deg for look, _ in seen])
    counts = Counter(look.person for look, _ in seen)
    weights = np.array([1 / counts[look.person] for look, _ in seen])
    bands = np.digitize(stated, _BANDS[1:-1])
    means = [
        [f"{np.average(values[bands == band], weights=weights[bands == band]):.0%}" for band in np.unique(bands)]
        for values in (stated, right)
    ]
    return Table(
        "The probability of eye contact",
        f"{len(seen)} real looks, each person weighing the same.",
        ["Stated", *means[0]],
        [["Truly within the tolerance", *means[1]]],
    )


def one_look_table(looks: Sequence[Look]) -> Table:
    before = [look for look in looks if look.after_one_look]
    rows = []
    for name, each in (
        ("Before", before),
        ("After", [replace(look, gaze=look.after_one_look) for look in before]),
    ):
        errors_deg = defaultdict(list)
        for look in each:
            errors_deg[look.person].append(look.error_deg)
        near = [look for look in each if look.true_off_deg <= _SETTINGS.contact_tolerance_deg]
        away = [look for look in each if look.true_off_deg >= _AWAY_DEG]
        by_person = " / ".join(f"{np.mean(errors):.1f}" for errors in errors_deg.values())
        rows.append([name, by_person, _contact_share(near, _SETTINGS), _contact_share(away, _SETTINGS)])
    return Table(
        "One look",
        "Real people. One frame of the dot nearest the lens calibrates each run. Found: of dots within the tolerance.",
        ["", "Each person's error, °", "Found", "False"],
        rows,
    )
