"""Fetches and checks the Face Research Lab London Set (CC BY 4.0), which this repository does not hold."""

import hashlib
import http.client
import urllib.request
from collections.abc import Callable, Iterable
from pathlib import Path

from emc_gaze.errors import StorageError
from emc_gaze.paths import user_path
from emc_gaze.storage.atomic import write_atomically
from emc_gaze.storage.downloads import cache_dir

LONDON_URL = "https://raw.githubusercontent.com/debruine/webmorphR.stim/fa8b78fda2d659bb74ce62fcd99c4407551d2a77/inst"
LONDON_SHA256 = "8f2753c9fe139d4e928fdad1681e7bc6c1708d5f4d26f4dd936e621b11c1b43c"
_CODE_RUNS = (
    *((1, 14), (16, 22), (24, 27), (29, 34), (36, 39), (41, 45), (61, 64), (66, 70), (81, 83), (86, 87), (90, 92)),
    *((94, 94), (96, 97), (99, 105), (107, 108), (112, 115), (117, 132), (134, 144), (172, 173)),
)
# Only these two folders: the terms or the consent of the repository's others differ.
FILES = [
    pattern.format(code)
    for first, last in _CODE_RUNS
    for code in range(first, last + 1)
    for pattern in ("neutral_front/{:03}_03.jpg", "neutral_front/{:03}_03.tem", "smiling_front/{:03}_08.jpg")
]


def london_folder() -> Path:
    return cache_dir() / "london"


def get_london(
    folder: Path | None = None,
    *,
    url: str = LONDON_URL,
    sha256: str = LONDON_SHA256,
    progress: Callable[[list[str]], Iterable[str]] = iter,
) -> Path:
    """Put the set in the user's cache, from `url` or from a clone of its repository."""
    if folder is not None:
        folder = user_path(folder).resolve()
        url = (folder / "inst" if (folder / "inst").is_dir() else folder).as_uri()
    contents = {name: _fetch(f"{url}/{name}") for name in progress(FILES)}
    if hashlib.sha256(b"".join(contents.values())).hexdigest() != sha256:
        raise StorageError(f"The portraits from {url} are damaged or another version: their SHA-256 is not {sha256}.")
    for name, content in contents.items():
        with write_atomically(london_folder() / name) as file:
            file.write(content)
    return london_folder()


def _fetch(url: str) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=60) as response:
            content: bytes = response.read()
    except (OSError, http.client.HTTPException) as error:
        raise StorageError(f"Cannot get {url}: {error}. With --from, name a clone of webmorphR.stim.") from error
    # Git on Windows changes the templates' line ends.
    return content.replace(b"\r\n", b"\n") if url.endswith(".tem") else content
