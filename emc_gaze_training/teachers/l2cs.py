"""L2CS-Net, from a checkpoint of the user's: a ResNet-50 with 90 bins of 4° for yaw and for pitch."""

import json
import warnings
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from emc_gaze.arrays import Array
from emc_gaze.errors import ModelError, StorageError
from emc_gaze.estimation.folders import MODEL_FORMAT, MODEL_VERSION
from emc_gaze.estimation.kinds.face_network import Manifest
from emc_gaze.estimation.patches import PatchLayout
from emc_gaze.faces.box import Box
from emc_gaze.paths import user_path
from emc_gaze_training.data.frames import Frames
from emc_gaze_training.data.labelled import BIN_CENTERS_RAD
from emc_gaze_training.teachers.teacher import Labels, Picture

_BINS_RAD = np.radians(4.0 * np.arange(90) - 180)
_CROP_PX = 448
_CROP_SHARE = 0.75  # of the mesh's box: it was trained on tight face boxes
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_IMAGENET_SPREAD = np.array([0.229, 0.224, 0.225], np.float32)
_BATCH_FRAMES = 8
_GAZE360_ERROR_DEG = 10.0  # about what its authors report


class _Bottleneck(nn.Module):
    """The attribute names, here and below, are the checkpoint's keys."""

    def __init__(self, inputs: int, width: int, stride: int) -> None:
        super().__init__()
        outputs = 4 * width
        self.conv1, self.bn1 = nn.Conv2d(inputs, width, 1, bias=False), nn.BatchNorm2d(width)
        self.conv2, self.bn2 = nn.Conv2d(width, width, 3, stride, 1, bias=False), nn.BatchNorm2d(width)
        self.conv3, self.bn3 = nn.Conv2d(width, outputs, 1, bias=False), nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if inputs != outputs:
            self.downsample = nn.Sequential(nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs))

    def forward(self, maps: Tensor) -> Tensor:
        narrow = F.relu(self.bn2(self.conv2(F.relu(self.bn1(self.conv1(maps))))))
        return F.relu(self.bn3(self.conv3(narrow)) + self.downsample(maps))


def _stage(inputs: int, width: int, blocks: int, stride: int) -> nn.Sequential:
    rest = (_Bottleneck(4 * width, width, 1) for _ in range(blocks - 1))
    return nn.Sequential(_Bottleneck(inputs, width, stride), *rest)


class L2csNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1 = _stage(64, 64, 3, 1)
        self.layer2 = _stage(256, 128, 4, 2)
        self.layer3 = _stage(512, 256, 6, 2)
        self.layer4 = _stage(1024, 512, 3, 2)
        self.fc_yaw_gaze = nn.Linear(2048, len(_BINS_RAD))
        self.fc_pitch_gaze = nn.Linear(2048, len(_BINS_RAD))

    def forward(self, faces: Tensor) -> Tensor:
        """Logits (B, 2, 90): yaw, positive toward image left, then pitch."""
        maps = F.max_pool2d(F.relu(self.bn1(self.conv1(faces))), 3, 2, 1)
        pooled = self.layer4(self.layer3(self.layer2(self.layer1(maps)))).mean(dim=(2, 3))
        return torch.stack([self.fc_yaw_gaze(pooled), self.fc_pitch_gaze(pooled)], dim=1)


def load_network(checkpoint: Path) -> L2csNet:
    network = L2csNet().eval()
    try:
        state = torch.load(user_path(checkpoint), map_location="cpu", weights_only=True)
        weights = {name.removeprefix("module."): values for name, values in state.items()}
        network.load_state_dict({name: w for name, w in weights.items() if not name.startswith("fc_finetune")})
    except OSError as error:
        raise ModelError(f"Cannot read {checkpoint}: {error.strerror or error}.") from error
    except Exception as error:  # what torch raises on a foreign file shares no narrower base
        raise ModelError(
            f"{checkpoint} is not L2CS-Net's bare state dict (ResNet-50, 90 bins, as trained on Gaze360)."
        ) from error
    return network


class L2csTeacher:
    layout: PatchLayout | None = None

    def __init__(self, checkpoint: Path, device: torch.device) -> None:
        self._network, self._device = load_network(checkpoint).to(device), device

    @torch.no_grad()
    def label(self, frames: Frames, pictures: Sequence[Picture]) -> Labels:
        if not pictures or any(picture.rgb is None for picture in pictures):
            raise StorageError("L2CS-Net needs whole faces, which sessions and packs lack. Name images or videos.")
        crops = torch.from_numpy(np.array([_face_crop(picture) for picture in pictures]))
        logits = torch.cat([self._network(batch.to(self._device)) for batch in torch.split(crops, _BATCH_FRAMES)])
        return decode(logits.log_softmax(dim=2).cpu().numpy())


class _Angles(nn.Module):
    """Each angle is the mean of its bins, weighted by their probabilities."""

    def __init__(self, network: L2csNet) -> None:
        super().__init__()
        self.network, self.bins_rad = network, torch.tensor(_BINS_RAD, dtype=torch.float32)

    def forward(self, faces: Tensor) -> Tensor:
        angles_rad: Tensor = self.network(faces).softmax(dim=2) @ self.bins_rad
        return angles_rad


def export_folder(checkpoint: Path, folder: Path, *, cuda: bool) -> None:
    """A model folder of the kind `face_network`."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise StorageError(f"{folder} exists and is not an empty folder. Name a new one.")
    network = _Angles(load_network(checkpoint)).eval()
    manifest = Manifest(
        format=MODEL_FORMAT,
        version=MODEL_VERSION,
        kind="face_network",
        size_px=_CROP_PX,
        channels="rgb",
        layout="nchw",
        mean=_IMAGENET_MEAN.tolist(),
        std=_IMAGENET_SPREAD.tolist(),
        outputs=["-yaw", "pitch"],
        unit="rad",
        error_deg=_GAZE360_ERROR_DEG,
        providers=["CUDAExecutionProvider" if cuda else "CPUExecutionProvider"],
    )
    folder.mkdir(parents=True, exist_ok=True)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The tracing exporter needs no further package, but warns of its age.
        torch.onnx.export(network, (torch.zeros(1, 3, _CROP_PX, _CROP_PX),), folder / manifest.file, dynamo=False)
    (folder / "model.json").write_text(json.dumps(asdict(manifest), indent=1) + "\n")


def decode(log_shares: Array) -> Labels:
    """L2CS-Net's log-probabilities (N, 2, 90) to our signs and bins."""
    angles_rad = (np.exp(log_shares) @ _BINS_RAD) * (-1, 1)
    logits = [
        [np.interp(-BIN_CENTERS_RAD, _BINS_RAD, yaw), np.interp(BIN_CENTERS_RAD, _BINS_RAD, pitch)]
        for yaw, pitch in log_shares
    ]
    return Labels(angles_rad, np.array(logits))


def _face_crop(picture: Picture) -> Array:
    """Turned so that the eyes are level: the network's angles are then the view frame's."""
    assert picture.rgb is not None
    box = Box.of_landmarks(picture.face.landmarks_px)
    crop, _ = replace(box, side_px=box.side_px * _CROP_SHARE).cut(picture.rgb, _CROP_PX)
    return ((crop.astype(np.float32) / 255 - _IMAGENET_MEAN) / _IMAGENET_SPREAD).transpose(2, 0, 1)
