"""The files that the middleware holds open in this process."""

import re
from contextlib import suppress
from pathlib import Path

# Fast DDS holds a lock file beside each shared-memory segment of its own.
_SEGMENT_LOCK = re.compile(r"(/dev/shm/fast(?:rtps|dds)_[0-9a-f]+)_el")


def open_files() -> dict[int, str]:
    """What each file descriptor refers to."""
    targets = {}
    for link in Path("/proc/self/fd").iterdir():
        with suppress(FileNotFoundError):  # It was closed meanwhile.
            targets[int(link.name)] = str(link.readlink())
    return targets


def keep_shared_memory_private() -> None:
    """Frames pass through it, and stay there after a kill. Fast DDS lets every user read it, whatever the umask."""
    for target in open_files().values():
        if lock := _SEGMENT_LOCK.fullmatch(target):
            Path(lock[1]).chmod(0o600)
