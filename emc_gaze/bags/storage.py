"""The files of a bag. A recording that was killed lacks its metadata and its index, and is read as far as it goes."""

import copy
import os
import struct
from collections.abc import Collection, Generator, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import quote

from rosbags.interfaces import Connection
from rosbags.rosbag2 import ReaderError
from rosbags.rosbag2.reader import DirectoryReader
from rosbags.rosbag2.storage_mcap import McapReader
from rosbags.rosbag2.storage_sqlite3 import Sqlite3Reader

from emc_gaze.errors import StorageError

MAX_CHUNK_MB = 512
_MCAP_MAGIC = b"\x89MCAP0\r\n"
_RECORD_HEAD = struct.Struct("<BQ")


class _Mcap(McapReader):
    cut_short = False

    def open(self) -> None:
        try:
            super().open()
        except ReaderError:
            self._open_without_index()
        if any(chunk.uncompressed_size > MAX_CHUNK_MB * 2**20 for chunk in self.chunks):
            self.close()
            raise ReaderError(f"A chunk unpacks to more than {MAX_CHUNK_MB} MB, the limit")

    def messages(
        self, connections: Collection[Connection], start: int | None = None, stop: int | None = None
    ) -> Generator[tuple[Connection, int, bytes], None, None]:
        if any(chunk.channel_count for chunk in self.chunks):
            yield from super().messages(connections, start, stop)
            return
        scan = copy.copy(self)  # two scans must not share a position in the file
        with self.path.open("rb") as scan.bio:
            yield from scan.messages_scan(connections, start, stop)

    def _open_without_index(self) -> None:
        with ExitStack() as on_failure:
            self.bio = file = on_failure.enter_context(self.path.open("rb"))
            if file.read(len(_MCAP_MAGIC)) != _MCAP_MAGIC:
                raise ReaderError("It does not begin as an MCAP file does")
            self.data_start = self.data_end = file.tell()
            size = file.seek(0, os.SEEK_END)
            while file.seek(self.data_end) + _RECORD_HEAD.size <= size:
                opcode, length = _RECORD_HEAD.unpack(file.read(_RECORD_HEAD.size))
                if not opcode or file.tell() + length > size:
                    break
                self.data_end = file.tell() + length
            self.meta_scan()
            on_failure.pop_all()
        counts = self.statistics.channel_message_counts if self.statistics else {}
        self.connections = [each._replace(msgcount=counts.get(each.id, 0)) for each in self.connections]
        self.cut_short = True


class _Sqlite(Sqlite3Reader):
    def __init__(self, path: Any) -> None:
        super().__init__(Path(quote(os.fsencode(path))))  # rosbags puts it into a URI as it is, with any # or ?
        log = Path(f"{path}-wal")
        self.cut_short = log.exists() and log.stat().st_size > 0


class _Folder(DirectoryReader):
    STORAGE_PLUGINS = {"mcap": _Mcap, "sqlite3": _Sqlite}  # noqa: RUF012 (as in the base class)

    def open(self) -> None:
        super().open()
        # rosbags drops a topic whose QoS in a file differs from that in the metadata, as it does in rosbag2's own bags.
        stated = {each.topic: each.ext for each in self.connections}
        for storage in self.storages:
            storage.connections = [each._replace(ext=stated.get(each.topic, each.ext)) for each in storage.connections]

    @property
    def cut_short(self) -> bool:
        return any(getattr(storage, "cut_short", False) for storage in self.storages)


_BY_SUFFIX: dict[str, Any] = {".mcap": _Mcap, ".db3": _Sqlite}


class Storage:
    """Raises what `rosbags` raises for a damaged file."""

    def __init__(self, path: Path) -> None:
        self._readers = _readers(path)
        with ExitStack() as stack:
            for reader in self._readers:
                reader.open()
                stack.callback(reader.close)
            self.close = stack.pop_all().close
        self.connections: list[Connection] = [each for reader in self._readers for each in reader.connections]
        self.cut_short = any(reader.cut_short for reader in self._readers)

    def messages(self, topics: Collection[str]) -> Iterator[tuple[Connection, int, bytes]]:
        for reader in self._readers:
            if connections := [each for each in reader.connections if each.topic in topics]:
                yield from reader.messages(connections)


def _readers(path: Path) -> list[Any]:
    folder = path.parent if path.name == "metadata.yaml" else path
    if (folder / "metadata.yaml").is_file():
        return [_Folder(folder)]
    if not path.exists():
        raise StorageError(f"There is no bag at {path}.")
    files = [file for file in (path.iterdir() if path.is_dir() else [path]) if file.suffix in _BY_SUFFIX]
    if not files:
        remedy = "Convert it with `rosbags-convert`." if path.suffix == ".bag" else "Name what `ros2 bag record` wrote."
        raise StorageError(f"{path} is not a ROS 2 bag: a folder with .mcap or .db3 files, or one such file. {remedy}")
    # bag_10 comes after bag_9, and a kill can leave the last one empty.
    files.sort(key=lambda file: (len(file.name), file.name))
    return [_BY_SUFFIX[file.suffix](file) for file in files if file.stat().st_size]
