"""Changes that stand for the distance between rendered heads and real ones.

What belongs to a person or a camera is drawn once an episode, so calibration can remove it. What belongs to the light
is drawn again for some queries, as if time had passed. The rest is drawn for every frame.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from emc_gaze.estimation.patches import PatchLayout

_NEW_LIGHT_SHARE = 0.35
_COVERED_SHARE = 0.02
_ONE_EYE_SHARE = 0.02  # for each eye


def crop_patches(patches: Tensor, layout: PatchLayout) -> Tensor:
    """Drop the margin and change nothing else."""
    top, left = (patches.shape[-2] - layout.height_px) // 2, (patches.shape[-1] - layout.width_px) // 2
    return patches[..., top : top + layout.height_px, left : left + layout.width_px].float()


def augment_landmarks(landmarks_m: Tensor, head_angles_rad: Tensor, strength: float) -> tuple[Tensor, Tensor]:
    """Both are (episodes, frames, ...)."""

    def noise(like: Tensor, per_episode: float, per_frame: float) -> Tensor:
        return strength * (torch.randn_like(like[:, :1]) * per_episode + torch.randn_like(like) * per_frame)

    return landmarks_m + noise(landmarks_m, 0.0003, 0.00008), head_angles_rad + noise(head_angles_rad, 0.03, 0.006)


def augment_patches(patches: Tensor, layout: PatchLayout, support: int, strength: float) -> tuple[Tensor, Tensor]:
    """Patches (episodes, frames, 2, height, width) with their margin to ones without, and which frames got covered."""
    episodes, frames = patches.shape[:2]
    device = patches.device
    is_query = (torch.arange(frames, device=device) >= support)[:, None, None, None]

    def normal(per_frame: bool, eyes: int = 1) -> Tensor:
        return torch.randn(episodes, frames if per_frame else 1, eyes, 1, 1, device=device) * strength

    def chance(share: float, per_frame: bool, eyes: int = 1) -> Tensor:
        return torch.rand(episodes, frames if per_frame else 1, eyes, 1, 1, device=device) < share

    def field(per_frame: bool, rows: int, columns: int) -> Tensor:
        knots = torch.randn(episodes, 2 * (frames if per_frame else 1), rows, columns, device=device)
        smooth = F.interpolate(knots, size=(layout.height_px, layout.width_px), mode="bilinear", align_corners=True)
        return torch.unflatten(smooth, 1, (-1, 2)) * strength

    new_light = chance(_NEW_LIGHT_SHARE, True) & is_query

    def light(first: Tensor, second: Tensor) -> Tensor:
        return torch.where(new_light, 0.7 * (first + second), first)

    pixels = _warp(patches.float() / 255, layout, strength).clamp(min=1e-3)
    pixels = pixels ** (0.3 * light(normal(False), normal(False))).exp()
    shading = 0.17 * light(field(False, 3, 4), field(False, 3, 4)) + 0.05 * field(True, 2, 3)
    texture = 0.06 * field(False, 8, 12) + 0.04 * field(False, 16, 24)
    pixels = pixels * (shading + texture + 0.25 * normal(False)).exp()
    glare = (field(False, 4, 6) + 0.5 * field(True, 4, 6) - 1.1).clamp(min=0)
    pixels = pixels + glare * chance(0.25, False) * pixels.mean(dim=(-2, -1), keepdim=True) * 0.5
    # One blend serves both ways: toward the blurred patch softens, away from it sharpens.
    softness = (0.35 + 0.6 * normal(False) + 0.15 * normal(True)).clamp(-0.8, 1) * (0.001 / layout.m_per_px) ** 2
    pixels = pixels + softness * (_blur(pixels) - pixels)
    pixels = pixels + torch.randn_like(pixels) * 0.007 * normal(False).abs()

    covered = chance(_COVERED_SHARE, True) & is_query
    one_covered = chance(_COVERED_SHARE / 2, True, eyes=2) & is_query
    cover = torch.rand_like(normal(True)) * (0.2 * field(True, 3, 3) + 0.1 * normal(True) * field(True, 6, 8)).exp()
    hidden = covered | one_covered
    pixels = torch.where(hidden, cover + torch.randn_like(pixels) * 0.005, pixels)
    # The runtime reads one eye alone by giving its patch in both places.
    replaced = chance(_ONE_EYE_SHARE, True, eyes=2) & is_query
    pixels, hidden = (torch.where(replaced, values.flip(2), values) for values in (pixels, hidden))
    return pixels.clamp(0, 1) * 255, hidden.all(dim=2).flatten(1)


def _warp(pixels: Tensor, layout: PatchLayout, strength: float) -> Tensor:
    episodes, frames, _, height_px, width_px = pixels.shape
    device = pixels.device
    # Rows give x and y, in patch pixels, from x, y and 1.
    spread = torch.tensor([[0.04, 0.02, 0.0], [0.025, 0.055, 0.0]], device=device)
    spread[:, 2] = 0.0007 / layout.m_per_px
    jitter = torch.randn(episodes, 1, 2, 2, 3, device=device) + 0.3 * torch.randn(
        episodes, frames, 2, 2, 3, device=device
    )
    maps = (torch.eye(2, 3, device=device) + jitter * spread * strength).flatten(0, 2)
    from_unit = torch.tensor([layout.width_px / 2, layout.height_px / 2, 1], device=device)
    to_unit = torch.tensor([[2 / width_px], [2 / height_px]], device=device)
    size = [len(maps), 1, layout.height_px, layout.width_px]
    grid = F.affine_grid(maps * from_unit * to_unit, size, align_corners=False)
    warped = F.grid_sample(pixels.reshape(-1, 1, height_px, width_px), grid, padding_mode="border", align_corners=False)
    return warped.reshape(episodes, frames, 2, layout.height_px, layout.width_px)


def _blur(pixels: Tensor) -> Tensor:
    blurred = F.avg_pool2d(pixels.flatten(0, 1), 3, stride=1, padding=1, count_include_pad=False)
    return blurred.reshape(pixels.shape)
