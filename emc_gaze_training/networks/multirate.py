"""The networks of the multi-rate estimator: the coarse MLP, the default fine CNN, and LIPE V2's own fine branch."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from emc_gaze_training.config import BranchConfig
from emc_gaze_training.networks.branch import Binocular, Branch, BranchOutput, Outputs, mlp
from emc_gaze_training.networks.eye_geometry import EyeGeometry

_MIN_CONTRAST = 2.5  # grey levels; keeps a blank patch from turning into noise
_PIXEL_TERM_SIZE_M = (0.020, 0.040)
_PIXEL_TERM_STEP_M = 0.002


def standardise(pixels: Tensor) -> Tensor:
    centred = pixels - pixels.mean(dim=(-2, -1), keepdim=True)
    return centred / (centred.square().mean(dim=(-2, -1), keepdim=True).sqrt() + _MIN_CONTRAST)


def pixel_term(patches: Tensor, config: BranchConfig) -> Tensor:
    """The eye openings, blurred and thinned out, as a vector of about unit length."""
    if not config.pixel_term:
        return patches.flatten(1)[:, :0]
    step = max(round(_PIXEL_TERM_STEP_M / config.m_per_px), 1)
    sides = zip((config.height_px, config.width_px), _PIXEL_TERM_SIZE_M, strict=True)
    top, left = (max(side_px - round(size_m / config.m_per_px), 0) // 2 for side_px, size_m in sides)
    opening = patches[:, :, top : config.height_px - top, left : config.width_px - left]
    if step > 1:
        opening = F.avg_pool2d(F.avg_pool2d(opening, 3, stride=1), step)
    values = standardise(opening).flatten(1)
    return values / math.sqrt(int(values.shape[1]))


def _second_eye_mirrored(patches: Tensor) -> Tensor:
    return torch.cat([patches[:, :1], patches[:, 1:].flip(-1)], dim=1)


class _GeometryBranch(Branch):
    def __init__(self, config: BranchConfig) -> None:
        super().__init__()
        self.config = config
        self.geometry = EyeGeometry(config.landmarks)

    def prepare(self, landmarks_m: Tensor, head_angles_rad: Tensor) -> None:
        self.geometry.prepare(landmarks_m, head_angles_rad)


class CoarseMlp(_GeometryBranch):
    def __init__(self, config: BranchConfig) -> None:
        super().__init__(config)
        self.eye = mlp(self.geometry.width, config.hidden, config.hidden // 2, dropout=config.dropout)
        self.both = Binocular(config.hidden // 2, config)

    def forward(self, landmarks_m: Tensor, head_angles_rad: Tensor) -> BranchOutput:
        output: BranchOutput = self.both(self.eye(self.geometry(landmarks_m, head_angles_rad)))
        return output


class FineCnn(_GeometryBranch):
    """One CNN reads each whole eye; its token is paired with that eye's geometry."""

    def __init__(self, config: BranchConfig) -> None:
        super().__init__(config)
        layers: list[nn.Module] = []
        channels = 1
        for multiple, stride in ((1, 2), (1, 1), (2, 2), (2, 1), (4, 2)):
            wider = multiple * config.channels
            layers += [nn.Conv2d(channels, wider, 3, stride, 1, bias=False), nn.BatchNorm2d(wider), nn.ReLU()]
            channels = wider
        cells = math.ceil(config.height_px / 8) * math.ceil(config.width_px / 8)
        self.cnn = nn.Sequential(
            *layers, nn.Flatten(), nn.Dropout(config.dropout), mlp(channels * cells, config.hidden)
        )
        self.marks = mlp(self.geometry.width, 64, 32)
        self.eye = mlp(config.hidden + 32, config.hidden)
        self.both = Binocular(config.hidden, config)

    def forward(self, landmarks_m: Tensor, head_angles_rad: Tensor, patches: Tensor) -> BranchOutput:
        config = self.config
        eyes = standardise(_second_eye_mirrored(patches)).reshape(-1, 1, config.height_px, config.width_px)
        appearance = self.cnn(eyes).reshape(-1, 2, config.hidden)
        tokens = torch.cat([appearance, self.marks(self.geometry(landmarks_m, head_angles_rad))], dim=2)
        output: BranchOutput = self.both(self.eye(tokens))
        return output._replace(pixels=pixel_term(patches, config))


class FineLipe(_GeometryBranch):
    """As published: K = 4 square patches, two beside each pupil; a 3-layer CNN; token pairs; a flat MLP."""

    sides: Tensor

    def __init__(self, config: BranchConfig) -> None:
        super().__init__(config)
        narrow, wide, token = config.channels, 2 * config.channels, config.hidden // 4
        self.cnn = nn.Sequential(
            *(nn.Conv2d(1, narrow, 3, padding=1), nn.ReLU()),
            *(nn.Conv2d(narrow, wide, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2)),
            *(nn.Conv2d(wide, wide, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten()),
        )
        self.w_app = nn.Linear(wide * (config.height_px // 4) * (config.width_px // 8), token)
        self.w_geo = nn.Linear(self.geometry.width + 1, token)
        self.regressor = mlp(8 * token, config.hidden, config.hidden, dropout=config.dropout)
        self.outputs = Outputs(config.hidden, config.embedding)
        self.register_buffer("sides", torch.tensor([[-1.0], [1], [-1], [1]]), persistent=False)

    def forward(self, landmarks_m: Tensor, head_angles_rad: Tensor, patches: Tensor) -> BranchOutput:
        height_px, half_px = self.config.height_px, self.config.width_px // 2
        eyes = standardise(_second_eye_mirrored(patches))
        tiles = torch.stack([eyes[..., :half_px], eyes[..., half_px:]], dim=2).reshape(-1, 1, height_px, half_px)
        appearance = self.w_app(self.cnn(tiles)).reshape(-1, 4, self.w_app.out_features)
        marks = self.geometry(landmarks_m, head_angles_rad)[:, [0, 0, 1, 1]]
        markers = torch.cat([marks, torch.ones_like(marks[..., :1]) * self.sides], dim=2)
        output: BranchOutput = self.outputs(self.regressor(torch.cat([appearance, self.w_geo(markers)], 2).flatten(1)))
        return output._replace(pixels=pixel_term(patches, self.config))
