"""EMC-Gaze: a landmark-only network around an equivariant graph encoder.

The encoder cannot see the head's rotation. So the network either predicts the gaze along the head's own axes, for the
head's pose to turn into the view frame, or in that frame itself, from the few landmarks of `Placement`.
"""

import math
from collections.abc import Callable

import torch
from torch import Tensor, nn

from emc_gaze.geometry.mesh import EYE_CORNERS, GRAPH_NODES, IRISES, LOWER_LIDS, UPPER_LIDS
from emc_gaze_training.config import BranchConfig
from emc_gaze_training.networks.branch import Binocular, Branch, BranchOutput, mlp
from emc_gaze_training.networks.encoders import Egnn, Encoder, FlatMlp, PlainGnn
from emc_gaze_training.networks.eye_geometry import EyeGeometry, view_from_head
from emc_gaze_training.networks.graph import NODE_OF, mirror_nodes
from emc_gaze_training.networks.normalisation import Standardiser, centered, in_face_basis, length

ENCODERS: dict[str, Callable[[BranchConfig], Encoder]] = {"egnn": Egnn, "gnn": PlainGnn, "mlp": FlatMlp}
_PLACED = [33, 133, 468, 159, 145, 10, 4, 152]  # corners, pupil, lids; then forehead, nose and chin
_SPREAD_FRAMES = 256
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


class GraphSummary(nn.Module):
    """What the encoder adds to each eye's first hidden layer, (B, 2, `config.hidden`), from that eye and the anchors.

    A mean over many nodes hardly differs between frames. Read as it is, it gets too little gradient, and weight decay
    makes the encoder a constant. So only its difference from the usual face's is read, at unit spread.
    """

    usual_m: Tensor

    def __init__(self, config: BranchConfig) -> None:
        super().__init__()
        width, context = config.node_width, max(config.node_width // 4, 2)
        self.encoder = ENCODERS[config.encoder](config)
        self.standard = Standardiser(width)
        self.context = mlp(width, context)
        self.out = nn.Linear(width + context, config.hidden, bias=False)
        self.register_buffer("usual_m", torch.zeros(1, len(GRAPH_NODES), 3))

    @torch.no_grad()
    def prepare(self, points_m: Tensor) -> None:
        self.encoder.prepare(points_m)
        mean_m = points_m.mean(dim=0, keepdim=True)
        self.usual_m.copy_((mean_m + mean_m[:, mirror_nodes()] * mean_m.new_tensor([-1, 1, 1])) / 2)
        self.standard.prepare(self._unusual(points_m[:: math.ceil(len(points_m) / _SPREAD_FRAMES)]))

    def forward(self, points_m: Tensor) -> Tensor:
        summaries = self.standard(self._unusual(points_m))
        context = self.context(summaries[:, 2:]).expand(-1, 2, -1)
        added: Tensor = self.out(torch.cat([summaries[:, :2], context], dim=2))
        return added

    def _unusual(self, points_m: Tensor) -> Tensor:
        # The second pass has no input, so onnxruntime does it once, as it loads the model.
        difference: Tensor = self.encoder(points_m) - self.encoder(self.usual_m)
        return difference


class Emc(Branch):
    def __init__(self, config: BranchConfig) -> None:
        super().__init__()
        self.config = config
        self.graph = GraphSummary(config) if config.encoder in ENCODERS else None
        self.geometry = EyeGeometry(config.landmarks)
        measures: list[IrisDistances | Placement] = [] if config.landmarks == "none" else [Placement()]
        if config.iris_invariants:
            measures.append(IrisDistances())
        self.measures = nn.ModuleList(measures)
        self.standards = nn.ModuleList(Standardiser(measure.width) for measure in measures)
        width = self.geometry.width - 3 + sum(measure.width for measure in measures)
        self.eye = mlp(width, config.hidden, config.hidden // 2, dropout=config.dropout)
        self.both = Binocular(config.hidden // 2, config)
        self.residual = PoseResidual(mirror=config.mirror) if config.pose_residual else None

    def prepare(self, landmarks_m: Tensor, head_angles_rad: Tensor) -> None:
        view_m, points_m = self._normalised_m(landmarks_m)
        if self.graph:
            self.graph.prepare(points_m)
        self.geometry.prepare(view_m, head_angles_rad)
        for measure, standard in zip(self.measures, self.standards, strict=True):
            assert isinstance(standard, Standardiser)
            standard.prepare(measure(points_m))

    def pose_offset(self, head_angles_rad: Tensor) -> Tensor:
        return self.residual(head_angles_rad) if self.residual else super().pose_offset(head_angles_rad)

    def forward(self, landmarks_m: Tensor, head_angles_rad: Tensor) -> BranchOutput:
        view_m, points_m = self._normalised_m(landmarks_m)
        parts = [
            self.geometry(view_m, head_angles_rad)[..., :-3],  # without the head's angles
            *(standard(measure(points_m)) for measure, standard in zip(self.measures, self.standards, strict=True)),
        ]
        hidden = self.eye[0](torch.cat(parts, dim=2))
        if self.graph:
            hidden = hidden + self.graph(points_m)
        output: BranchOutput = self.both(self.eye[1:](hidden))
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
