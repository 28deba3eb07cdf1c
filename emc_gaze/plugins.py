"""Lets a folder's files be the choices of a setting, so that adding a choice is adding a file."""

import pkgutil
from collections.abc import Collection
from pathlib import Path


def module_names(folder: Path, *, but: Collection[str]) -> tuple[str, ...]:
    """The sorted names of a folder's modules, found without importing them.

    Leaves out those in `but`, private ones, and stray files such as `ema copy.py`.
    """
    names = (module.name for module in pkgutil.iter_modules([str(folder)]))
    return tuple(sorted(name for name in names if name.isidentifier() and not name.startswith("_") and name not in but))
