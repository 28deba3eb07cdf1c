import json
from dataclasses import replace

import numpy as np
import pytest
from looks import DATA, face_of, looks

from emc_gaze.calibration.routines.patterns import grid
from emc_gaze.geometry.screen import Target
from emc_gaze.storage.samples import Sample
from emc_gaze.storage.session import Session, save_session


@pytest.fixture(scope="session")
def table():
    return json.loads((DATA / "looks.json").read_text())


@pytest.fixture(scope="session")
def rendered(table):
    """The committed renders as one session, with every phase that is scored."""
    at, moving = looks().at, looks().moving
    plan = [("grid", [at(point)]) for point in grid(9)]
    plan += [("extra", [at(point)]) for point in [(0.3, 0.3), (0.7, 0.7)]]
    plan += [("still", [at(point)] * 2) for point in [(0.2, 0.2), (0.8, 0.3), (0.25, 0.8), (0.95, 0.7)]]
    plan += [("yaw_left", [moving[0]]), ("pitch_up", [moving[3]]), ("head_motion", moving[1::2])]
    plan += [("pursuit", [at((0.1 + 0.15 * step, 0.2 + 0.1 * step))]) for step in range(6)]
    shots = [(phase, index, row) for index, (phase, rows) in enumerate(plan) for row in rows]
    samples = [
        Sample(
            face=replace(face_of(row), stamp_s=number / 10),
            target=Target(point=table["frames"][row]["target"]),
            target_index=index,
            phase=phase,
        )
        for number, (phase, index, row) in enumerate(shots)
    ]
    truth = {name: np.array([table["frames"][row][name] for *_, row in shots]) for name in ("origin_m", "direction")}
    return Session(subject="one", screen=looks().screen, samples=samples, traits={"glasses": "no"}, truth=truth)


@pytest.fixture(scope="session")
def saved(rendered):
    def save(folder, subject, **changes):
        path = folder / f"{len(list(folder.glob('*.npz')))}.npz"
        save_session(replace(rendered, subject=subject, **changes), path)
        return path

    return save
