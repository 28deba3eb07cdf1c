"""Repeats a recorded calibration stage's work, on the frames of a replay."""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from emc_gaze.calibration.conductor import Conductor
from emc_gaze.calibration.profiles.profile import MAX_SAMPLES, Profile
from emc_gaze.calibration.replay.events import CLICK, FORGET_CLICKS, Event
from emc_gaze.calibration.replay.memory import KeptProfile, Memory, Restorer
from emc_gaze.errors import CalibrationError
from emc_gaze.faces.face import Face
from emc_gaze.storage.samples import Sample

_RECENT_FRAMES = 400  # the longest step of a routine, at 30 frames a second
_MAX_WAITING = 256
_MAX_EARLY_S = 5.0
_SAME_FRAME_S = 1e-4
_SAME_MOMENT_S = 0.25
_SAME_FACE_EYE_SPANS = 0.5


class Replay:
    """An event or a memory takes effect after the frame that it was stamped with, however early it arrives.

    A sample's face is replaced by the one that the replay found in that frame, so other landmark settings count in the
    calibration too. Where the replay lacks the frame, the recorded face serves.
    """

    def __init__(self, conductor: Conductor) -> None:
        self._conductor = conductor
        self._restorer = Restorer(conductor.calibrator)
        self._frames: deque[tuple[float, list[Face]]] = deque(maxlen=_RECENT_FRAMES)
        self._waiting: deque[Event | Memory] = deque(maxlen=_MAX_WAITING)
        self._found: dict[tuple[float, int], Face] = {}  # by a sample's stamp and id, until a fit does without it
        self._own_ids: dict[int, int] = {}

    def add(self, recorded: Event | Memory) -> None:
        self._waiting.append(recorded)

    def see(self, faces: list[Face], stamp_s: float, now_s: float) -> list[Event | Profile]:
        """Call it before a frame's gaze is made. Returns the events and the new profiles that took effect."""
        step_s = stamp_s - self._frames[-1][0] if self._frames else math.inf
        due = [each for each in self._waiting if not (step_s and 0 <= each.stamp_s - stamp_s < _MAX_EARLY_S)]
        try:
            return list(self._apply(due, now_s))
        finally:
            if step_s <= 0:  # stamps that repeat cannot tell frames apart
                self._frames.clear()
            self._frames.append((stamp_s, faces))

    def finish(self, now_s: float) -> list[Event | Profile]:
        return list(self._apply(list(self._waiting), now_s))

    def _apply(self, due: Iterable[Event | Memory], now_s: float) -> Iterator[Event | Profile]:
        for recorded in sorted(due, key=lambda each: (each.stamp_s, isinstance(each, Memory))):
            self._waiting.remove(recorded)
            yield from self._restore(recorded) if isinstance(recorded, Memory) else [self._repeat(recorded, now_s)]

    def _restore(self, memory: Memory) -> list[Profile]:
        owners = {kept.face_id for kept in memory.profiles}
        self._own_ids = {recorded: own for recorded, own in self._own_ids.items() if recorded in owners}
        for face in memory.faces:
            if own := self._find(face, _SAME_MOMENT_S):
                self._own_ids[face.face_id] = own.face_id
        self._conductor.calibrator.screen = memory.screen
        # The bag tells when each was forgotten.
        profiles = tuple(replace(kept, face_id=self._owner_id(kept, memory), stays=True) for kept in memory.profiles)
        fitted = self._restorer.restore(replace(memory, profiles=profiles), self._renewed)
        if fitted:  # A touch-up or a redo brings these samples again, and no others.
            in_use = {(each.face.stamp_s, each.face.face_id) for kept in memory.profiles for each in kept.samples}
            self._found = {key: face for key, face in self._found.items() if key in in_use}
        return fitted

    def _owner_id(self, kept: KeptProfile, memory: Memory) -> int | None:
        """None leaves the choice to likeness, or without eye pixels to the first face that is alone."""
        if kept.face_id in self._own_ids:
            return self._own_ids[kept.face_id]
        if self._conductor.calibrator.settings.keep_eye_pixels and kept.samples[0].face.eye_region is not None:
            return None
        # A recording may begin long after its latched memory, with the owner still alone in view.
        was_alone = [face.face_id for face in memory.faces] == [kept.face_id]
        return None if was_alone and not self._frames else kept.face_id

    def _repeat(self, event: Event, now_s: float) -> Event:
        present = list(self._conductor.calibrator.owners.room.visits)
        face_id = event.face_id
        if face_id is not None:
            face_id = present[0] if len(present) == 1 else self._own_ids.get(face_id, face_id)
        samples = tuple(map(self._renewed, event.samples))
        face_id = samples[-1].face.face_id if samples else face_id
        for recorded, own in zip(event.samples, samples, strict=True):
            self._found[recorded.face.stamp_s, recorded.face.face_id] = own.face
        self._found = dict(list(self._found.items())[-MAX_SAMPLES:])
        with suppress(CalibrationError):  # in this replay, the eyes may not have been made out at the click
            if event.kind == CLICK and event.target and event.target.point:
                self._conductor.click(event.target.point, now_s, face_id)
            elif event.kind == FORGET_CLICKS:
                self._conductor.forget_clicks(face_id)
        return replace(event, face_id=face_id, samples=samples)

    def _renewed(self, sample: Sample) -> Sample:
        face = sample.face
        if not face.stamp_s:
            return sample
        own = self._find(face, _SAME_FRAME_S) or self._found.get((face.stamp_s, face.face_id))
        return replace(sample, face=own or face)

    def _find(self, recorded: Face, within_s: float) -> Face | None:
        stamp_s, faces = min(self._frames, key=lambda frame: abs(frame[0] - recorded.stamp_s), default=(math.inf, []))

        def offset_px(face: Face) -> float:
            return float(np.linalg.norm((face.landmarks_px - recorded.landmarks_px)[:, :2].mean(axis=0)))

        near = [face for face in faces if offset_px(face) < _SAME_FACE_EYE_SPANS * recorded.eye_span_px]
        return min(near, key=offset_px, default=None) if abs(stamp_s - recorded.stamp_s) <= within_s else None
