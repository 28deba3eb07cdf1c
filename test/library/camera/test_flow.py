import numpy as np
import pytest

from emc_gaze.camera.flow import FlowMeter


def test_gaps_in_jittery_stamps_count_as_lost_frames_and_a_restart_does_not():
    meter, jitter_s = FlowMeter(), np.random.default_rng(0).uniform(-0.003, 0.003, 30)
    for frame in sorted(set(range(30)) - {5, 11, 12}):
        meter.add(100 + frame / 30 + jitter_s[frame], 100.02 + frame / 30)
    flow = meter.take(1.0)
    assert (flow.rate_hz, flow.dropped, flow.dropped_share) == (27, 3, 0.1)
    assert flow.latency_s == pytest.approx(0.02, abs=0.002)
    assert meter.take(1.0) is None
    for stamp_s in (0, 0, 1 / 30, 50):
        meter.add(stamp_s, stamp_s)
    assert meter.take(1.0).dropped == 0
