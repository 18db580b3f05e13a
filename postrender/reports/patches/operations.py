"""One object's operations: first the tests that it is still what was read, then the changes."""

from collections import Counter
from collections.abc import Iterator

from postrender.reports.patches.reading import KustomizeReading
from postrender.yamltext import Path, Place, flow_text
from postrender.yamltext.changes import Difference, differences

# Kustomize keeps its own notes here while it patches, so the mapping is always there, and never
# equals what was read.
_ANNOTATIONS = ("metadata", "annotations")
_NAMESPACE = ("metadata", "namespace")


def operations_for(edited: Place, reading: KustomizeReading) -> list[str]:
    """As the lines of a block list: Kustomize reads a `[` as JSON, and then compares spellings."""
    read = reading.as_read.at(*edited.path)
    changes = list(_changes(read, edited))
    # The same place can guard several changes.
    items = {item for change in changes for item in _items_on(change.path)}
    tested = dict.fromkeys(_identities(read, sorted(items, key=_pointer)))
    tested |= dict.fromkeys(map(_overwritten, changes))
    if changes and not read.at(*_NAMESPACE).text:
        tested[_NAMESPACE] = None  # the target names none, so it would match a new namesake too
    lines = []
    for path in tested:
        lines += _operation("test", path, reading.value(read.at(*path)))
    for change in changes:
        lines += _operation(change.action, change.path, change.value)
    return lines


def _changes(read: Place, edited: Place) -> Iterator[Difference]:
    for change in differences(read.value, edited.value):
        if change.path == _ANNOTATIONS:
            old, new = (place.at(*_ANNOTATIONS).mapping for place in (read, edited))
            yield from differences(old, new, _ANNOTATIONS)
        else:
            yield change


def _overwritten(change: Difference) -> Path:
    """A test for null passes for a missing key. Only the whole list shows that it has not grown."""
    appends = change.action == "add" and isinstance(change.path[-1], int)
    return change.path[:-1] if appends else change.path


def _items_on(path: Path) -> Iterator[Path]:
    return (path[: depth + 1] for depth, key in enumerate(path[:-1]) if isinstance(key, int))


def _identities(read: Place, items: list[Path]) -> Iterator[Path]:
    """What tells each item from the others in its list, so that a new order fails."""
    names: dict[Path, Counter[str | None]] = {}
    for path in items:
        item = read.at(*path)
        if path[:-1] not in names:
            names[path[:-1]] = Counter(map(_name, item.parent.items))
        if _name(item) and names[path[:-1]][_name(item)] == 1:
            yield (*path, _name_key(item))
        else:
            yield from [(*path, key) for key in item.texts] or [path]


def _name_key(item: Place) -> str:
    """Most items have a `name`; some a `containerName` or a `groupName`."""
    keys = item.mapping
    return "name" if "name" in keys else next((key for key in keys if key.endswith("Name")), "name")


def _name(item: Place) -> str | None:
    return (item / _name_key(item)).text


def _operation(action: str, path: Path, value: object) -> list[str]:
    lines = [f"- op: {action}", f"  path: {flow_text(_pointer(path))}"]
    return lines if action == "remove" else [*lines, f"  value: {flow_text(value)}"]


def _pointer(path: Path) -> str:
    return "".join("/" + str(key).replace("~", "~0").replace("/", "~1") for key in path)
