"""Matching a name against many globs, in time that doesn't grow with their number."""

import re
from collections import defaultdict
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Generic, TypeVar

Entry = TypeVar("Entry")

_WILDCARD = re.compile(r"[*?]|\[.*\]")


class GlobIndex(Generic[Entry]):
    """Files each glob under its longest literal part, which a name that matches must hold."""

    def __init__(self) -> None:
        self._exact: dict[str, list[Entry]] = defaultdict(list)
        self._by_part: dict[str, list[tuple[str, Entry]]] = defaultdict(list)
        self._lengths: set[int] = set()

    def add(self, glob: str, entry: Entry) -> None:
        parts = _WILDCARD.split(glob)
        if len(parts) == 1:
            self._exact[glob].append(entry)
            return
        part = max(parts, key=len)
        self._by_part[part].append((glob, entry))
        self._lengths.add(len(part))

    def matching(self, name: str) -> Iterator[Entry]:
        yield from self._exact.get(name, ())
        parts = {name[i : i + n] for n in self._lengths for i in range(len(name) - n + 1)}
        for part in parts:
            for glob, entry in self._by_part.get(part, ()):
                if fnmatchcase(name, glob):
                    yield entry
