from dataclasses import replace

import numpy as np
import pytest
from clips import demo_faces

from emc_gaze import Screen
from emc_gaze.calibration.fit.observations import Observations
from emc_gaze.calibration.fit.screen_fit import fit_screen
from emc_gaze.calibration.routines.patterns import grid
from emc_gaze.estimation.model import Model
from emc_gaze.geometry.angles import angles_from_direction
from emc_gaze.geometry.screen import Target
from emc_gaze.storage.samples import Sample


@pytest.mark.parametrize("pitch_gain", [1.0, 0.4])
def test_a_screens_width_is_found_however_weakly_pitch_is_read(pitch_gain):
    face, true = demo_faces()[10], Screen(width_m=0.42)
    reading = Model("emc").coarse.read(face)
    offsets_m = true.plane.position_m(np.array(grid(9))) - face.head.origin_m
    angles_rad = angles_from_direction(offsets_m @ face.head.optical_from_view) * (1, pitch_gain)
    samples = [Sample(face=face, target=Target(point=point), target_index=n) for n, point in enumerate(grid(9))]
    seen = Observations(samples, [replace(reading, angles_rad=angles) for angles in angles_rad])
    assert np.linalg.norm(fit_screen(seen, Screen(), ()).edges_m[0]) == pytest.approx(0.42, rel=0.15)
