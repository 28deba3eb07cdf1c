"""A bag through the tracker's stages, one message at a time, as the graph would take it."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, TypeAlias

from emc_gaze.attention.targets import AttentionTarget, face_id_of
from emc_gaze.bags import types
from emc_gaze.bags.reader import Bag, Record, Role
from emc_gaze.calibration.conductor import Conductor
from emc_gaze.calibration.profiles.profile import Profile
from emc_gaze.calibration.replay.events import Event
from emc_gaze.calibration.replay.repeater import Replay
from emc_gaze.camera.bit_depth import BitDepth
from emc_gaze.clock import capture_time_s
from emc_gaze.errors import GazeError, ImageError, StorageError
from emc_gaze.faces.face import Face
from emc_gaze.gaze import Gaze
from emc_gaze.messages import decode
from emc_gaze.text import is_one_line
from emc_gaze.tracked import Frame, Marker, seen_by
from emc_gaze.tracker import Tracker

_MAX_PROBLEMS = 8
_MAX_TRIAL_NAME = 200


Item: TypeAlias = Frame | Marker | Event | Profile


class Playback:
    """Iterate once. With `recorded_profiles` false, the tracker keeps the profile that it has."""

    def __init__(self, bag: Bag, tracker: Tracker, *, recorded_profiles: bool = True) -> None:
        self.bag, self.tracker = bag, tracker
        self.problems: Counter[str] = Counter()  # of the messages that were passed over
        self.withheld: Counter[str] = Counter()  # frames, by why a calibration was not applied to their largest face
        self._roles = [Role.CAMERA_INFO, Role.EVENTS, Role.TRIAL, Role.TARGETS, Role.TRUTH]
        self._roles += [Role.MEMORY] * recorded_profiles
        self._conductor = Conductor(tracker.calibrator)
        self._replay = Replay(self._conductor)
        self._markers: deque[Marker] = deque()
        self._targets: list[AttentionTarget] = []
        self._truths: list[Gaze] = []
        self._frames = self._readable = 0
        self._time_s = 0.0
        self._depth = BitDepth()

    def __iter__(self) -> Iterator[Item]:
        # Each follows the frame that it describes.
        for record in filter(None, map(self.bag.first, (Role.CAMERA_INFO, Role.TARGETS))):
            self._note(record)
        self.problems.clear()
        for record in self.bag.records(*self._roles):
            if record.role is self.bag.frames_role:
                yield from self._track(record)
            elif record.role in (Role.EVENTS, Role.MEMORY):
                read = decode.event_from_msg if record.role is Role.EVENTS else decode.memory_from_msg
                self._replay.add(read(record.message()))
            else:
                self._note(record)
        if not self._readable:
            causes = " ".join([*self.bag.notes, *self.problems])
            raise StorageError(f"No frame of {self.bag.frames_topic} in {self.bag.path} can be read. {causes}")
        yield from self._replay.finish(self._time_s)
        yield from self._markers

    def profile(self, face_id: int | None) -> Profile | None:
        """The one that is in use for that face now."""
        calibration = self.tracker.calibrator.owners.meant(face_id)
        return calibration.profile if calibration else None

    def _note(self, record: Record) -> None:
        try:
            message = record.message()
            if record.role is Role.CAMERA_INFO:
                use = self.tracker.settings.camera_info
                self.tracker.intrinsics = decode.intrinsics_from_camera_info(message, self.bag.frames_topic, use)
            elif record.role is Role.TRIAL:
                name = "".join(char if is_one_line(char) else " " for char in message.data[:_MAX_TRIAL_NAME])
                self._markers.append(Marker(record.time_ns * 1e-9, name.strip()))
            elif record.role is Role.TARGETS:
                located = decode.attention_targets_from_msg(message)
                self._targets = [target for target in located if face_id_of(target.name) is None]
            else:
                self._truths = decode.gazes_from_msg(message)
        except GazeError as error:
            self._count(error)

    def _track(self, record: Record) -> Iterator[Item]:
        self._time_s = stamp_s = record.time_ns * 1e-9
        faces = None
        try:
            message = record.message()
            stamp_s = decode.stamp_s(message.header)
            faces = self._faces(message, stamp_s)
        except (ImageError, StorageError, ValueError) as error:
            self._count(error)
        self._time_s = capture_time_s(stamp_s, self._time_s)
        while self._markers and self._markers[0].time_s <= self._time_s:
            yield self._markers.popleft()
        frame = Frame(number=self._frames, time_s=self._time_s, stamp_s=stamp_s, readable=faces is not None)
        self._frames += 1
        if faces is not None:
            self._readable += 1
            yield from self._replay.see(faces, stamp_s, self._time_s)
            step = self.tracker.pipeline.step(faces)
            self._conductor.feed(faces, self._time_s)
            self._count_if_withheld()
            truths = [truth for truth in self._truths if truth.stamp_s == stamp_s]
            seen = seen_by(self.tracker, faces, step.gazes, step.raw)
            frame = replace(frame, seen=seen, truths=truths, targets=self._targets)
        yield frame

    def _count_if_withheld(self) -> None:
        standing, note = self.tracker.standing()
        if standing.is_withheld:
            self.withheld[note] += 1

    def _faces(self, message: Any, stamp_s: float) -> list[Face]:
        tracker, kind = self.tracker, self.bag.frames_kind
        if kind == types.FACES:
            faces = decode.faces_from_msg(message)
            return faces if tracker.settings.keep_eye_pixels else [replace(face, eye_region=None) for face in faces]
        read = decode.image_from_msg if kind == types.IMAGE else decode.image_from_compressed_msg
        return tracker.pipeline.find(read(message, self._depth), stamp_s, tracker.intrinsics)

    def _count(self, error: Exception) -> None:
        known = str(error) in self.problems or len(self.problems) < _MAX_PROBLEMS
        self.problems[str(error) if known else "Other faults."] += 1
