"""How good a bag's gaze is: by its calibrations, by its validations, and against a simulator's truth."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Any

from emc_gaze.arrays import unit
from emc_gaze.bags.playback import Item, Playback
from emc_gaze.calibration.profiles.profile import Profile
from emc_gaze.calibration.replay.events import Event
from emc_gaze.calibration.routines.plans import validation
from emc_gaze.calibration.routines.report import validation_report
from emc_gaze.calibration.runner import Take
from emc_gaze.estimation import read_still
from emc_gaze.gaze import Reason
from emc_gaze.geometry.angles import angle_between_rad
from emc_gaze.tracked import Frame


@dataclass
class _Errors:
    frames: int = 0
    total_deg: float = 0.0


class Accuracy:
    """`see` takes each item of a playback. The results are JSON values."""

    def __init__(self, playback: Playback) -> None:
        self.calibrations: list[dict[str, Any]] = []
        self.validations: list[dict[str, Any]] = []
        self._playback = playback
        self._takes: dict[int, Take] = {}
        self._errors = {"uncalibrated": _Errors(), "calibrated": _Errors()}
        self._frames = 0

    @property
    def truth(self) -> dict[str, dict[str, float]]:
        return {
            name: {"frames": errors.frames, "error_deg": errors.total_deg / errors.frames}
            for name, errors in self._errors.items()
            if errors.frames
        }

    def see(self, item: Item) -> None:
        if isinstance(item, Frame):
            self._frames += 1
            self._compare(item)
        elif isinstance(item, Profile):
            fits = [*map(asdict, item.targets)]
            self.calibrations.append({"frame": self._frames, "error_deg": item.error_deg, "targets": fits})
        elif isinstance(item, Event) and item.kind == "validation":
            self._validate(item)

    def _compare(self, frame: Frame) -> None:
        for gaze in frame.gazes if frame.truths else ():
            truth = max(frame.truths, key=lambda truth: float(unit(truth.origin) @ gaze.origin))
            if gaze.valid:
                errors = self._errors["calibrated" if gaze.calibrated else "uncalibrated"]
                errors.frames += 1
                errors.total_deg += math.degrees(angle_between_rad(gaze.direction, truth.direction))

    def _validate(self, look: Event) -> None:
        """A redo adds a report, in which the redone targets replace their earlier attempts."""
        if look.target is None or look.target.point is None:
            return
        if look.step == 0 and look.attempts == 1:
            self._takes = {}
        read = [(sample, read_still(self._playback.tracker.model, sample.face)) for sample in look.samples]
        frames = [(sample, features) for sample, features in read if features.reason is Reason.OK]
        step = replace(validation([look.target.point])[0], index=look.index)
        problem = "" if frames else "No frame gave a valid gaze."
        self._takes[look.index] = Take(step, frames, look.lost + len(read) - len(frames), problem, look.attempts)
        profile = self._playback.profile(look.face_id)
        if look.step + 1 == look.step_count and profile is not None:
            report = asdict(validation_report(profile, list(self._takes.values())))
            del report["kind"], report["path"]
            self.validations.append({"frame": self._frames, **report})
