"""A first look through a recording: who the participant is, how the log's clock runs, and each calibration."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from emc_gaze.analysis.study.log import CALIBRATION, Dot, Log
from emc_gaze.analysis.study.offset import ALLOWED_S, MAX_OFFSET_S, SEARCHED_S
from emc_gaze.analysis.study.people import Sighting, participant_among
from emc_gaze.analysis.study.recording import Recording
from emc_gaze.arrays import Array
from emc_gaze.calibration.profiles.one_face import of_one_face
from emc_gaze.calibration.profiles.profile import Profile, fit_profile
from emc_gaze.errors import CalibrationError, ErrorCode
from emc_gaze.estimation import read_still
from emc_gaze.faces.face import Face
from emc_gaze.gaze import Reason
from emc_gaze.storage.samples import Sample
from emc_gaze.tracker import Tracker

_MAX_FACES = 600  # that are kept for a calibration, since each holds a picture of the eyes
_MAX_SAMPLES = 200
_STEADY_RAD = math.radians(2.5)
_MAX_FIRST_DOTS_S = 120.0
_GLANCES, _GLANCE_S = 8, 0.1  # spread over a video with no dots
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Calibration:
    start_s: float
    end_s: float
    profile: Profile | None
    problem: str = ""  # why there is no profile, or what is wrong with it


@dataclass(frozen=True)
class Preparation:
    log: Log  # on the video's clock
    offset_s: float | None = None
    signature: Array | None = None
    calibrations: Sequence[Calibration] = ()
    problem: str = ""  # why the participant cannot be analysed


def prepare(recording: Recording, log: Log, tracker: Tracker) -> Preparation:
    """`tracker` is a new one, and is used up."""
    blocks = log.blocks(CALIBRATION)
    # Later validations would add little, and the video would have to be decoded to its end twice.
    until_s = (blocks[-1][-1].end_s if blocks else min((dot.end_s for dot in log.dots), default=0)) + _MAX_FIRST_DOTS_S
    dots = [dot for dot in log.dots if dot.end_s <= until_s]
    if dots:
        windows_s = [(dot.start_s - SEARCHED_S, dot.end_s + SEARCHED_S) for dot in dots]
    elif recording.duration_s:
        starts_s = (np.arange(_GLANCES) + 0.5) * recording.duration_s / _GLANCES
        windows_s = [(start_s - _GLANCE_S, start_s + _GLANCE_S) for start_s in starts_s.tolist()]
    else:
        return Preparation(log)
    sightings: defaultdict[int, Sighting] = defaultdict(Sighting)
    keeper = _Keeper(blocks)
    for frame in recording.glance(tracker, windows_s):
        keep_face = keeper.wants(frame.time_s)
        for seen in frame.seen:
            sightings[seen.face.face_id].add(frame, seen, keep_face=keep_face)
    person, alignment = participant_among(sightings.values(), dots, tracker.screen)
    offset_s = alignment.offset_s
    if offset_s is not None and abs(offset_s) > ALLOWED_S:
        amount = f"{'at least' if abs(offset_s) >= SEARCHED_S - 0.1 else 'about'} {abs(offset_s):.1f} s"
        problem = (
            f"The log is {amount} {'later' if offset_s > 0 else 'earlier'} than the eyes, and at most {MAX_OFFSET_S} s "
            "is corrected. Check that its times count from the video's start, and that no dot is on the wrong row."
        )
        return Preparation(log, offset_s, problem=problem)
    log = log.shifted(-(offset_s or 0.0))
    calibrations = [_calibrate(block, person, tracker, recording) for block in log.blocks(CALIBRATION)]
    failed = bool(calibrations) and not any(each.profile for each in calibrations)
    return Preparation(log, offset_s, person.signature, calibrations, calibrations[0].problem if failed else "")


class _Keeper:
    """Thins out the frames that a calibration may need, whatever the clock's offset turns out to be."""

    def __init__(self, blocks: Sequence[Sequence[Dot]]) -> None:
        self._windows: list[tuple[float, float, float]] = []  # start, end, and the step between kept frames
        for block in blocks:
            spans: list[list[float]] = []
            for dot in block:
                start_s, end_s = dot.start_s - ALLOWED_S, dot.end_s + dot.lag_s + ALLOWED_S
                if spans and start_s <= spans[-1][1]:
                    spans[-1][1] = end_s
                else:
                    spans.append([start_s, end_s])
            step_s = sum(end_s - start_s for start_s, end_s in spans) / _MAX_FACES
            self._windows += [(start_s, end_s, step_s) for start_s, end_s in spans]
        self._windows.reverse()
        self._kept_s = -math.inf

    def wants(self, time_s: float) -> bool:
        while self._windows and self._windows[-1][1] < time_s:
            self._windows.pop()
        if not self._windows or time_s < max(self._windows[-1][0], self._kept_s + self._windows[-1][2]):
            return False
        self._kept_s = time_s
        return True


