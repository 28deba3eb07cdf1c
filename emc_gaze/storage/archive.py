"""The container of every stored format: a `.npz` of plain arrays, with a JSON header that names format and version."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from emc_gaze.arrays import Array
from emc_gaze.errors import StorageError
from emc_gaze.paths import user_path
from emc_gaze.storage.atomic import write_atomically

_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, MemoryError, RuntimeError),  # from the archive
    *(TokenError, SyntaxError),  # from an array's header, which NumPy parses before the checksum is known
    *(ArithmeticError, AttributeError, LookupError, TypeError, ValueError),  # from entries that are not as expected
)


@dataclass(frozen=True)
class Format:
    name: str
    version: int
    max_unpacked_mb: int

    def write(
        self, path: str | Path, header: Mapping[str, Any], arrays: Mapping[str, Array], *, compress: bool = True
    ) -> None:
        path = user_path(path)
        # A file that could not be read back is worse than an error now.
        self._check_size(path, sum(array.nbytes for array in arrays.values()))
        text = json.dumps({"format": f"emc_gaze.{self.name}", "version": self.version, **header})
        members = {"header": np.frombuffer(text.encode(), np.uint8), **arrays}
        method = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
        # Not `np.savez`: after a full disk NumPy 1 leaves its archive open, which later prints a traceback.
        with write_atomically(path) as file, zipfile.ZipFile(file, "w", method) as archive:
            for name, array in members.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)

    @contextmanager
    def read(self, path: str | Path, *, header_only: bool = False) -> Iterator[tuple[dict[str, Any], dict[str, Array]]]:
        """The header and the arrays. A missing or misshapen entry met inside the block is reported as damage."""
        path = user_path(path)
        try:
            with zipfile.ZipFile(path) as archive:
                self._check_size(path, sum(member.file_size for member in archive.infolist()))
            with np.load(path, allow_pickle=False) as members:
                header = json.loads(members["header"].tobytes())
                self._check_header(path, header)
                arrays = {name: members[name] for name in members.files if name != "header" and not header_only}
            yield header, arrays
        except OSError as error:
            raise StorageError(f"Cannot read {path}: {error.strerror or error}.") from error
        except _DAMAGE as error:
            raise StorageError(
                f"{path} is cut short, damaged or not an emc_gaze {self.name} ({error}). Copy or make it again."
            ) from error

    def _check_size(self, path: Path, size_bytes: int) -> None:
        if size_bytes > self.max_unpacked_mb * 2**20:
            raise StorageError(f"{path} unpacks to more than {self.max_unpacked_mb} MB, the limit for a {self.name}.")

    def _check_header(self, path: Path, header: Mapping[str, Any]) -> None:
        if header["format"] != f"emc_gaze.{self.name}":
            raise StorageError(f"{path} holds an {header['format']!s:.40}, not a {self.name}.")
        if header["version"] > self.version:
            raise StorageError(
                f"{path} has {self.name} format {header['version']}; this release reads up to {self.version}. "
                "Upgrade emc_gaze."
            )
