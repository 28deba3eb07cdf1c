"""Writes a bag as `ros2 bag record` would."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from sqlite3 import Error as SqliteError

from rosbags.interfaces import Connection, Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.rosbag2 import StoragePlugin, Writer

from emc_gaze.bags import types
from emc_gaze.errors import StorageError
from emc_gaze.messages.encode import Fields
from emc_gaze.paths import user_path
from emc_gaze.settings import refuse_unknown

STORAGES = {"mcap": StoragePlugin.MCAP, "sqlite3": StoragePlugin.SQLITE3}
_UNSET = QosTime(0, 0)
_LATCHED = Qos(
    history=QosHistory.KEEP_LAST,
    depth=1,
    reliability=QosReliability.RELIABLE,
    durability=QosDurability.TRANSIENT_LOCAL,
    deadline=_UNSET,
    lifespan=_UNSET,
    liveliness=QosLiveliness.AUTOMATIC,
    liveliness_lease_duration=_UNSET,
    avoid_ros_namespace_conventions=False,
)


class BagWriter:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._connections: dict[str, Connection] = {}

    def write(self, topic: str, kind: str, time_ns: int, message: Fields | bytes) -> None:
        """`message` is its fields, or is serialised already."""
        if topic not in self._connections:
            # `ros2 bag play` offers what is stated here, and the calibration node asks for a latched memory.
            offered = [_LATCHED] if kind == types.CALIBRATION_MEMORY else []
            self._connections[topic] = self._writer.add_connection(
                topic, kind, typestore=types.typestore(), offered_qos_profiles=offered
            )
        data = types.serialised(kind, message) if isinstance(message, dict) else message
        self._writer.write(self._connections[topic], time_ns, data)


@contextmanager
def write_bag(path: str | Path, storage: str = "mcap") -> Iterator[BagWriter]:
    """A new folder. Nothing is overwritten."""
    refuse_unknown("storage", [storage], STORAGES)
    path = user_path(path)
    if path.exists():
        raise StorageError(f"{path} exists already. Name a new folder for the bag.")
    if storage == "sqlite3" and set(str(path)) & set("#?%"):  # rosbags would write to another file
        raise StorageError(f"An SQLite bag's path cannot hold #, ? or %, as {path} does. Use another path, or mcap.")
    try:
        # Version 8 states QoS in the way that Humble reads too.
        with Writer(path, version=8, storage_plugin=STORAGES[storage]) as writer:
            yield BagWriter(writer)
    except (OSError, SqliteError) as error:
        raise StorageError(f"Cannot write {path}: {error}.") from error
