import numpy as np
import pytest
import torch
from training import small
from training.teachers.test_l2cs import published_shapes

from emc_gaze import Tracker
from emc_gaze.errors import StorageError
from emc_gaze.estimation import read_still
from emc_gaze_training.commands.l2cs import l2cs


def test_a_checkpoint_becomes_a_folder_that_tracks_with_our_signs(tmp_path):
    """Whatever it sees, this one says 20° toward image left and 12° up."""
    state = {name: torch.zeros(()).expand(shape) for name, shape in published_shapes().items()}
    state["fc_yaw_gaze.bias"] = -((torch.arange(90.0) - 50) ** 2) / 4
    state["fc_pitch_gaze.bias"] = -((torch.arange(90.0) - 48) ** 2) / 4
    torch.save(state, tmp_path / "l2cs.pkl")
    l2cs(tmp_path / "l2cs.pkl", tmp_path / "model")
    tracker = Tracker(model=tmp_path / "model")
    features = read_still(tracker.model, tracker.observe(small.looks().images[0])[0])
    assert np.degrees(features.coarse.angles_rad) == pytest.approx([-20, 12], abs=0.01)
    with pytest.raises(StorageError, match="not an empty folder"):
        l2cs(tmp_path / "l2cs.pkl", tmp_path / "model")
