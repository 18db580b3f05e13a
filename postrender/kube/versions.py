"""Versions of Kubernetes and of what runs on it."""

import re
from typing import TypeAlias

Version: TypeAlias = tuple[int, int]


def parse_version(text: str) -> Version | None:
    """The major and the minor of 1.34, v1.34.3 or v1.34.3-gke.1."""
    match = re.fullmatch(r"v?([0-9]{1,3})\.([0-9]{1,4})([.+-].*)?", text)
    return (int(match[1]), int(match[2])) if match else None
