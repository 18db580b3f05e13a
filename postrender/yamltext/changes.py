"""How edited data differs from the data as read, whatever edits led there."""

from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from postrender.yamltext.place import Path
from postrender.yamltext.tree import survivors


class Difference(Struct, frozen=True):
    """`path` counts items as they were read, and holds if the differences are applied in order."""

    action: Literal["add", "replace", "remove"]
    path: Path
    value: object = None


def differences(old: object, new: object, path: Path = ()) -> Iterator[Difference]:
    if old is new:
        return
    if isinstance(old, dict) and isinstance(new, dict):
        yield from _in_mapping(old, new, path)
    elif isinstance(old, list) and isinstance(new, list):
        yield from _in_sequence(old, new, path)
    elif old != new:
        yield Difference("replace", path, new)


def _in_mapping(old: dict[str, object], new: dict[str, object], path: Path) -> Iterator[Difference]:
    for key, value in new.items():
        if key not in old:
            yield Difference("add", (*path, key), value)
        elif old[key] is not value:
            yield from differences(old[key], value, (*path, key))
    yield from (Difference("remove", (*path, key)) for key in old if key not in new)


def _in_sequence(old: list[object], new: list[object], path: Path) -> Iterator[Difference]:
    kept = survivors(old, new) if len(new) < len(old) else list(range(len(old)))
    if kept is None:
        yield Difference("replace", path, new)
        return
    for index, item in zip(kept, new, strict=False):
        yield from differences(old[index], item, (*path, index))
    for index in range(len(old), len(new)):
        yield Difference("add", (*path, index), new[index])
    for index in sorted(set(range(len(old))) - set(kept), reverse=True):
        yield Difference("remove", (*path, index))
