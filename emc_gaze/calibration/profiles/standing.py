"""Whether a face has a calibration, and if not, why."""

from enum import Enum


class Standing(str, Enum):
    NONE = "none"
    MATCHES = "matches"
    MISMATCH = "mismatch"
    UNCHECKED = "unchecked"
    AWAY = "away"
    SEVERAL = "several"
    UNSURE = "unsure"
    OTHER_FACE = "other_face"
    NO_CHECK = "no_check"
    OTHER_CAMERA = "other_camera"

    @property
    def sentence(self) -> str:
        return _SENTENCES[self]

    @property
    def is_withheld(self) -> bool:
        """Whether there is a calibration, and the face in view goes without it."""
        return self in (Standing.UNSURE, Standing.OTHER_FACE, Standing.NO_CHECK, Standing.OTHER_CAMERA)

    @property
    def needs_attention(self) -> bool:
        """Whether a load or a setting is the likely cause, and not just someone else's visit."""
        return self in (Standing.MISMATCH, Standing.NO_CHECK, Standing.OTHER_CAMERA)


_SENTENCES = {
    Standing.NONE: "There is no calibration in use. Calibrate or load one first.",
    Standing.MATCHES: "The face in view matches its calibration.",
    Standing.MISMATCH: (
        "The calibration in use does not match the face that it was given to, so it cannot be saved or touched up. "
        "Calibrate anew, or load another."
    ),
    Standing.UNCHECKED: "The calibration is in use, but has not been compared with the face.",
    Standing.AWAY: "The calibration waits for its owner, who is not in view.",
    Standing.SEVERAL: "Nobody is in view, and several calibrations could be meant. Face the camera, or name a face id.",
    Standing.UNSURE: "The face is too far away or too turned to be compared with the calibration. Face the camera.",
    Standing.OTHER_FACE: "The face in view does not match a calibration in use. Calibrate, or load your own profile.",
    Standing.NO_CHECK: (
        "Without eye pixels a calibration stays with its face id, and this is another. "
        "Load it again, or set single_user."
    ),
    Standing.OTHER_CAMERA: "The calibration was made with other camera settings.",
}
