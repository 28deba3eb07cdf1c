"""The cost of single networks and of a fit."""

from functools import partial
from pathlib import Path

from threadpoolctl import threadpool_limits

from emc_gaze import Target, Tracker
from emc_gaze.arrays import Array
from emc_gaze.calibration.profiles.profile import fit_as_labelled
from emc_gaze.calibration.routines.patterns import grid
from emc_gaze.estimation.model import Model
from emc_gaze.estimation.stills import read_still
from emc_gaze.storage.samples import Sample
from emc_gaze_training.config import load_config
from emc_gaze_training.evaluation.document import Table
from emc_gaze_training.evaluation.training import export_untrained
from tools.bench.footage import RATE_HZ
from tools.bench.speed import cpu_ms


def parts_table(frames: Array, folder: Path) -> Table:
    tracker = Tracker()
    faces = [tracker.pipeline.finder.update(rgb, number / RATE_HZ)[0] for number, rgb in enumerate(frames[:80])]
    export_untrained(load_config("paper"), folder / "paper")
    models = {name: Model(name) for name in ("multirate", "lipe", "emc")} | {"paper config": Model(folder / "paper")}
    rows = [
        [f"{name}, {kind} branch" if model.fine else name, f"{cpu_ms(partial(branch.read, faces[0]), 200):.2f}"]
        for name, model in models.items()
        for kind, branch in (("coarse", model.coarse), ("fine", model.fine))
        if branch is not None
    ]
    for count in (9, 16):
        targets = [(index, Target(point=point)) for index, point in enumerate(grid(count)) for _ in range(5)]
        samples = [
            Sample(face=face, target=target, target_index=index)
            for face, (index, target) in zip(faces, targets, strict=False)
        ]
        features = [read_still(tracker.model, sample.face) for sample in samples]
        fit = partial(fit_as_labelled, tracker.model, tracker.screen, samples, features)
        with threadpool_limits(1):  # as in the nodes
            rows.append([f"Fitting {count} targets of five frames", f"{cpu_ms(fit, 10):.1f}"])
    note = "CPU time on one core. A fine branch includes cutting its patches. Frames are read as they are collected."
    return Table("Networks and fitting", note, ["Part", "ms"], rows)
