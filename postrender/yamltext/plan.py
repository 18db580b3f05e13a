"""The difference between a collection as written and as wanted, entry by entry."""

from collections.abc import Iterator
from typing import Any, TypeAlias

from msgspec import Struct

from postrender.yamltext.layout import Entry
from postrender.yamltext.tree import MapDraft, Origin, as_read, merged_entries, survivors


class Keep(Struct, frozen=True):
    """The entry stays where it is, and is to hold this value."""

    entry: Entry
    value: object


class Drop(Struct, frozen=True):
    entry: Entry


class Add(Struct, frozen=True):
    """A new entry, or one that moves here from its origin. An item has no key."""

    key: str | None
    value: object
    origin: Origin | None = None


Step: TypeAlias = Keep | Drop | Add


def additions(wanted: Any) -> list[Add]:
    """All of a collection, as new entries."""
    if isinstance(wanted, list):
        return [Add(None, item) for item in wanted]
    origins = _origins(wanted)
    return [Add(key, value, origins.get(key)) for key, value in wanted.items()]


def plan(entries: list[Entry], wanted: Any, *, last_stays_last: bool) -> Iterator[Step]:
    if isinstance(wanted, dict):
        yield from _plan_mapping(entries, wanted, last_stays_last)
        return
    is_shorter = len(wanted) < len(entries)
    kept = survivors([entry.node.value for entry in entries], wanted) if is_shorter else None
    if kept is not None:
        values = dict(zip(kept, wanted, strict=True))
        for index, entry in enumerate(entries):
            yield Keep(entry, values[index]) if index in values else Drop(entry)
        return
    yield from map(Keep, entries, wanted)
    yield from map(Drop, entries[len(wanted) :])
    yield from additions(wanted[len(entries) :])


def _origins(mapping: dict[str, object]) -> dict[str, Origin]:
    return mapping.origins if isinstance(mapping, MapDraft) else {}


def _is_restored(earlier: Entry | None, wanted: dict[str, object]) -> bool:
    """Whether a repeated key is to have this earlier entry's mapping again, without the rest."""
    if earlier is None or earlier.merges or not isinstance(earlier.node.value, dict):
        return False
    return as_read(wanted[earlier.name or ""]) is earlier.node.value


def _plan_mapping(
    entries: list[Entry], wanted: dict[str, object], last_stays_last: bool
) -> Iterator[Step]:
    origins = _origins(wanted)
    staying = wanted.keys() - origins.keys()
    dropped: set[int] = set()
    winners: dict[str | None, Entry] = {}
    inherited: dict[str, object] = {}
    for entry in entries:
        if entry.merges:
            # A merged key can't be taken away, so the merge goes and the rest is written out.
            brought = merged_entries(entry.node.value) or {}
            if brought.keys() <= staying:
                winners.update(dict.fromkeys(brought, entry))
                inherited.update(brought)
                continue
        elif (name := entry.name) in staying and not _is_restored(winners.get(name), wanted):
            winners[name] = entry
            continue
        dropped.add(entry.start)

    ahead_of: dict[int, list[Add]] = {}
    waiting: list[Add] = []
    overriding: list[Add] = []
    for key, value in wanted.items():
        winner = winners.get(key)
        if winner is None:
            waiting.append(Add(key, value, origins.get(key)))
        elif not winner.merges:
            ahead_of[winner.start], waiting = waiting, []
        elif inherited[key] != value:
            overriding.append(Add(key, value))
    if last_stays_last and entries[-1].start not in dropped:
        ahead_of.setdefault(entries[-1].start, []).extend(waiting)
        waiting = []

    for entry in entries:
        if entry.start in dropped:
            yield Drop(entry)
            continue
        yield from ahead_of.get(entry.start, ())
        name = entry.name or ""
        wins = not entry.merges and winners[name] is entry
        yield Keep(entry, wanted[name] if wins else entry.node.value)
    yield from overriding
    yield from waiting
