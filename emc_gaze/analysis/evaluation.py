"""A bag's accuracy report, and the files that go with it."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

from emc_gaze.analysis.accuracy import Accuracy
from emc_gaze.analysis.summary import summary
from emc_gaze.analysis.tables import CAUSES, Tables, text_files
from emc_gaze.attention import AttentionTarget
from emc_gaze.bags.playback import Item, Playback
from emc_gaze.tracked import Frame

FORMAT, VERSION = "emc_gaze.bag_report", 1


def evaluate_bag(
    playback: Playback,
    folder: Path | None = None,
    targets: Sequence[AttentionTarget] | None = None,
    items: Iterable[Item] | None = None,
) -> dict[str, Any]:
    """The report. With a `folder`, it is written there with the tables. `items` may wrap `playback`, to show progress.

    Rows go to the files as they are made, so a long bag takes no more memory than a short one.
    """
    accuracy, counts = Accuracy(playback), Counter[str]()
    times_s: list[float] = []  # of the first frame and the latest
    with text_files(folder) if folder else nullcontext() as create:
        tables = create and Tables(create, playback.tracker.settings, targets)
        for item in items or playback:
            accuracy.see(item)
            if tables:
                tables.see(item)
            if isinstance(item, Frame):
                counts[item.outcome] += 1
                counts["calibrated"] += any(gaze.calibrated for gaze in item.gazes)
                times_s = [*(times_s[:1] or [item.time_s]), item.time_s]
        report = _report(playback, accuracy, counts, times_s[1] - times_s[0])
        if create and tables:
            tables.finish()
            json.dump(report, create("report.json"), indent=1)
            create("report.txt").write(summary(report))
    return report


def _report(playback: Playback, accuracy: Accuracy, counts: Counter[str], duration_s: float) -> dict[str, Any]:
    bag, lost = playback.bag, {cause: counts[cause] for cause in CAUSES}
    notes = bag.notes + [f"Messages passed over: {count}. {cause}" for cause, count in playback.problems.items()]
    notes += [f"Frames left uncalibrated: {count}. {cause}" for cause, count in playback.withheld.items()]
    if not (counts["calibrated"] or accuracy.calibrations or playback.withheld):
        notes.append("The bag holds no calibration, so the gaze is uncalibrated. Record calibration/memory too.")
    elif not accuracy.validations and not accuracy.truth:
        notes.append("The bag holds no validation. Run one while recording, and record calibration/events too.")
    return {
        "format": FORMAT,
        "version": VERSION,
        "bag": str(bag.path),
        "topic": bag.frames_topic,
        "duration_s": duration_s,
        "frames": counts["ok"] + sum(lost.values()),
        "valid_frames": counts["ok"],
        "calibrated_frames": counts["calibrated"],
        "lost_frames": lost,
        "calibrations": accuracy.calibrations,
        "validations": accuracy.validations,
        "truth": accuracy.truth,
        "notes": notes,
        "settings": asdict(playback.tracker.settings),
    }
