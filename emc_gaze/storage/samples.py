"""Labelled faces, and their layout in profiles and sessions."""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.faces.face import EyeRegion, Face, NetworkView
from emc_gaze.geometry.camera import Intrinsics
from emc_gaze.geometry.mesh import EYE_CORNERS, LANDMARK_COUNT
from emc_gaze.geometry.screen import Target


@dataclass(frozen=True, eq=False, kw_only=True)
class Sample:
    """A face that looked at a target. Frames of one look share a `target_index`."""

    face: Face
    target: Target
    target_index: int
    phase: str = "grid"

    def without_pixels(self) -> "Sample":
        return replace(self, face=replace(self.face, eye_region=None))


def samples_to_archive(samples: Sequence[Sample]) -> tuple[list[dict[str, Any]], dict[str, Array]]:
    """A JSON row for each sample, and the arrays that go with the rows."""
    rows, pixels = [], [np.empty(0, np.uint8)]
    for sample in samples:
        face, region = sample.face, sample.face.eye_region
        rows.append(
            {
                "target": asdict(sample.target),
                "target_index": int(sample.target_index),
                "phase": sample.phase,
                "stamp_s": float(face.stamp_s),
                "blinking": bool(face.blinking),
                "backend": face.backend,
                "intrinsics": asdict(face.intrinsics),
                "eye_box_px": region and [region.left_px, region.top_px, *region.rgb.shape[1::-1]],
            }
        )
        if face.network is not None and face.network.angles_rad is not None:
            rows[-1]["network"] = [face.network.fingerprint, *face.network.angles_rad.tolist()]
        if region is not None:
            pixels.append(region.rgb.ravel())
    landmarks_px = np.array([sample.face.landmarks_px for sample in samples], np.float32)
    return rows, {"landmarks_px": landmarks_px.reshape(-1, LANDMARK_COUNT, 3), "eye_rgb": np.concatenate(pixels)}


def samples_from_archive(rows: Sequence[Mapping[str, Any]], arrays: Mapping[str, Array]) -> tuple[Sample, ...]:
    all_landmarks_px, pixels = arrays["landmarks_px"], arrays["eye_rgb"]
    if all_landmarks_px.shape[1:] != (LANDMARK_COUNT, 3) or not np.isfinite(all_landmarks_px).all():
        raise ValueError("its landmarks are not 478 finite points a face")
    if len(rows) and not np.ptp(all_landmarks_px[:, EYE_CORNERS[:, 0], :2], axis=1).any(axis=1).all():
        raise ValueError("a face has both eyes in one place")
    if pixels.dtype != np.uint8:
        raise ValueError("its eye pixels are not bytes")
    samples = []
    for row, landmarks_px in zip(rows, all_landmarks_px, strict=True):
        region = None
        if row["eye_box_px"] is not None:
            left_px, top_px, width_px, height_px = map(operator.index, row["eye_box_px"])
            if min(width_px, height_px) < 1:
                raise ValueError("an eye region is empty")
            rgb, pixels = np.split(pixels, [height_px * width_px * 3])
            region = EyeRegion(rgb.reshape(height_px, width_px, 3), left_px, top_px)
        face = Face(
            landmarks_px=landmarks_px,
            intrinsics=Intrinsics(**row["intrinsics"]),
            backend=row["backend"],
            eye_region=region,
            network=_network_view(*row["network"]) if "network" in row else None,
            stamp_s=float(row["stamp_s"]),
            blinking=row["blinking"],
        )
        target, target_index = Target(**row["target"]), operator.index(row["target_index"])
        samples.append(Sample(face=face, target=target, target_index=target_index, phase=row["phase"]))
    return tuple(samples)


def _network_view(fingerprint: str, yaw_rad: float, pitch_rad: float) -> NetworkView:
    return NetworkView(str(fingerprint), angles_rad=np.array([yaw_rad, pitch_rad], np.float32))
