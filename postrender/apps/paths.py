"""Paths as they are compared, and as they are reported."""

import os
from functools import cache
from pathlib import Path


@cache  # a search asks several times for each file
def real(path: str | Path) -> Path:
    """Absolute, with its links followed. A loop of links is no error here."""
    return Path(os.path.realpath(path))


def shown(path: str | Path) -> str:
    """From the working directory."""
    return os.path.relpath(path)
