"""Each eye's landmarks, free of the head's rotation and standardised."""

import torch
from torch import Tensor, nn

from emc_gaze.geometry.mesh import GRAPH_NODES, NODES_PER_EYE
from emc_gaze_training.networks.graph import NODE_OF, mirror_nodes

# Mesh indices of the image-left eye; the other eye's are their mirror images. The corners come first.
_FOUR = [33, 133, 468, 159]  # LIPE's outer corner, inner corner, pupil and lid
_LIDS = [*_FOUR, 469, 470, 471, 472, 160, 158, 161, 157, 144, 145, 153, 163, 154, 105]
_EYE = GRAPH_NODES[:NODES_PER_EYE].tolist()
_ALL = _LIDS + [index for index in _EYE if index not in _LIDS]
_SETS = {
    "none": _FOUR[:2],
    "four": _FOUR,
    "lids": _LIDS,
    "all": _ALL,
    "face": _ALL + GRAPH_NODES[2 * NODES_PER_EYE :].tolist(),
}
_MIN_SPREAD_M = 0.0003
_HEAD_ANGLE_SCALE_RAD = 0.25


def view_from_head(head_angles_rad: Tensor) -> Tensor:
    """Yaw, pitch and roll (B, 3) to the rotation (B, 3, 3) that `HeadPose` took them from."""
    (sin_y, sin_p, sin_r), (cos_y, cos_p, cos_r) = head_angles_rad.sin().unbind(1), head_angles_rad.cos().unbind(1)
    level_x = torch.stack([cos_y, torch.zeros_like(cos_y), sin_y], dim=1)
    level_y = torch.stack([sin_y * sin_p, cos_p, -cos_y * sin_p], dim=1)
    z = torch.stack([-sin_y * cos_p, sin_p, cos_y * cos_p], dim=1)
    cos_r, sin_r = cos_r[:, None], sin_r[:, None]
    return torch.stack([cos_r * level_x + sin_r * level_y, cos_r * level_y - sin_r * level_x, z], dim=2)


def canonical(landmarks_m: Tensor, head_angles_rad: Tensor) -> Tensor:
    """View-frame landmarks (B, N, 3) along the head's own axes, at full precision."""
    with torch.autocast(landmarks_m.device.type, enabled=False):
        return landmarks_m @ view_from_head(head_angles_rad)


class EyeGeometry(nn.Module):
    """Gives (B, 2, `width`): an eye's landmarks about its corners, then the head's angles; the second eye mirrored."""

    nodes: Tensor
    point_signs: Tensor
    angle_signs: Tensor
    mean_m: Tensor
    spread_m: Tensor

    def __init__(self, landmarks: str) -> None:
        super().__init__()
        left = torch.tensor([NODE_OF[index] for index in _SETS[landmarks]])
        coordinates = 0 if landmarks == "none" else 3 * len(left)
        self.width = coordinates + 3
        self.register_buffer("nodes", torch.stack([left, mirror_nodes()[left]]), persistent=False)
        self.register_buffer("point_signs", torch.tensor([[[1.0, 1, 1]], [[-1, 1, 1]]]), persistent=False)
        self.register_buffer("angle_signs", torch.tensor([[1.0, 1, 1], [-1, 1, -1]]), persistent=False)
        self.register_buffer("mean_m", torch.zeros(coordinates))
        self.register_buffer("spread_m", torch.ones(coordinates))

    def prepare(self, landmarks_m: Tensor, head_angles_rad: Tensor) -> None:
        if self.mean_m.numel():
            local_m = self._local_m(landmarks_m, head_angles_rad).flatten(0, 1)
            self.mean_m.copy_(local_m.mean(dim=0))
            self.spread_m.copy_(local_m.std(dim=0) + _MIN_SPREAD_M)

    def forward(self, landmarks_m: Tensor, head_angles_rad: Tensor) -> Tensor:
        angles = head_angles_rad[:, None] * self.angle_signs / _HEAD_ANGLE_SCALE_RAD
        if not self.mean_m.numel():
            return angles
        return torch.cat([(self._local_m(landmarks_m, head_angles_rad) - self.mean_m) / self.spread_m, angles], dim=2)

    def _local_m(self, landmarks_m: Tensor, head_angles_rad: Tensor) -> Tensor:
        eyes_m = canonical(landmarks_m, head_angles_rad)[:, self.nodes] * self.point_signs
        return (eyes_m - eyes_m[:, :, :2].mean(dim=2, keepdim=True)).flatten(2)
