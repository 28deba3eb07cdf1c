"""Other people's models, fetched from their makers when the user asks, and checked."""

import hashlib
import os
import urllib.request
from http.client import HTTPException
from pathlib import Path

from emc_gaze.errors import ModelError
from emc_gaze.paths import user_path
from emc_gaze.storage.atomic import write_atomically


def cache_dir() -> Path:
    return user_path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "emc_gaze"


def check_sha256(content: bytes, sha256: str, *, name: str) -> None:
    if hashlib.sha256(content).hexdigest() != sha256:
        raise ModelError(f"{name} is damaged or another version: its SHA-256 is not {sha256}.")


def download(url: str, destination: Path, *, sha256: str, folder: Path | None = None) -> Path:
    """Put the file at `url`, or the one of the same name in `folder`, at `destination` if its checksum is right."""
    origin = url if folder is None else (user_path(folder).resolve() / destination.name).as_uri()
    try:
        with urllib.request.urlopen(origin, timeout=60) as response:
            content = response.read()
    except (OSError, HTTPException) as error:
        raise ModelError(f"Cannot get {origin}: {error}. Name a folder that holds {destination.name}.") from error
    check_sha256(content, sha256, name=origin)
    with write_atomically(destination) as file:
        file.write(content)
    return destination