def _calibrate(dots: Sequence[Dot], person: Sighting, tracker: Tracker, recording: Recording) -> Calibration:
    settings, start_s, end_s = tracker.settings, dots[0].start_s, dots[-1].end_s
    times_s = [time_s for time_s, _ in person.faces]
    count = max(min(settings.samples_per_target, _MAX_SAMPLES // len(dots)), 1)
    indices: dict[object, int] = {}
    samples: list[Sample] = []
    missed = 0
    for dot in dots:
        first, last = (bisect_left(times_s, time_s) for time_s in dot.looked_at_s(settings.settle_s))
        faces = _steady([face for _, face in person.faces[first:last]], count, tracker)
        missed += not (faces or dot.is_moving)
        # The fit scores itself by leaving out one index at a time, so neighbours on a path must share one.
        index = indices.setdefault(int(dot.start_s) if dot.is_moving else dot.target, len(indices))
        samples += [Sample(face=face, target=dot.target, target_index=index) for face in faces]
    rows = f"rows {dots[0].row} to {dots[-1].row}"
    try:
        if not samples or 2 * missed > len(dots):
            cause = "Open eyes were seen at fewer than half of its dots."
            if recording.duration_s and end_s > recording.duration_s + 1:
                cause = f"It ends at {end_s:.0f} s, and the video at {recording.duration_s:.0f} s."
            raise CalibrationError(ErrorCode.NO_SAMPLES, cause)
        profile = fit_profile(tracker.model, tracker.screen, of_one_face(_spread(samples, _MAX_SAMPLES)))
    except CalibrationError as error:
        cause = str(error)
        if error.code is ErrorCode.NOT_FOLLOWED:
            cause = "The eyes did not follow its dots. Check the log, and for a mirrored video set mirrored=true."
        return Calibration(start_s, end_s, None, f"The calibration in {rows} failed. {cause}")
    missed += sum(target.suspect for target in profile.targets)
    problem = f"The calibration in {rows} leaves out {missed} of its dots, as not looked at." if missed else ""
    return Calibration(start_s, end_s, profile, problem)


def _steady(faces: Sequence[Face], count: int, tracker: Tracker) -> list[Face]:
    """Up to `count` of a dot's frames, from among those that agree on where the eyes are."""
    read = [(face, read_still(tracker.model, face)) for face in _spread(faces, 2 * count + 1)]
    angles = {face: (each.fine or each.coarse).angles_rad for face, each in read if each.reason is Reason.OK}
    if not angles:
        return []
    rows_rad = np.array([*angles.values()])
    misses_rad = np.linalg.norm(rows_rad - np.median(rows_rad, axis=0), axis=1)
    limit_rad = max(_STEADY_RAD, float(np.median(misses_rad)))
    return _spread([face for face, miss_rad in zip(angles, misses_rad, strict=True) if miss_rad <= limit_rad], count)


def _spread(items: Sequence[_Item], most: int) -> list[_Item]:
    count = min(len(items), most)
    return [items[int((number + 0.5) * len(items) / count)] for number in range(count)]
