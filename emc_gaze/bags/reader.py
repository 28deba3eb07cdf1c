"""A bag as one stream of the messages that the tracker needs, each with the role that it plays."""

import heapq
import posixpath
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from emc_gaze.bags import types
from emc_gaze.bags.decoder import Decoder
from emc_gaze.bags.releases import Decoders
from emc_gaze.bags.storage import Storage
from emc_gaze.errors import SettingsError, StorageError
from emc_gaze.messages.decode import EVENTS, MEMORY, camera_info_beside
from emc_gaze.paths import user_path

# A calibration message is recorded some frames after the one that it belongs to. Read early, it can wait for that one.
_LEAD_NS = 10**9
_OWN_PICTURES = ("/debug", "/cropped", "/aligned")


class Role(Enum):
    """A topic's name within the tracker's namespace, and its type."""

    FACES = "faces", types.FACES
    IMAGES = "image_raw", types.IMAGE
    CAMERA_INFO = "camera_info", types.CAMERA_INFO
    EVENTS = EVENTS, types.CALIBRATION_EVENT
    MEMORY = MEMORY, types.CALIBRATION_MEMORY
    TRIAL = "trial", types.STRING
    TARGETS = "attention/located", types.ATTENTION_TARGETS
    TRUTH = "truth", types.GAZES
    TF = "/tf", types.TF
    TF_STATIC = "/tf_static", types.TF

    def __init__(self, topic: str, kind: str) -> None:
        self.topic, self.kind = topic, kind


_CALIBRATION = (Role.EVENTS, Role.MEMORY)


@dataclass(frozen=True, eq=False)
class Record:
    role: Role
    time_ns: int  # when it was recorded; a second earlier for a calibration message
    data: bytes  # as it was recorded, perhaps by another release
    decoder: Decoder

    def message(self) -> Any:
        """Of today's type."""
        return self.decoder.message(self.data)

    def serialised(self) -> bytes:
        """As today's type, for a publisher."""
        return self.decoder.serialised(self.data)


class Bag:
    """`topic` is that of the frames: by default the faces, or else the only images. Close it after use."""

    def __init__(self, path: str | Path, topic: str = "") -> None:
        self.path = user_path(path)
        self.notes: list[str] = []  # of faults that did not stop the reading
        try:
            self._storage = Storage(self.path)
        except StorageError:
            raise
        except Exception as error:
            # Damaged bytes come out of rosbags as the errors of struct, SQLite, YAML or a decompressor.
            raise StorageError(
                f"{self.path} is cut short, damaged, or not a bag that this release reads: {error}"
            ) from error
        self.close = self._storage.close
        self._counts: Counter[str] = Counter()
        for connection in self._storage.connections:
            self._counts[connection.topic] += connection.msgcount
        self._kinds = {each.topic: each.msgtype for each in self._storage.connections if self._counts[each.topic]}
        try:
            self.frames_topic = self._frames_topic(topic)
            self.frames_kind, self.frame_count = self._kinds[self.frames_topic], self._counts[self.frames_topic]
            self.frames_role = Role.FACES if self.frames_kind == types.FACES else Role.IMAGES
            self.topics = self._topics()
            self._decoders = self._choose_decoders()
        except BaseException:
            self.close()
            raise
        self.notes += self._decoders.notes
        if self._storage.cut_short:
            self.notes.append("The recording was cut short. It is read as far as it goes.")

    def records(self, *roles: Role) -> Iterator[Record]:
        """Those of the frames and of `roles`, in the order of their times."""
        early = [role for role in roles if role in _CALIBRATION]
        others = [self.frames_role, *(role for role in roles if role not in early)]
        return heapq.merge(self._read(early, _LEAD_NS), self._read(others), key=lambda record: record.time_ns)

    def first(self, role: Role) -> Record | None:
        return next(self._read([role]), None)

    def _read(self, roles: list[Role], lead_ns: int = 0) -> Iterator[Record]:
        by_topic = {self.topics[role]: role for role in roles if role in self.topics}
        try:
            for connection, time_ns, data in self._storage.messages(by_topic):
                yield Record(by_topic[connection.topic], time_ns - lead_ns, data, self._decoders.of(connection))
        except Exception as error:  # noqa: BLE001 (as when it is opened)
            note = f"The bag is damaged, and is read only up to the damage: {error}"
            self.notes += [note] * (note not in self.notes)

    def _frames_topic(self, wanted: str) -> str:
        faces = sorted(name for name, kind in self._kinds.items() if kind == types.FACES)
        images = sorted(name for name, kind in self._kinds.items() if kind in (types.IMAGE, types.COMPRESSED_IMAGE))
        cameras = [name for name in images if not any(part in name for part in _OWN_PICTURES)]
        if not faces + images:
            held = ", ".join(sorted(self._kinds)) or "no message at all"
            raise StorageError(f"{self.path} has neither images nor faces. It holds: {held}.")
        # A name may leave out its namespace.
        named = [name for name in faces + images if name.endswith(f"/{wanted.lstrip('/')}")]
        found = ([wanted] if wanted in named else named) if wanted else faces or cameras
        if len(found) != 1:
            problem = f"has no single topic {wanted!r}" if wanted else "does not show which topic to track"
            raise SettingsError(f"{self.path} {problem}. Name one of: {', '.join(faces + images)}.")
        return found[0]

    def _topics(self) -> dict[Role, str]:
        namespace = self._namespace()
        names = {role: posixpath.join(namespace, role.topic) for role in Role if role not in (Role.FACES, Role.IMAGES)}
        names[Role.CAMERA_INFO] = camera_info_beside(self.frames_topic) if self.frames_role is Role.IMAGES else ""
        found = {role: name for role, name in names.items() if self._kinds.get(name) == role.kind}
        return found | {self.frames_role: self.frames_topic}

    def _namespace(self) -> str:
        """That of the tracker which saw the frames."""
        if self.frames_role is Role.FACES:
            return posixpath.dirname(self.frames_topic)
        trackers = {
            name.removesuffix(role.topic)
            for name, kind in self._kinds.items()
            for role in (Role.FACES, *_CALIBRATION, Role.TRIAL, Role.TARGETS, Role.TRUTH)
            if kind == role.kind and name.endswith(f"/{role.topic}")
        }
        around = [namespace for namespace in trackers if self.frames_topic.startswith(namespace)]
        if len(trackers) > 1 and not around:
            raise SettingsError(
                f"{self.path} does not show which of {', '.join(sorted(trackers))} tracked {self.frames_topic}. "
                "Name that tracker's faces, or record one tracker a bag."
            )
        return max(around or trackers, key=len, default="/")

    def _choose_decoders(self) -> Decoders:
        try:
            return Decoders(self._storage, self.topics.values())
        except StorageError as error:
            raise StorageError(f"Cannot read {self.path}. {error}") from error
