"""A document's data: dicts and lists that remember where they were written.

What was read is never changed. An edit copies the collections on its path into drafts, so it can't
leak through an alias, and whatever is still the same object is known to be untouched.
"""

from typing import Any, TypeAlias

from msgspec import Struct


class Node(Struct, frozen=True, gc=False):
    """A value and its span in the text, anchor and tag included."""

    value: Any
    start: int
    end: int


class Map(dict[str, object]):
    """A mapping as read. `nodes` alternates keys and values, with duplicates and merge keys."""

    __slots__ = ("flow", "nodes", "opening")
    nodes: list[Node]
    opening: int
    flow: bool


class Seq(list[object]):
    """A sequence as read."""

    __slots__ = ("flow", "nodes", "opening")
    nodes: list[Node]
    opening: int
    flow: bool


Collection: TypeAlias = Map | Seq
Origin: TypeAlias = tuple[Map, str]


class MapDraft(dict[str, object]):
    """A mapping being edited: its `original`, and where each entry that moved in was written."""

    __slots__ = ("original", "origins")

    def __init__(self, entries: dict[str, object]) -> None:
        super().__init__(entries)
        self.original = entries if isinstance(entries, Map) else None
        self.origins: dict[str, Origin] = {}


class SeqDraft(list[object]):
    """A sequence being edited."""

    __slots__ = ()


class Tree(Struct, frozen=True):
    """A parsed document. `anchors` are keyed on spans; `links` are where they and aliases start."""

    root: Node
    anchors: dict[tuple[int, int], str]
    links: list[int]


def detached(value: object) -> object:
    """A copy that later edits don't reach. Only drafts change, so only they are copied."""
    if isinstance(value, SeqDraft):
        return SeqDraft(map(detached, value))
    if not isinstance(value, MapDraft):
        return value
    copy = MapDraft({key: detached(child) for key, child in value.items()})
    copy.original, copy.origins = value.original, dict(value.origins)
    return copy


def as_read(value: object) -> object:
    return value.original if isinstance(value, MapDraft) else value


def survivors(old: list[object], new: list[object]) -> list[int] | None:
    """Which old item each new one is, if all that happened to their order is that some went."""
    kept: list[int] = []
    for index, item in enumerate(old):
        if len(kept) < len(new) and item is as_read(new[len(kept)]):
            kept.append(index)
    return kept if len(kept) == len(new) else None


def merged_entries(value: object) -> dict[str, object] | None:
    """What `<<: value` brings in, or None if that can't be merged. The first of a list wins."""
    entries: dict[str, object] = {}
    for part in reversed(value) if isinstance(value, list) else (value,):
        if not isinstance(part, dict):
            return None
        entries.update(part)
    return entries
