"""Profile files. They hold the calibration's samples and nothing fitted, so that any later model can use them."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from urllib.parse import quote, unquote

from emc_gaze.errors import SettingsError, StorageError
from emc_gaze.geometry.camera import Mounting
from emc_gaze.geometry.screen import Screen
from emc_gaze.paths import user_path
from emc_gaze.storage.archive import Format
from emc_gaze.storage.samples import Sample, samples_from_archive, samples_to_archive
from emc_gaze.text import is_one_line

PROFILE_FORMAT = Format("profile", version=2, max_unpacked_mb=512)
_SUFFIX = ".profile.npz"
_MAX_FILE_NAME = 255


def write_profile(path: str | Path, screen: Screen, samples: Sequence[Sample]) -> None:
    rows, arrays = samples_to_archive(samples)
    mounting = samples[-1].face.mounting if samples else None
    header = {"screen": asdict(screen), "mounting": mounting and asdict(mounting), "samples": rows}
    PROFILE_FORMAT.write(path, header, arrays)


def read_profile(path: str | Path) -> tuple[Screen, tuple[Sample, ...]]:
    with PROFILE_FORMAT.read(path) as (header, arrays):
        mounting = Mounting(**header["mounting"]) if header.get("mounting") else None  # version 1 has none
        samples = samples_from_archive(header["samples"], arrays)
        mounted = tuple(replace(sample, face=replace(sample.face, mounting=mounting)) for sample in samples)
        return Screen(**header["screen"]), mounted


class ProfileFolder:
    """Profiles by name. A name is any text; it is escaped, so it never acts as a path."""

    def __init__(self, folder: str | Path) -> None:
        self._folder = user_path(folder)

    def path(self, name: str) -> Path:
        if not name.strip() or not is_one_line(name):
            raise SettingsError(f"A profile needs a name of printable characters, not {name!r}.")
        file_name = "".join(char if char.isalnum() else quote(char, safe=" ") for char in name) + _SUFFIX
        if len(file_name.encode()) > _MAX_FILE_NAME:
            raise SettingsError(f"The profile name {name[:20]!r}... is too long for a file name. Shorten it.")
        return self._folder / file_name

    def names(self) -> list[str]:
        return sorted(unquote(path.name.removesuffix(_SUFFIX)) for path in self._folder.glob(f"*{_SUFFIX}"))

    def delete(self, name: str) -> None:
        try:
            self.path(name).unlink()
        except OSError as error:
            raise StorageError(f"Cannot delete the profile {name!r}: {error.strerror}.") from error
