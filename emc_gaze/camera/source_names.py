"""A source's name as it may be shown. Every node needs this, and only the camera's needs a video decoder."""

import os
import re
from pathlib import Path

from emc_gaze.paths import user_path

_URL = re.compile(
    r"(?P<scheme>[a-z][a-z\d+.-]*://)(?:[^/?#]*@)?(?P<host>(?:[\w.-]+|\[[\w:.%]+\])(?::\d+)?)(?P<rest>[/?#][^@]*)?",
    re.IGNORECASE,
)
_URL_WITHOUT_SCHEME = re.compile(r":.*@|[?&].*=|^(?:https?|rt[sm]ps?)\W*[:/]", re.IGNORECASE)


def shown_source(source: str | int | Path) -> str:
    """A source's name for logs and messages. Of a URL only the host is shown: cameras put passwords in all the rest."""
    name = str(source)
    if url := _URL.fullmatch(name):
        return url["scheme"] + url["host"] + ("/***" if url["rest"] else "")
    # With an @ after a slash, say, there is no telling the host from the password.
    return "<hidden URL>" if "://" in name or is_mistyped_url(name) else name


def is_mistyped_url(name: str) -> bool:
    if "://" in name or name.startswith("/dev/") or os.access(user_path(name), os.F_OK):
        return False
    return bool(_URL_WITHOUT_SCHEME.search(name))
