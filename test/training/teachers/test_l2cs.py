import math

import numpy as np
import pytest
import torch
from training import small

from emc_gaze.errors import ModelError, StorageError
from emc_gaze_training.data.labelled import BIN_CENTERS_RAD
from emc_gaze_training.teachers.l2cs import L2csTeacher
from emc_gaze_training.teachers.teacher import Picture


def published_shapes():
    """The keys of torchvision's ResNet-50, with L2CS-Net's three linear layers in place of its one."""
    shapes, inputs = {}, 64

    def add(convolution, norm, outputs, inputs, side):
        shapes[f"{convolution}.weight"] = (outputs, inputs, side, side)
        shapes.update({f"{norm}.{part}": (outputs,) for part in ("weight", "bias", "running_mean", "running_var")})
        shapes[f"{norm}.num_batches_tracked"] = ()

    add("conv1", "bn1", 64, 3, 7)
    for stage, (width, blocks) in enumerate([(64, 3), (128, 4), (256, 6), (512, 3)], start=1):
        for block in (f"layer{stage}.{number}" for number in range(blocks)):
            add(f"{block}.conv1", f"{block}.bn1", width, inputs, 1)
            add(f"{block}.conv2", f"{block}.bn2", width, width, 3)
            add(f"{block}.conv3", f"{block}.bn3", 4 * width, width, 1)
            if block.endswith(".0"):
                add(f"{block}.downsample.0", f"{block}.downsample.1", 4 * width, inputs, 1)
            inputs = 4 * width
    for name, shape in {"fc_yaw_gaze": (90, 2048), "fc_pitch_gaze": (90, 2048), "fc_finetune": (3, 2051)}.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
    return shapes


@pytest.fixture(scope="module")
def teacher(tmp_path_factory):
    """Whatever it sees, it says 20° toward image left and 12° up."""
    state = {name: torch.zeros(()).expand(shape) for name, shape in published_shapes().items()}
    state["fc_yaw_gaze.bias"] = -((torch.arange(90.0) - 50) ** 2) / 4
    state["fc_pitch_gaze.bias"] = -((torch.arange(90.0) - 48) ** 2) / 4
    path = tmp_path_factory.mktemp("l2cs") / "L2CSNet_gaze360.pkl"
    torch.save(state, path)
    return L2csTeacher(path, small.CPU)


def test_its_bins_are_decoded_to_our_signs(teacher):
    labels = teacher.label(small.frames(), [Picture(small.face_of(0), small.looks().images[0])])
    np.testing.assert_allclose(np.degrees(labels.angles_rad), [[-20, 12]], atol=0.01)
    np.testing.assert_allclose(np.degrees(BIN_CENTERS_RAD[labels.logits.argmax(axis=2)]), [[-20, 12]])


def test_it_refuses_eyes_without_a_face(teacher):
    with pytest.raises(StorageError, match="whole faces"):
        teacher.label(small.frames(), [Picture(small.face_of(0))])


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_checkpoint_cannot_run_code(tmp_path):
    torch.save({"conv1.weight": Payload(tmp_path / "ran")}, tmp_path / "bad.pkl")
    with pytest.raises(ModelError, match="bare state dict"):
        L2csTeacher(tmp_path / "bad.pkl", small.CPU)
    assert not (tmp_path / "ran").exists()


def test_another_network_or_a_missing_file_is_refused(tmp_path):
    torch.save({"conv1.weight": torch.tensor(math.pi)}, tmp_path / "other.pkl")
    with pytest.raises(ModelError, match="bare state dict"):
        L2csTeacher(tmp_path / "other.pkl", small.CPU)
    with pytest.raises(ModelError, match="Cannot read"):
        L2csTeacher(tmp_path / "missing.pkl", small.CPU)
