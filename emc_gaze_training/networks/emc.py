"""EMC-Gaze: a landmark-only network around an equivariant graph encoder.

The encoder cannot see the head's rotation. So the network either predicts the gaze along the head's own axes, for the
head's pose to turn into the view frame, or in that frame itself, from the few landmarks of `Placement`.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from emc_gaze.geometry.mesh import EYE_CORNERS, IRISES, LOWER_LIDS, UPPER_LIDS
from emc_gaze_training.config import BranchConfig
from emc_gaze_training.networks.branch import Binocular, Branch, BranchOutput, mlp
from emc_gaze_training.networks.encoders import Egnn, Encoder, FlatMlp, PlainGnn
from emc_gaze_training.networks.eye_geometry import EyeGeometry, view_from_head
from emc_gaze_training.networks.graph import NODE_OF, mirror_nodes
from emc_gaze_training.networks.normalisation import Standardiser, centered, in_face_basis, length

ENCODERS: dict[str, Callable[[BranchConfig], Encoder]] = {"egnn": Egnn, "gnn": PlainGnn, "mlp": FlatMlp}
_PLACED = [33, 133, 468, 159, 145, 10, 4, 152]  # corners, pupil, lids; then forehead, nose and chin
_RESIDUAL_HIDDEN = 16
_RESIDUAL_SCALE = 0.25


def _both_eyes(left_indices: list[int]) -> Tensor:
    left = torch.tensor([NODE_OF[index] for index in left_indices])
    return torch.stack([left, mirror_nodes()[left]])


class IrisDistances(nn.Module):
    """From each iris's centre to its eye's corners and lids: (B, 2, `width`), in metres."""

    irises: Tensor
    anchors: Tensor

    def __init__(self) -> None:
        super().__init__()
        anchors = [*EYE_CORNERS[0].tolist(), *UPPER_LIDS[0].tolist(), *LOWER_LIDS[0].tolist()]
        self.width = len(anchors)
        self.register_buffer("irises", _both_eyes(IRISES[0].tolist()), persistent=False)
        self.register_buffer("anchors", _both_eyes(anchors), persistent=False)

    def forward(self, points_m: Tensor) -> Tensor:
        return length(points_m[:, self.anchors] - points_m[:, self.irises].mean(dim=2, keepdim=True))


class Placement(nn.Module):
    """A few landmarks about each eye along the frame's own axes, the second eye mirrored: (B, 2, `width`), in metres.

    These turn with the head, except in the canonical frame. The consistency loss acts through them.
    """

    nodes: Tensor
    signs: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.width = 3 * len(_PLACED)
        self.register_buffer("nodes", _both_eyes(_PLACED), persistent=False)
        self.register_buffer("signs", torch.tensor([[[1.0, 1, 1]], [[-1, 1, 1]]]), persistent=False)

    def forward(self, points_m: Tensor) -> Tensor:
        eyes_m = points_m[:, self.nodes] * self.signs
        return (eyes_m - eyes_m[:, :, :2].mean(dim=2, keepdim=True)).flatten(2)


class PoseResidual(nn.Module):
    """The paper's 98 parameters, from yaw, pitch and roll to an offset along two axes."""

    signs: Tensor

    def __init__(self, *, mirror: bool) -> None:
        super().__init__()
        self.mirror = mirror
        last = nn.Linear(_RESIDUAL_HIDDEN, 2)
        nn.init.zeros_(last.bias)
        self.layers = nn.Sequential(nn.Linear(3, _RESIDUAL_HIDDEN), nn.Tanh(), last)
        self.register_buffer("signs", torch.tensor([-1.0, 1, -1]), persistent=False)

    def forward(self, head_angles_rad: Tensor) -> Tensor:
        with torch.autocast(head_angles_rad.device.type, enabled=False):
            angles = head_angles_rad / _RESIDUAL_SCALE
            offset: Tensor = self.layers(angles)
            if self.mirror:
                offset = (offset + self.layers(angles * self.signs) * self.signs[:2]) / 2
        return offset * _RESIDUAL_SCALE


class Emc(Branch):
    def __init__(self, config: BranchConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder = ENCODERS[config.encoder](config)
        self.summary_norm = nn.LayerNorm(config.node_width)
        context = max(config.node_width // 4, 2)
        self.context = mlp(config.node_width, context)
        self.geometry = EyeGeometry(config.landmarks)
        measures: list[IrisDistances | Placement] = [] if config.landmarks == "none" else [Placement()]
        if config.iris_invariants:
            measures.append(IrisDistances())
        self.measures = nn.ModuleList(measures)
        self.standards = nn.ModuleList(Standardiser(measure.width) for measure in measures)
        width = config.node_width + context + self.geometry.width - 3 + sum(measure.width for measure in measures)
        self.eye = mlp(width, config.hidden, config.hidden // 2, dropout=config.dropout)
        self.both = Binocular(config.hidden // 2, config)
        self.residual = PoseResidual(mirror=config.mirror) if config.pose_residual else None

    def prepare(self, landmarks_m: Tensor, head_angles_rad: Tensor) -> None:
        view_m, points_m = self._normalised_m(landmarks_m)
        self.encoder.prepare(points_m)
        self.geometry.prepare(view_m, head_angles_rad)
        for measure, standard in zip(self.measures, self.standards, strict=True):
            assert isinstance(standard, Standardiser)
            standard.prepare(measure(points_m))

    def pose_offset(self, head_angles_rad: Tensor) -> Tensor:
        return self.residual(head_angles_rad) if self.residual else super().pose_offset(head_angles_rad)

    def forward(self, landmarks_m: Tensor, head_angles_rad: Tensor) -> BranchOutput:
        view_m, points_m = self._normalised_m(landmarks_m)
        summaries = self.summary_norm(self.encoder(points_m))
        parts = [
            summaries[:, :2],
            self.context(summaries[:, 2:]).expand(-1, 2, -1),
            self.geometry(view_m, head_angles_rad)[..., :-3],  # without the head's angles
            *(standard(measure(points_m)) for measure, standard in zip(self.measures, self.standards, strict=True)),
        ]
        output: BranchOutput = self.both(self.eye(torch.cat(parts, dim=2)))
        angles_rad = output.angles_rad
        if self.config.gaze_axes == "head":
            angles_rad = _view_from_head_angles(angles_rad, head_angles_rad)
        if self.config.head == "ray":
            angles_rad = angles_rad + self.pose_offset(head_angles_rad)
        return output._replace(angles_rad=angles_rad)

    def _normalised_m(self, landmarks_m: Tensor) -> tuple[Tensor, Tensor]:
        """The landmarks along the view frame's axes, and in the config's frame."""
        view_m = landmarks_m if self.config.frame == "raw" else centered(landmarks_m)
        return view_m, in_face_basis(view_m) if self.config.frame == "canonical" else view_m


def _view_from_head_angles(gaze_rad: Tensor, head_angles_rad: Tensor) -> Tensor:
    """A gaze's yaw and pitch (B, 2) from the head frame to the view frame, by `emc_gaze.geometry.angles`' signs."""
    (sin_yaw, sin_pitch), (cos_yaw, cos_pitch) = gaze_rad.sin().unbind(1), gaze_rad.cos().unbind(1)
    backward = torch.stack([-sin_yaw * cos_pitch, sin_pitch, cos_yaw * cos_pitch], dim=1)
    left, up, out = (view_from_head(head_angles_rad) * backward[:, None]).sum(dim=2).unbind(1)
    return torch.stack([torch.atan2(-left, out), torch.atan2(up, (left * left + out * out).sqrt())], dim=1)
