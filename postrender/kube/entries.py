"""The items of a pod's lists, and how those of two templates merge."""

from msgspec import Struct

from postrender.yamltext import Place, as_text


class Entry(Struct, frozen=True):
    """A container or a volume. `fields` has those of the entry `beneath` it too."""

    place: Place
    fields: dict[str, object]
    beneath: Place | None = None

    @property
    def name(self) -> str:
        return as_text(self.fields.get("name")) or ""


def entries_at(items: Place) -> list[Entry]:
    values = items.value
    return [
        Entry(items / index, fields)
        for index, fields in enumerate(values if isinstance(values, list) else ())
        if fields and isinstance(fields, dict)
    ]


def merged(base: Place, own: Place, *, by_name: bool) -> list[Entry]:
    """By position, unless it is to be by name and every entry has one."""
    entries = entries_at(base) + entries_at(own)
    by_name = by_name and all(entry.name for entry in entries)
    by_key: dict[str, Entry] = {}
    for entry in entries:
        key = entry.name if by_name else entry.place.key
        under = by_key.get(key)
        by_key[key] = (
            Entry(entry.place, under.fields | entry.fields, under.place) if under else entry
        )
    return list(by_key.values())
