"""The tracker's answer for one face in one frame."""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.geometry.screen import Point


class Reason(IntEnum):
    """Why a gaze is not valid."""

    OK = 0
    BLINK = 1
    EYES_HIDDEN = 2
    EYES_TOO_SMALL = 3
    HEAD_TURNED = 4
    EYES_CLOSED = 5

    @property
    def sentence(self) -> str:
        return _SENTENCES[self]


_SENTENCES = {
    Reason.OK: "",
    Reason.BLINK: "The eyes are closed.",
    Reason.EYES_HIDDEN: "The eyes are covered or cannot be made out.",
    Reason.EYES_TOO_SMALL: "The eyes are too small in the image; the direction is the head's.",
    Reason.HEAD_TURNED: "The head is turned too far from the camera; the direction is the head's.",
    Reason.EYES_CLOSED: "The eyes are closed, or look far down; the direction is the head's.",
}
_IMAGE_DOWN = np.array([0.0, 1.0, 0.0])


@dataclass(frozen=True, eq=False, kw_only=True)
class Gaze:
    """3D values are in the camera's optical frame: x right, y down, z forward."""

    face_id: int
    stamp_s: float
    reason: Reason
    calibrated: bool
    point: Point | None  # 0..1 from the screen's top left, not clamped; None when the ray misses the plane
    origin: Array  # (3,) metres, between the eyes
    direction: Array  # (3,) unit vector; near (0, 0, -1) for someone who looks into the camera
    head_direction: Array  # (3,) unit vector out of the face
    radius_rad: float  # nine times in ten the true direction should lie within this angle
    down: Array = field(default_factory=lambda: _IMAGE_DOWN, repr=False)  # (3,) unit vector; it turns with the frame

    @property
    def valid(self) -> bool:
        return self.reason is Reason.OK
