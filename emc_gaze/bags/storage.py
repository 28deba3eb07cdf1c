"""The files of a bag. A recording that was killed lacks its metadata and its index, and is read as far as it goes."""

import copy
import os
import shutil
import struct
from collections.abc import Collection, Generator, Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rosbags.interfaces import Connection
from rosbags.rosbag2 import ReaderError
from rosbags.rosbag2.reader import DirectoryReader, zstd  # type: ignore[attr-defined]
from rosbags.rosbag2.storage_mcap import McapReader, Schema

from emc_gaze.bags.sqlite import SqliteFile
from emc_gaze.errors import StorageError

MAX_CHUNK_MB = 512
_MCAP_MAGIC = b"\x89MCAP0\r\n"
_RECORD_HEAD = struct.Struct("<BQ")
_ZSTD_MAGIC, _ZSTD_SUFFIX = b"\x28\xb5\x2f\xfd", ".zstd"


class _Schemas(dict[int, Schema]):
    """rosbag2 gives an action's types the encoding `unknown`, for which rosbags would refuse the whole file."""

    def __setitem__(self, key: int, schema: Schema) -> None:
        super().__setitem__(key, schema if schema.encoding == "ros2msg" else schema._replace(encoding="", data=""))


class _Mcap(McapReader):
    cut_short = False

    def open(self) -> None:
        self.schemas = _Schemas()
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


class _Folder(DirectoryReader):
    STORAGE_PLUGINS: Any = {"mcap": _Mcap, "sqlite3": SqliteFile}  # noqa: RUF012 (as in the base class)

    def open(self) -> None:
        super().open()
        # rosbags drops a topic whose QoS in a file differs from that in the metadata, as it does in rosbag2's own bags.
        stated = {each.topic: each.ext for each in self.connections}
        for storage in self.storages:
            storage.connections = [each._replace(ext=stated.get(each.topic, each.ext)) for each in storage.connections]

    @property
    def cut_short(self) -> bool:
        return any(getattr(storage, "cut_short", False) for storage in self.storages)


_BY_SUFFIX: dict[str, Any] = {".mcap": _Mcap, ".db3": SqliteFile}


class Storage:
    """Raises what `rosbags`, SQLite or zstd raise for a damaged file."""

    def __init__(self, path: Path) -> None:
        with ExitStack() as stack:
            self._readers = _readers(path, stack)
            for reader in self._readers:
                reader.open()
                stack.callback(reader.close)
            self.close = stack.pop_all().close
        self.connections: list[Connection] = [each for reader in self._readers for each in reader.connections]
        self.cut_short = any(reader.cut_short for reader in self._readers)

    def messages(self, topics: Collection[str]) -> Iterator[tuple[Connection, int, bytes]]:
        for reader in self._readers:
            if connections := [each for each in reader.connections if each.topic in topics]:
                for connection, time_ns, data in reader.messages(connections):
                    # Only metadata.yaml says that messages are compressed, but no CDR message begins as zstd does.
                    yield connection, time_ns, _unpacked_message(data) if data[:4] == _ZSTD_MAGIC else data


def _readers(path: Path, stack: ExitStack) -> list[Any]:
    folder = path.parent if path.name == "metadata.yaml" else path
    if (folder / "metadata.yaml").is_file():
        return [_Folder(folder)]
    if not path.exists():
        raise StorageError(f"There is no bag at {path}.")
    # By name without .zstd. A kill can leave a file beside its unfinished compressed copy, which sorts after it.
    files: dict[str, Path] = {}
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        if Path(name := file.name.removesuffix(_ZSTD_SUFFIX)).suffix in _BY_SUFFIX:
            files.setdefault(name, file)
    if not files:
        remedy = "Convert it with `rosbags-convert`." if path.suffix == ".bag" else "Name what `ros2 bag record` wrote."
        raise StorageError(f"{path} is not a ROS 2 bag: a folder with .mcap or .db3 files, or one such file. {remedy}")
    # bag_10 comes after bag_9, and a kill can leave the last one empty.
    names = sorted((name for name in files if files[name].stat().st_size), key=lambda name: (len(name), name))
    return [_BY_SUFFIX[Path(name).suffix](_unpacked_file(files[name], stack)) for name in names]


def _unpacked_file(file: Path, stack: ExitStack) -> Path:
    """A compressed file's copy lasts until `stack` is closed."""
    if file.suffix != _ZSTD_SUFFIX:
        return file
    unpacked = Path(stack.enter_context(TemporaryDirectory(prefix="emc_gaze_")), file.stem)
    with zstd.open(file) as source, unpacked.open("wb") as target:
        shutil.copyfileobj(source, target)
    return unpacked


def _unpacked_message(data: bytes) -> bytes:
    decompressor = zstd.ZstdDecompressor()
    unpacked = decompressor.decompress(data, MAX_CHUNK_MB * 2**20)
    if not decompressor.eof:
        raise ReaderError(f"A message is cut short, or unpacks to more than {MAX_CHUNK_MB} MB, the limit")
    return unpacked
