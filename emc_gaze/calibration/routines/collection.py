"""Gathering the frames in which a person rests their eyes on one target."""

import math
from collections import deque

import numpy as np

from emc_gaze.calibration.fit.following import WRONG_FRAME
from emc_gaze.clock import FrameClock, capture_time_s
from emc_gaze.errors import CalibrationError, ErrorCode
from emc_gaze.estimation.features import Features
from emc_gaze.estimation.stills import StillReader
from emc_gaze.faces.face import Face
from emc_gaze.gaze import Reason
from emc_gaze.geometry.angles import angle_between_rad, direction_from_angles
from emc_gaze.geometry.screen import Target
from emc_gaze.settings import Settings

_STEADY_RAD = math.radians(2.5)
_ELSEWHERE_RAD = math.radians(45)  # An uncalibrated gaze is never this wrong.
# Near the lens it is at its best, and a calibration on one look there has no other target to be checked against.
_NEAR_LENS_RAD, _AWAY_FROM_LENS_RAD = math.radians(5), math.radians(20)


class Collection:
    """Skips the eyes' travel and any blink, and ends with a run of steady frames or with an `error`.

    It never waits: the owner feeds it frames and asks whether it is `done`. `shown_s` is when the target appeared, on
    the clock of the frames' stamps, if that is not the clock of `now_s`.
    """

    def __init__(
        self,
        target: Target,
        target_index: int,
        reader: StillReader,
        settings: Settings,
        now_s: float,
        shown_s: float | None = None,
    ) -> None:
        self.target, self.target_index = target, target_index
        self.frames: deque[tuple[Face, Features]] = deque(maxlen=settings.samples_per_target)
        self.error: CalibrationError | None = None
        self.done = False
        self.reason = Reason.OK  # of the last frame
        self.unplaced = ""  # Why the target's position is unknown for now. Frames do not count meanwhile.
        self._reader, self._settings = reader, settings
        self._deadline_s = now_s + settings.collect_timeout_s
        self._shown_s = now_s if shown_s is None else shown_s
        self._clock = FrameClock()
        self._watched_s = 0.0
        self._obstacle: str | None = None

    def feed(self, face: Face) -> None:
        # A frame that was on its way when the target appeared shows the eyes on the target before.
        if capture_time_s(face.stamp_s, self._shown_s) < self._shown_s:
            self._obstacle = "The camera's frames arrive too late."
            return
        self._watched_s += self._clock.step_s(face.stamp_s) or 0.0
        self._obstacle = "The eyes did not come to rest."
        if self.done:
            return
        features = self._reader.read(face)  # also while the eyes travel, so that it knows of a blink then
        self.reason = features.reason
        if self._watched_s < self._settings.settle_s:
            return
        if self.unplaced:
            self.frames.clear()
            return
        if features.reason is not Reason.OK:
            self._obstacle = features.reason.sentence
            self.frames.clear()
            return
        self.frames.append((self._reader.model.kept(face, features), features))
        if len(self.frames) == self.frames.maxlen and self._is_steady():
            self._refuse_a_position_elsewhere(features)
            self.done = True

    def expire(self, now_s: float) -> None:
        if now_s < self._deadline_s:
            return
        timeout_s = self._settings.collect_timeout_s
        if self.unplaced:
            self.fail(ErrorCode.BAD_REQUEST, self.unplaced)
        elif self._obstacle is None:
            self.fail(ErrorCode.NO_FACE, f"The person's face was not seen for {timeout_s:g} s.")
        else:
            self.fail(ErrorCode.TIMED_OUT, f"No steady gaze within {timeout_s:g} s. {self._obstacle}")

    def fail(self, code: ErrorCode, message: str) -> None:
        if not self.done:
            self.error, self.done = CalibrationError(code, message), True

    def _refuse_a_position_elsewhere(self, features: Features) -> None:
        if self.target.position_m is None:
            return
        reading = features.fine or features.coarse
        gaze = reading.optical_from_view @ direction_from_angles(reading.angles_rad)
        eyes_m = reading.head_state[:3]
        off_rad = float(angle_between_rad(gaze, self.target.position_m - eyes_m))
        if (
            off_rad > _AWAY_FROM_LENS_RAD
            and angle_between_rad(self.target.position_m - eyes_m, -eyes_m) < _NEAR_LENS_RAD
        ):
            self.fail(ErrorCode.NOT_FOLLOWED, f"The person looks {math.degrees(off_rad):.0f}° away from the camera.")
        elif off_rad > _ELSEWHERE_RAD:
            message = f"The position is {math.degrees(off_rad):.0f}° from where the person looks. {WRONG_FRAME}"
            self.fail(ErrorCode.NOT_FOLLOWED, message)

    def _is_steady(self) -> bool:
        readings = [features.fine or features.coarse for _, features in self.frames]
        angles_rad = np.array([reading.angles_rad for reading in readings])
        # A far or dim face is noisy even at rest, and the network knows it.
        limit_rad = max(_STEADY_RAD, float(readings[-1].spread_rad[1]))
        return bool(np.linalg.norm(angles_rad - np.median(angles_rad, axis=0), axis=1).max() < limit_rad)
